#include "config/config.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "config/include.h"
#include "config/reader.h"
#include "config/repeats.h"
#include "config/scopes.h"
#include "config/stated_host.h"
#include "config/toolchains.h"
#include "doc/yaml.h"

#include <strings.h>
#include <unistd.h>

static const char SECTIONS[] =
    "packages mirrors upstreams repos config concretizer develop host ci slurm "
    "modules toolchains compilers";

/* The lowest scope. */
static const char DEFAULTS[] = "config:\n"
                               "  install_tree: $data_dir/store\n"
                               "  build_stage: [$cache_dir/stage]\n"
                               "  source_cache: $cache_dir/sources\n"
                               "  connect_timeout: 10\n"
                               "  detect: true\n"
                               "  deprecated: false\n"
                               "  offline: false\n"
                               "  sandbox: true\n"
                               "concretizer:\n"
                               "  timeout: 60\n"
                               "  reuse: true\n"
                               "packages:\n"
                               "  all:\n"
                               "    providers:\n"
                               "      c: [gcc, llvm]\n"
                               "      cxx: [gcc, llvm]\n"
                               "      fortran: [gcc, llvm]\n"
                               "      mpi: [openmpi, mpich]\n";

Strs config_sections(Arena *arena)
{
    return str_split(arena, SECTIONS, ' ');
}

bool config_check_sources(const Config *config, Err *err)
{
    return faults_check(config->faults, BEARS_ON_SOURCES, err) &&
           faults_check(config->faults, BEARS_ON_MIRRORS, err);
}

const PackageConfig *config_package(const Config *config, const char *name)
{
    return map_get(&config->packages, name);
}

PackageConfig *config_package_entry(Arena *arena, Config *config, const char *name)
{
    PackageConfig *package = map_get(&config->packages, name);
    if (!package) {
        package = arena_make(arena, PackageConfig);
        package->name = name;
        map_put(arena, &config->packages, name, package);
    }
    return package;
}

static bool read_access_pair(ConfigReader *reader, const Doc *pair, Mirror *mirror)
{
    Err *err = reader->err;
    if (pair && pair->kind == DOC_LIST) {
        reader_ignore(reader, pair->loc, "access_pair",
                      "a mirror, given as a list that includes the secret,");
        return true;
    }
    return !pair ||
           (reader_check_keys(reader, pair, "access_pair",
                              "id id_variable secret_variable secret_file", "secret") &&
            doc_text(doc_get(pair, "id"), "id", &mirror->id, err) &&
            doc_text(doc_get(pair, "id_variable"), "id_variable", &mirror->id_variable, err) &&
            doc_text(doc_get(pair, "secret_variable"), "secret_variable", &mirror->secret_variable,
                     err) &&
            reader_path(reader, doc_get(pair, "secret_file"), "secret_file", &mirror->secret_file));
}

static bool read_access(ConfigReader *reader, const Doc *doc, Mirror *mirror)
{
    return doc_text(doc_get(doc, "endpoint_url"), "endpoint_url", &mirror->endpoint_url,
                    reader->err) &&
           doc_text(doc_get(doc, "profile"), "profile", &mirror->profile, reader->err) &&
           doc_text(doc_get(doc, "access_token_variable"), "access_token_variable",
                    &mirror->token_variable, reader->err) &&
           read_access_pair(reader, doc_get(doc, "access_pair"), mirror);
}

static bool read_mirror(ConfigReader *reader, const DocEntry *entry)
{
    const Doc *doc = entry->value;
    Mirror mirror = {.name = entry->key, .loc = entry->loc};
    bool has_binaries = true, is_signed = true;
    if (doc->kind == DOC_MAP) {
        if (!reader_check_keys(reader, doc, "a mirror",
                               "url fetch binary signed autopush access_pair access_token_variable "
                               "endpoint_url profile",
                               "push source access_token view") ||
            !doc_bool(doc_get(doc, "binary"), "binary", &has_binaries, reader->err) ||
            !doc_bool(doc_get(doc, "signed"), "signed", &is_signed, reader->err) ||
            !doc_bool(doc_get(doc, "autopush"), "autopush", &mirror.autopush, reader->err) ||
            !read_access(reader, doc, &mirror))
            return false;
        doc = doc_get(doc, doc_get(doc, "fetch") ? "fetch" : "url");
    }
    if (doc && doc->kind == DOC_MAP) {
        if (!reader_check_keys(reader, doc, "a mirror",
                               "url access_pair access_token_variable endpoint_url profile",
                               "access_token view") ||
            !read_access(reader, doc, &mirror))
            return false;
        doc = doc_get(doc_get(doc, "url") ? doc : entry->value, "url");
    }
    if (!doc)
        return err_at(reader->err, entry->loc, "the mirror '%s' has no 'url'", entry->key);
    mirror.no_binaries = !has_binaries;
    mirror.allows_unsigned = !is_signed;
    if (!reader_url(reader, doc, "a mirror's URL", &mirror.url))
        return reader_defer(reader, BEARS_ON_MIRRORS);
    vec_push(reader->arena, &reader->config->mirrors, mirror);
    return true;
}

static bool read_mirrors(ConfigReader *reader, const Doc *doc)
{
    if (!doc)
        return true;
    vec_each (entry, &doc->entries)
        if (!read_mirror(reader, entry))
            return false;
    return doc_expect_map(doc, "mirrors", reader->err);
}

static bool read_upstreams(ConfigReader *reader, const Doc *doc)
{
    if (!doc)
        return true;
    vec_each (entry, &doc->entries) {
        Upstream upstream = {.name = entry->key};
        if (!reader_check_keys(reader, entry->value, "an upstream", "install_tree", "modules"))
            return false;
        if (!reader_path(reader, doc_get(entry->value, "install_tree"), "install_tree",
                         &upstream.install_tree))
            return reader_defer(reader, BEARS_ON_STORE);
        if (!upstream.install_tree)
            return err_at(reader->err, entry->loc, "the upstream '%s' has no 'install_tree'",
                          entry->key);
        if (file_exists(path_join(reader->arena, upstream.install_tree, ".spack-db")))
            vec_push(reader->arena, &reader->config->spack_upstreams, upstream);
        else
            vec_push(reader->arena, &reader->config->upstreams, upstream);
    }
    return doc_expect_map(doc, "upstreams", reader->err);
}

/* Spack took any key under `config`, so its manifests have settings of long ago, and misplaced ones
 * that did nothing. Those are ignored as the keys of `spacks` are, unless they look like typos. */
static bool check_settings(ConfigReader *reader, const Doc *doc, const char *what,
                           const char *known, const char *spacks)
{
    Arena *arena = reader->arena;
    const Layout *layout = reader->layout;
    if (doc && str_eq(layout->manifest_key, "spack"))
        vec_each (entry, &doc->entries)
            if (str_eq(entry->loc.file, layout->manifest) &&
                !str_nearest(entry->key, str_split(arena, known, ' ')))
                spacks = str_fmt(arena, "%s %s", spacks, entry->key);
    return reader_check_keys(reader, doc, what, known, spacks);
}

static bool read_install_tree(ConfigReader *reader, const Doc *doc)
{
    if (doc && doc->kind == DOC_MAP) {
        if (!check_settings(reader, doc, "install_tree", "root", "projections padded_length"))
            return false;
        doc = doc_get(doc, "root");
    }
    return reader_path(reader, doc, "install_tree", &reader->config->install_tree) ||
           reader_defer(reader, BEARS_ON_STORE);
}

static bool can_build_in(Arena *arena, const char *dir)
{
    dir = dir_nearest_existing(arena, dir);
    return file_is_dir(dir) && access(dir, W_OK) == 0 && !dir_is_noexec(arena, dir);
}

/* Chooses the first directory of the list that is writable and can run programs, or else the last.
 */
static bool read_build_stage(ConfigReader *reader, const Doc *doc)
{
    Docs items = doc_items(reader->arena, doc);
    const char **stage = &reader->config->build_stage;
    vec_each (item, &items) {
        bool ok = reader_path(reader, *item, "build_stage", stage);
        if (item == items.items + items.len - 1 || (!ok && (*item)->kind != DOC_TEXT))
            return ok;
        if (ok && can_build_in(reader->arena, *stage))
            break;
        *reader->err = err_new(reader->err->arena);
    }
    return true;
}

/* `sandbox` is a boolean, or a map of what the sandbox allows. */
static bool read_sandbox(ConfigReader *reader, const Doc *doc)
{
    __typeof__(reader->config->sandbox) *sandbox = &reader->config->sandbox;
    if (!doc || doc->kind != DOC_MAP)
        return doc_bool(doc, "sandbox", &sandbox->enabled, reader->err);
    Docs paths = doc_items(reader->arena, doc_get(doc, "writable"));
    vec_each (item, &paths) {
        const char *path = NULL;
        if (!reader_path(reader, *item, "writable", &path))
            return false;
        vec_push(reader->arena, &sandbox->writable, path);
    }
    return reader_check_keys(reader, doc, "sandbox", "writable network variables", "") &&
           doc_bool(doc_get(doc, "network"), "network", &sandbox->network, reader->err) &&
           doc_strs(reader->arena, doc_get(doc, "variables"), "a variable", &sandbox->variables,
                    reader->err);
}

static bool read_settings(ConfigReader *reader, const Doc *doc)
{
    Config *config = reader->config;
    Err *err = reader->err;
    const Doc *certs = doc_get(doc, "ssl_certs");
    /* Spack's default config.yaml names this variable even when it is unset. */
    if (certs && str_eq(certs->text, "$SSL_CERT_FILE") && !env_get("SSL_CERT_FILE"))
        certs = NULL;
    const char *known =
        "install_tree build_stage source_cache build_jobs connect_timeout ssl_certs proxy "
        "ccache ccache_dir detect deprecated offline sandbox";
    const char *spacks =
        "additional_external_search_paths aliases allow_sgid binary_index_root "
        "binary_index_ttl build_language checksum concretization concretization_cache concretizer "
        "concurrent_packages db_lock_timeout debug develop_stage_link dirty "
        "environments_root extensions flags install_hash_length install_missing_compilers "
        "install_path_scheme install_status installer license_dir locks misc_cache "
        "module_roots package_lock_timeout shared_linking stage_name "
        "suppress_gpg_warnings template_dirs terminal_title test_stage url_fetch_method "
        "verify_ssl";
    return check_settings(reader, doc, "config", known, spacks) &&
           read_install_tree(reader, doc_get(doc, "install_tree")) &&
           (read_build_stage(reader, doc_get(doc, "build_stage")) ||
            reader_defer(reader, BEARS_ON_SOURCES)) &&
           (reader_path(reader, doc_get(doc, "source_cache"), "source_cache",
                        &config->source_cache) ||
            reader_defer(reader, BEARS_ON_SOURCES)) &&
           reader_count(reader, doc, "build_jobs", &config->build_jobs) &&
           reader_count(reader, doc, "connect_timeout", &config->connect_timeout) &&
           reader_path(reader, certs, "ssl_certs", &config->ssl_certs) &&
           doc_text(doc_get(doc, "proxy"), "proxy", &config->proxy, err) &&
           read_sandbox(reader, doc_get(doc, "sandbox")) &&
           doc_bool(doc_get(doc, "ccache"), "ccache", &config->ccache, err) &&
           reader_path(reader, doc_get(doc, "ccache_dir"), "ccache_dir", &config->ccache_dir) &&
           doc_bool(doc_get(doc, "detect"), "detect", &config->detect, err) &&
           doc_bool(doc_get(doc, "deprecated"), "deprecated", &config->deprecated, err) &&
           doc_bool(doc_get(doc, "offline"), "offline", &config->offline, err);
}

static bool offline_by_environment(void)
{
    const char *value = env_get("HPCPKG_OFFLINE");
    return value && !str_eq(value, "0") && strcasecmp(value, "false") != 0;
}

bool config_from_scopes(Arena *arena, const Layout *layout, Docs scopes, const Notices *notices,
                        Config *out, Err *err)
{
    Doc *defaults;
    if (!yaml_read_text(arena, str_of(DEFAULTS), CONFIG_DEFAULTS, &defaults, err))
        return false;
    Docs all = {0};
    vec_push(arena, &all, defaults);
    vec_extend(arena, &all, &scopes);
    ConfigReader reader = {
        .arena = arena, .layout = layout, .config = out, .notices = notices, .err = err};
    vec_each (scope, &scopes)
        if (!repeats_check(&reader, *scope))
            return false;
    reader_align_repos(arena, all);
    const Doc *doc = scopes_merge(arena, all);
    *out = (Config){.scopes = scopes, .doc = doc};
    vec_each (scope, &scopes)
        if (*scope && (*scope)->loc.file && (*scope)->loc.line)
            strs_add(arena, &out->files, (*scope)->loc.file);
    reader.host = doc_get(doc, "host");
    /* The defaults are read on their own first, since `config::` hides them. */
    bool ok =
        read_settings(&reader, doc_get(defaults, "config")) &&
        reader_concretizer(&reader, doc_get(defaults, "concretizer")) &&
        reader_check_keys(&reader, doc, "a config file", str_fmt(arena, "%s include", SECTIONS),
                          "bootstrap cdash container definitions env_vars gitlab-ci spack view") &&
        reader_toolchains(&reader, doc_get(doc, "toolchains")) &&
        reader_packages(&reader, doc_get(doc, "packages")) &&
        reader_compilers(&reader, doc_get(doc, "compilers")) &&
        reader_develop(&reader, doc_get(doc, "develop")) &&
        read_mirrors(&reader, doc_get(doc, "mirrors")) &&
        read_upstreams(&reader, doc_get(doc, "upstreams")) &&
        reader_repos(&reader, doc_get(doc, "repos")) &&
        read_settings(&reader, doc_get(doc, "config")) &&
        reader_concretizer(&reader, doc_get(doc, "concretizer")) &&
        stated_host_read(arena, doc_get(doc, "host"), &out->host, err);
    out->faults = reader.faults;
    out->offline |= offline_by_environment();
    return ok;
}

static const Doc *host_among(Arena *arena, Docs own, Docs environment, Docs given)
{
    Docs hosts = {0}, lists[] = {own, environment, given};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_each (scope, &lists[i])
            if (doc_get(*scope, "host"))
                vec_push(arena, &hosts, (Doc *)doc_get(*scope, "host"));
    return scopes_merge(arena, hosts);
}

bool config_stated_host(Arena *arena, const Layout *layout, Docs environment, Strs files,
                        const Doc **out, Err *err)
{
    Docs own, given;
    if (!scopes_read(arena, layout, (Strs){0}, &own, err) ||
        !scopes_read(arena, &(Layout){0}, files, &given, err))
        return false;
    *out = host_among(arena, own, environment, given);
    return true;
}

bool config_load(Arena *arena, const Layout *layout, Docs environment, Strs files,
                 const Notices *notices, Config *out, Err *err)
{
    Docs own, given, scopes = {0};
    if (!scopes_read(arena, layout, (Strs){0}, &own, err) ||
        !scopes_read(arena, &(Layout){0}, files, &given, err))
        return false;
    ConfigReader reader = {.arena = arena, .layout = layout, .notices = notices, .err = err};
    reader.host = host_among(arena, own, environment, given);
    if (!include_expand(&reader, own, &scopes))
        return false;
    vec_extend(arena, &scopes, &environment);
    if (!include_expand(&reader, given, &scopes) ||
        !config_from_scopes(arena, layout, scopes, notices, out, err))
        return false;
    vec_extend(arena, &out->faults, &reader.faults);
    return true;
}

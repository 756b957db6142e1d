#include "env/manifest.h"

#include "base/file.h"
#include "base/path.h"
#include "config/include.h"
#include "config/old_forms.h"
#include "doc/limits.h"
#include "doc/yaml.h"
#include "env/group_read.h"
#include "store/install_format.h"

static const char OWN_KEYS[] = "specs definitions unify concretization view include";
static const char SPACK_KEYS[] = "bootstrap cdash env_vars gitlab-ci include_concrete";

const char *env_manifest_in(Arena *arena, const char *dir)
{
    Strs names = STRS(ENV_MANIFEST_NAME, "spack.yaml");
    vec_each (name, &names) {
        const char *path = path_join(arena, dir, *name);
        if (file_may_exist(path))
            return path;
    }
    return NULL;
}

const EnvGroup *env_manifest_group(const EnvManifest *manifest, const char *name)
{
    vec_each (group, &manifest->groups)
        if (str_eq((*group)->name, name))
            return *group;
    return NULL;
}

bool env_manifest_refuse_group(const EnvManifest *manifest, const char *name, Loc loc, Err *err)
{
    Strs names = {0};
    vec_each (group, &manifest->groups)
        vec_push(err->arena, &names, (*group)->name);
    err_record(err, ERR_USAGE, loc, "the manifest has no group '%s'", name);
    return err_suggest(err, name, names);
}

/* A faulty projection is reported before anything is built. */
static bool read_projections(ConfigReader *reader, const Doc *doc, EnvView *view)
{
    const char *unused;
    if (!reader_projections(reader, doc, &view->projections))
        return false;
    vec_each (projection, &view->projections)
        if (!install_format_name(reader->arena, projection, NULL, NULL, &unused, reader->err))
            return false;
    return true;
}

static bool read_link(ConfigReader *reader, const Doc *doc, EnvView *view)
{
    const char *link = "all";
    if (!doc_text(doc, "link", &link, reader->err))
        return false;
    view->link = str_eq(link, "run")     ? VIEW_LINK_RUN
                 : str_eq(link, "roots") ? VIEW_LINK_ROOTS
                                         : VIEW_LINK_ALL;
    return !doc || view->link != VIEW_LINK_ALL || str_eq(link, "all") ||
           err_at(reader->err, doc->loc, "link must be all, run or roots, not '%s'", link);
}

/* A view is true, false, a directory or a map. */
static bool read_view(ConfigReader *reader, const char *name, const Doc *doc, EnvManifest *manifest)
{
    Arena *arena = reader->arena;
    EnvView view = {.is_default = str_eq(name, "default")};
    Err not_boolean = err_new(arena);
    bool is_wanted = true;
    if (!doc || doc->kind == DOC_NULL || doc_bool(doc, "view", &is_wanted, &not_boolean)) {
        view.root = str_fmt(arena, "%s/" ENV_STATE_NAME "/%s", manifest->dir,
                            view.is_default ? "view" : str_fmt(arena, "view-%s", name));
    } else if (doc->kind != DOC_MAP) {
        if (!reader_path(reader, doc, "view", &view.root))
            return false;
    } else if (!reader_check_keys(reader, doc, "a view",
                                  "root select exclude link group projections",
                                  "link_dirs link_type") ||
               !read_projections(reader, doc_get(doc, "projections"), &view) ||
               !reader_path(reader, doc_get(doc, "root"), "root", &view.root) ||
               !reader_specs(reader, doc_get(doc, "select"), &view.select) ||
               !reader_specs(reader, doc_get(doc, "exclude"), &view.exclude) ||
               !read_link(reader, doc_get(doc, "link"), &view)) {
        return false;
    }
    if (doc && !view.root)
        return err_at(reader->err, doc->loc, "the view '%s' has no 'root'", name);
    return !is_wanted || groups_add_view(reader, view, doc_get(doc, "group"), manifest);
}

static bool read_views(ConfigReader *reader, const Doc *doc, EnvManifest *manifest)
{
    if (!doc || doc->kind != DOC_MAP || doc_get_text(doc, "root"))
        return read_view(reader, "default", doc, manifest);
    vec_each (entry, &doc->entries)
        if (!read_view(reader, entry->key, entry->value, manifest))
            return false;
    return true;
}

/* Sorts the keys into the manifest's own and those of config, where `unify` belongs too. */
static bool split_keys(ConfigReader *reader, EnvManifest *manifest, const Doc *doc, Doc *config)
{
    Arena *arena = reader->arena;
    Strs sections = config_sections(arena), known = str_split(arena, OWN_KEYS, ' ');
    vec_extend(arena, &known, &sections);
    Doc *own = doc_new(arena, DOC_MAP);
    vec_each (written, &doc->entries) {
        DocEntry entry = *written;
        entry.key = str_slice(arena, entry.key, strlen(entry.key) - str_ends(entry.key, ":"));
        if (strs_contain(sections, entry.key))
            vec_push(arena, &config->entries, *written);
        else if (str_eq(manifest->top_key, "spack") && !strs_contain(known, entry.key) &&
                 !str_nearest(entry.key, known))
            reader_ignore(reader, entry.loc, entry.key, "a manifest");
        else
            vec_push(arena, &own->entries, entry);
    }
    manifest->body = own;
    manifest->written = doc;
    return doc_expect_map(doc, "a manifest", reader->err) &&
           doc_check_repeats(arena, own, DOC_MAX_DEPTH, reader->err) &&
           reader_check_keys(reader, own, "a manifest", strs_join(arena, known, " "), SPACK_KEYS);
}

/* An included file may have `definitions`, which come before the manifest's own, and a `view`. They
 * move into the manifest, since config has no use for them. */
static void adopt_included_keys(Arena *arena, EnvManifest *manifest)
{
    Doc *body = doc_new(arena, DOC_MAP), *definitions = doc_new(arena, DOC_LIST);
    vec_extend(arena, &body->entries, &manifest->body->entries);
    vec_each (scope, &manifest->scopes) {
        Doc *rest = doc_new(arena, DOC_MAP);
        rest->loc = (*scope)->loc;
        vec_each (entry, &(*scope)->entries) {
            Docs items = doc_items(arena, entry->value);
            if (str_eq(entry->key, "definitions"))
                vec_extend(arena, &definitions->items, &items);
            else if (!str_eq(entry->key, "view"))
                vec_push(arena, &rest->entries, *entry);
            else if (!doc_get(manifest->body, "view"))
                doc_put(arena, body, "view", entry->value);
        }
        *scope = rest;
    }
    Docs own = doc_items(arena, doc_get(body, "definitions"));
    vec_extend(arena, &definitions->items, &own);
    doc_put(arena, body, "definitions", definitions);
    manifest->body = body;
}

static void add_unify_scope(Arena *arena, const EnvManifest *manifest, Docs *scopes)
{
    const Doc *unify = doc_get(manifest->body, "unify");
    if (!unify)
        return;
    Doc *scope = doc_new(arena, DOC_MAP), *concretizer = doc_new(arena, DOC_MAP);
    doc_put(arena, concretizer, "unify", unify);
    doc_put(arena, scope, "concretizer", concretizer);
    vec_push(arena, scopes, scope);
}

bool env_manifest_read(const Workspace *workspace, const char *path, const Notices *notices,
                       EnvManifest *out, Err *err)
{
    Arena *arena = workspace->arena;
    path = path_absolute(arena, path);
    *out = (EnvManifest){.path = path, .dir = path_dir(arena, path)};
    Layout here = workspace->layout;
    here.environment = out->dir;
    ConfigReader reader = {.arena = arena, .layout = &here, .notices = notices, .err = err};
    Doc *doc, *config = doc_new(arena, DOC_MAP);
    if (!yaml_read_file_with_repeats(arena, path, &doc, err))
        return false;
    /* An empty file may be left by a failed copy. Accepting it would empty the lockfile and the
     * view. */
    if (doc->kind == DOC_NULL) {
        err_record(err, ERR_USAGE, (Loc){.file = path}, "the manifest is empty");
        return err_hint(err, "restore it or, for an environment with no specs, write 'specs: []'");
    }
    if (!doc_check_repeats(arena, doc, 0, err))
        return false;
    out->top_key = doc_get(doc, "hpcpkg") ? "hpcpkg" : doc_get(doc, "spack") ? "spack" : NULL;
    if (out->top_key) {
        vec_each (entry, &doc->entries) {
            if (str_eq(entry->key, out->top_key))
                continue;
            err_record(err, ERR_USAGE, entry->loc, "'%s' is at the same level as '%s'", entry->key,
                       out->top_key);
            return err_hint(err, "indent it, so that it is below '%s:'", out->top_key);
        }
        doc = doc_get(doc, out->top_key);
    }
    if (!split_keys(&reader, out, doc, config))
        return false;
    /* A broken config file is reported when config is loaded, and must not stop `config edit`. */
    Err ignored = err_new(arena);
    config_stated_host(arena, &here, (Docs){.items = &config, .len = 1}, workspace->config_files,
                       &reader.host, &ignored);
    if (!old_forms_concretization(&reader, doc_get(out->body, "concretization"), &out->scopes) ||
        !include_read(&reader, doc_get(out->body, "include"), &out->scopes) ||
        !include_paths(&reader, doc_get(out->body, "include"), &out->includes))
        return false;
    out->faults = reader.faults;
    adopt_included_keys(arena, out);
    Docs own = {0};
    vec_push(arena, &own, config);
    add_unify_scope(arena, out, &own);
    vec_extend(arena, &out->scopes, &own);
    return groups_read(&reader, own, out) && read_views(&reader, doc_get(out->body, "view"), out);
}

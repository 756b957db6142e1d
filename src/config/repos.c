#include "config/repos.h"

#include "base/file.h"
#include "base/path.h"
#include "base/redact.h"
#include "base/sha256.h"
#include "config/reader.h"
#include "doc/yaml.h"

#define SPACK_PACKAGES_URL "https://github.com/spack/spack-packages.git"

static void add_missing_providers(Arena *arena, const PackageConfig *from, PackageConfig *to)
{
    map_each (entry, &from->providers) {
        Specs *own = map_get(&to->providers, entry->key);
        if (own)
            vec_extend(arena, own, (const Specs *)entry->value);
        else
            map_put(arena, &to->providers, entry->key, entry->value);
    }
}

bool config_add_spack_defaults(Arena *arena, const Layout *layout, Config *config, Err *err)
{
    Config defaults = {0};
    ConfigReader reader = {.arena = arena, .layout = layout, .config = &defaults, .err = err};
    Doc *doc;
    if (!yaml_read_file(arena, path_join(arena, layout->data_root, "data/spack.yaml"), &doc, err) ||
        !reader_packages(&reader, doc_get(doc, "packages")))
        return false;
    map_each (entry, &defaults.packages) {
        const PackageConfig *given = entry->value;
        PackageConfig *own = config_package_entry(arena, config, entry->key);
        add_missing_providers(arena, given, own);
        if (!own->buildable) {
            own->buildable = given->buildable;
            own->buildable_loc = given->buildable_loc;
        }
    }
    return true;
}

/* Whether it is a repository of Spack's from before 1.0, which states no package API. */
static bool is_old_spack_repo(Arena *arena, const char *dir)
{
    Err ignored = err_new(arena);
    Doc *doc;
    return file_is_dir(path_join(arena, dir, "packages")) &&
           yaml_read_file(arena, path_join(arena, dir, "repo.yaml"), &doc, &ignored) &&
           doc_get(doc, "repo") && !doc_get(doc_get(doc, "repo"), "api");
}

/* Returns the section as a map. Each item of a list becomes its own key. */
static Doc *as_map(Arena *arena, const Doc *section)
{
    if (section && (section->kind == DOC_MAP || section->kind == DOC_NULL))
        return arena_copy(arena, section, sizeof *section);
    Doc *map = doc_new(arena, DOC_MAP);
    Docs items = doc_items(arena, section);
    vec_each (item, &items)
        vec_push(arena, &map->entries,
                 (DocEntry){.key = (*item)->text ? (*item)->text : "",
                            .loc = (*item)->loc,
                            .value = *item});
    return map;
}

static bool is_repos(const DocEntry *entry)
{
    return str_eq(entry->key, "repos") || str_eq(entry->key, "repos:");
}

void reader_align_repos(Arena *arena, Docs scopes)
{
    bool has_map = false;
    vec_each (scope, &scopes)
        vec_each (entry, &(*scope)->entries)
            has_map |= is_repos(entry) && entry->value->kind == DOC_MAP;
    for (size_t i = 0; has_map && i < scopes.len; i++) {
        Doc *copy = doc_new(arena, DOC_MAP);
        vec_extend(arena, &copy->entries, &scopes.items[i]->entries);
        vec_each (entry, &copy->entries)
            if (is_repos(entry))
                entry->value = as_map(arena, entry->value);
        scopes.items[i] = copy;
    }
}

const char *config_repo_copies(Arena *arena, const Layout *layout)
{
    return path_join(arena, layout->data_dir, "repos");
}

const char *config_repo_copy_dir(Arena *arena, const Layout *layout, const GitRepo *repo)
{
    const char *revision = repo->commit ? repo->commit : repo->ref;
    const char *url = redact_urls(arena, repo->url), *name = path_base(url);
    const char *key = revision ? str_fmt(arena, "%s %s", url, revision) : url;
    return str_fmt(arena, "%s/%.*s-%.6s", config_repo_copies(arena, layout),
                   (int)strcspn(name, ".$?"), name, sha256_hex(arena, str_of(key)));
}

static bool read_revision(ConfigReader *reader, const Doc *doc, GitRepo *repo)
{
    const char *branch = NULL, *tag = NULL;
    Err *err = reader->err;
    if (!doc_text(doc_get(doc, "branch"), "'branch'", &branch, err) ||
        !doc_text(doc_get(doc, "tag"), "'tag'", &tag, err) ||
        !doc_text(doc_get(doc, "commit"), "'commit'", &repo->commit, err))
        return false;
    repo->is_tag = tag != NULL;
    repo->ref = tag ? tag : branch;
    if (repo->ref && *repo->ref == '-')
        return err_at(err, doc->loc, "a branch or a tag cannot start with '-'");
    size_t digits = repo->commit ? strspn(repo->commit, "0123456789abcdef") : 0;
    return !repo->commit || (!repo->commit[digits] && (digits == 40 || digits == 64)) ||
           err_at(err, doc_get(doc, "commit")->loc, "'commit' must be a full commit id");
}

/* Spack's form for a git repository. A clone that Spack has made at `destination` is used as it is,
 * and never written to. */
static bool read_git_repo(ConfigReader *reader, const DocEntry *entry)
{
    Arena *arena = reader->arena;
    const Doc *doc = entry->value;
    /* Spack's own defaults give this URL, so its users leave it out. */
    GitRepo repo = {.url = str_eq(entry->key, "builtin") ? SPACK_PACKAGES_URL : NULL,
                    .loc = doc->loc};
    if (!reader_check_keys(reader, doc, "a repository", "git branch tag commit destination paths",
                           "") ||
        !doc_text(doc_get(doc, "git"), "'git'", &repo.url, reader->err) ||
        !reader_path(reader, doc_get(doc, "destination"), "'destination'", &repo.dir) ||
        !doc_strs(arena, doc_get(doc, "paths"), "a path", &repo.paths, reader->err) ||
        !read_revision(reader, doc, &repo))
        return false;
    if (!repo.dir && !repo.url)
        return err_at(reader->err, doc->loc, "the repository %s needs 'git' or 'destination'",
                      entry->key);
    if (repo.url && !(repo.dir && file_is_dir(repo.dir))) {
        repo.dir = config_repo_copy_dir(arena, reader->layout, &repo);
        vec_push(arena, &reader->config->git_repos, repo);
    }
    Strs paths = repo.paths.len ? repo.paths : STRS(".");
    vec_each (path, &paths)
        strs_add(arena, &reader->config->repos,
                 path_absolute(arena, path_join(arena, repo.dir, *path)));
    return true;
}

static bool read_repo(ConfigReader *reader, const DocEntry *entry)
{
    const Doc *doc = entry->value;
    const char *dir = "builtin";
    if (doc->kind == DOC_MAP)
        return read_git_repo(reader, entry);
    if (!str_eq(doc->text, dir) && !reader_path(reader, doc, "a repository", &dir))
        return false;
    if (*dir == '/' && is_old_spack_repo(reader->arena, dir))
        warning(reader->notices,
                "%s: ignoring %s, which is a Spack repository from before 1.0; "
                "'spack repo migrate' converts it",
                loc_text(reader->arena, doc->loc), dir);
    else
        strs_add(reader->arena, &reader->config->repos, dir);
    return true;
}

bool reader_repos(ConfigReader *reader, const Doc *doc)
{
    const Doc *map = as_map(reader->arena, doc);
    vec_each (entry, &map->entries)
        if (!read_repo(reader, entry) && !reader_defer(reader, BEARS_ON_REPOS))
            return false;
    strs_add(reader->arena, &reader->config->repos, "builtin");
    return true;
}

/* The entry that leads to `dir`, however it is spelt; or NULL. */
static const DocEntry *find_entry(Arena *arena, const Layout *layout, const Doc *section,
                                  const char *dir)
{
    Err ignored = err_new(arena);
    ConfigReader reader = {.arena = arena, .layout = layout, .err = &ignored};
    const Doc *map = as_map(arena, section);
    vec_each (entry, &map->entries) {
        const char *path = NULL;
        if (reader_path(&reader, entry->value, "a repository", &path) && str_eq(path, dir))
            return entry;
    }
    return NULL;
}

bool config_repo_add(Arena *arena, const Layout *layout, const char *dir, ConfigEdited *out,
                     Err *err)
{
    const Doc *section, *value = doc_new_text(arena, config_path_text(arena, layout, dir));
    *out = (ConfigEdited){0};
    if (!config_editable(arena, layout, "repos", &section, err))
        return false;
    if (find_entry(arena, layout, section, dir))
        return true;
    if (!section || section->kind != DOC_MAP)
        return config_edit_one(arena, layout, (YamlEdit){YAML_APPEND, STRS("repos"), value}, out,
                               err);
    const char *name = path_base(dir);
    for (int count = 2; doc_get(section, name); count++)
        name = str_fmt(arena, "%s-%d", path_base(dir), count);
    return config_edit_one(arena, layout, (YamlEdit){YAML_SET, STRS("repos", name), value}, out,
                           err);
}

bool config_repo_remove(Arena *arena, const Layout *layout, const char *dir, ConfigEdited *out,
                        Err *err)
{
    const Doc *section;
    *out = (ConfigEdited){0};
    if (!config_editable(arena, layout, "repos", &section, err))
        return false;
    const DocEntry *entry = find_entry(arena, layout, section, dir);
    if (!entry)
        return true;
    if (section->kind == DOC_MAP)
        return config_remove(arena, layout, STRS("repos", entry->key), out, err);
    return config_edit_one(arena, layout, (YamlEdit){YAML_REMOVE, STRS("repos"), entry->value}, out,
                           err);
}

#include "config/scopes.h"

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "config/assignment.h"
#include "doc/yaml.h"

static bool read_file(Arena *arena, const char *path, Docs *out, Err *err)
{
    Doc *doc;
    if (!yaml_read_file_with_repeats(arena, path, &doc, err)) {
        err->kind = errno_is_fault(err->system_error) ? ERR_FAILED : ERR_USAGE;
        return false;
    }
    vec_push(arena, out, doc);
    return doc_expect_map(doc, "a config file", err);
}

static bool read_files(Arena *arena, const char *dir, Docs *out, Err *err)
{
    /* Commands edit config.yaml, so it has the highest priority. */
    static const char *const names[] = {
        "ci.yaml",      "compilers.yaml",  "concretizer.yaml", "develop.yaml",  "host.yaml",
        "include.yaml", "mirrors.yaml",    "modules.yaml",     "packages.yaml", "repos.yaml",
        "slurm.yaml",   "toolchains.yaml", "upstreams.yaml",   "config.yaml",
    };
    if (!file_may_exist(dir))
        return true;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = path_join(arena, dir, names[i]);
        if (file_may_exist(path) && !read_file(arena, path, out, err) && !err_forgive_absence(err))
            return false;
    }
    return true;
}

/* Spack before 1.0 wrote some of its files into a directory for the platform. */
static bool read_directory(Arena *arena, const char *dir, Docs *out, Err *err)
{
    return read_files(arena, path_join(arena, dir, "linux"), out, err) &&
           read_files(arena, dir, out, err);
}

bool scopes_is_setting(const char *word)
{
    size_t len = strspn(word, "abcdefghijklmnopqrstuvwxyz_");
    return len && word[len] == ':' && !file_may_exist(word);
}

bool scopes_read(Arena *arena, const Layout *layout, Strs files, Docs *out, Err *err)
{
    *out = (Docs){0};
    if (layout->system_config_dir && !read_directory(arena, layout->system_config_dir, out, err))
        return false;
    if (layout->config_dir && !read_directory(arena, layout->config_dir, out, err))
        return false;
    vec_each (file, &files) {
        if (!scopes_is_setting(*file) &&
            !(file_is_dir(*file) ? read_directory : read_file)(arena, *file, out, err))
            return false;
    }
    vec_each (setting, &files) {
        Doc *scope;
        if (!scopes_is_setting(*setting))
            continue;
        if (!assignment_scope(arena, *setting, &scope, err))
            return false;
        vec_push(arena, out, scope);
    }
    return true;
}

static bool is_null(const Doc *doc)
{
    return doc->kind == DOC_NULL || (doc->kind == DOC_TEXT && !doc->quoted &&
                                     (str_eq(doc->text, "null") || str_eq(doc->text, "~")));
}

static Doc *merge(Arena *arena, Doc *high, Doc *low);

static void merge_maps(Arena *arena, const Doc *high, const Doc *low, Doc *merged)
{
    Map places = {0}; /* key to its entry in `merged`, which is never reallocated */
    merged->entries.cap = high->entries.len + (low ? low->entries.len : 0);
    merged->entries.items = arena_array(arena, merged->entries.cap + 1, sizeof(DocEntry));
    Map lower = {0};
    for (size_t i = 0; low && i < low->entries.len; i++)
        map_put(arena, &lower, low->entries.items[i].key, low->entries.items[i].value);
    vec_each (entry, &high->entries) {
        DocEntry made = *entry;
        bool overrides = str_ends(made.key, ":");
        if (overrides)
            made.key = str_slice(arena, made.key, strlen(made.key) - 1);
        DocEntry *twin = map_get(&places, made.key);
        if (twin) {
            twin->value = merge(arena, made.value, overrides ? NULL : twin->value);
            continue;
        }
        made.value = merge(arena, made.value, overrides ? NULL : map_get(&lower, made.key));
        vec_push(arena, &merged->entries, made);
        map_put(arena, &places, made.key, &merged->entries.items[merged->entries.len - 1]);
    }
    if (low)
        vec_each (entry, &low->entries)
            if (!map_get(&places, entry->key))
                vec_push(arena, &merged->entries, *entry);
}

static void merge_lists(Arena *arena, const Doc *high, const Doc *low, Doc *merged)
{
    vec_extend(arena, &merged->items, &high->items);
    if (low)
        vec_each (item, &low->items)
            if (!doc_list_contains(high, *item))
                vec_push(arena, &merged->items, *item);
}

/* `low` is the result of earlier merges, or NULL. */
static Doc *merge(Arena *arena, Doc *high, Doc *low)
{
    if (is_null(high) && low)
        return low;
    Doc *merged = arena_make(arena, Doc);
    merged->loc = high->loc;
    merged->kind = is_null(high) ? DOC_NULL : high->kind;
    if (merged->kind == DOC_MAP)
        merge_maps(arena, high, low, merged);
    else if (merged->kind == DOC_LIST)
        merge_lists(arena, high, low, merged);
    else if (merged->kind == DOC_TEXT)
        return high;
    return merged;
}

Doc *scopes_merge(Arena *arena, Docs scopes)
{
    Doc *merged = arena_make(arena, Doc);
    vec_each (scope, &scopes)
        merged = merge(arena, *scope, merged);
    return merged;
}

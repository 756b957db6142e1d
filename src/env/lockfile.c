#include "env/lockfile.h"

#include "base/file.h"
#include "base/heap.h"
#include "env/manifest.h"
#include "spec/graph_json.h"

#include <errno.h>

/* A lockfile has the first format unless it has groups, spliced nodes or git refs. */
enum { FIRST_FORMAT = 1, LOCKFILE_FORMAT = 2 };
/* Reading takes about ten times a file's size in memory. */
enum { LARGE_FILE = 200 << 10 };

LockedGroup lockfile_group(const Lockfile *lockfile, const char *name)
{
    if (!lockfile->groups.len && str_eq(name, ENV_DEFAULT_GROUP))
        return (LockedGroup){.name = name, .lock = *lockfile};
    vec_each (group, &lockfile->groups)
        if (str_eq(group->name, name))
            return *group;
    return (LockedGroup){.name = name};
}

void lockfile_add_group(Arena *arena, Lockfile *lockfile, LockedGroup group)
{
    vec_push(arena, &lockfile->groups, group);
    vec_extend(arena, &lockfile->roots, &group.lock.roots);
    lockfile->settings = lockfile->settings ? lockfile->settings : group.lock.settings;
}

static void add_changed(Arena *arena, const Lockfile *before, LockedGroup after, Lockfile *out)
{
    LockedGroup old = lockfile_group(before, after.name);
    Map twins = lockfile_by_spec(arena, &old.lock);
    vec_each (root, &after.lock.roots) {
        const Node *twin = map_get(&twins, root->spec);
        if (!twin || !str_eq(twin->hash, root->node->hash))
            vec_push(arena, &out->roots, *root);
    }
}

Lockfile lockfile_changed(Arena *arena, const Lockfile *before, const Lockfile *after)
{
    Lockfile changed = {0};
    if (!after->groups.len)
        add_changed(arena, before, lockfile_group(after, ENV_DEFAULT_GROUP), &changed);
    vec_each (group, &after->groups)
        add_changed(arena, before, *group, &changed);
    return changed;
}

Map lockfile_by_spec(Arena *arena, const Lockfile *lockfile)
{
    Map nodes = {0};
    vec_each (root, &lockfile->roots)
        if (!map_find(&nodes, root->spec))
            map_put(arena, &nodes, root->spec, root->node);
    return nodes;
}

bool lockfile_equal(const Lockfile *a, const Lockfile *b)
{
    vec_each (group, &a->groups) {
        LockedGroup twin = lockfile_group(b, group->name);
        if (!str_eq(group->host, twin.host) || !lockfile_equal(&group->lock, &twin.lock))
            return false;
    }
    if (a->groups.len || b->groups.len)
        return a->groups.len == b->groups.len;
    Arena *scratch = arena_new();
    bool is_equal = a->roots.len == b->roots.len && str_eq(a->settings, b->settings) &&
                    !lockfile_changed(scratch, b, a).roots.len;
    arena_free(scratch);
    return is_equal;
}

Graph lockfile_graph(Arena *arena, const Lockfile *lockfile)
{
    Graph graph = {0};
    Map seen = {0};
    vec_each (root, &lockfile->roots) {
        if (!map_get(&seen, root->node->hash))
            vec_push(arena, &graph.roots, root->node);
        map_put(arena, &seen, root->node->hash, root->node);
    }
    return graph;
}

Nodes lockfile_only_in(Arena *arena, const Lockfile *lockfile, const Lockfile *other)
{
    Graph ours = lockfile_graph(arena, lockfile), theirs = lockfile_graph(arena, other);
    Nodes all = graph_build_order(arena, &ours), others = graph_nodes(arena, &theirs), only = {0};
    Map known = {0};
    vec_each (node, &others)
        map_put(arena, &known, (*node)->hash, *node);
    vec_each (node, &all)
        if (!map_get(&known, (*node)->hash))
            vec_push(arena, &only, *node);
    return only;
}

static bool read_roots(Arena *arena, const Doc *doc, Lockfile *out, Err *err)
{
    Map nodes = {0};
    Graph graph;
    const Doc *specs = doc_get(doc, "specs");
    const char *settings = doc_get_text(doc, "settings");
    if (!specs || !settings)
        return err_at(err, doc->loc, "this is not an hpcpkg lockfile");
    out->settings = str_dup(arena, settings);
    if (!graph_read_json(arena, doc, &nodes, &graph, err))
        return false;
    vec_each (entry, &specs->entries) {
        Node *node = entry->value->text ? map_get(&nodes, entry->value->text) : NULL;
        if (!node)
            return err_at(err, entry->loc, "the root for '%s' is missing", entry->key);
        vec_push(arena, &out->roots, (LockedRoot){str_dup(arena, entry->key), node});
    }
    return true;
}

static bool interpret(Arena *arena, const Doc *doc, Lockfile *out, Err *err)
{
    const Doc *groups = doc_get(doc, "groups");
    if (!doc_get(doc, "format"))
        return err_at(err, doc->loc, "this is not an hpcpkg lockfile");
    if (!groups || !groups->entries.len)
        return read_roots(arena, doc, out, err);
    vec_each (entry, &groups->entries) {
        const char *host = doc_get_text(entry->value, "host");
        LockedGroup group = {.name = str_dup(arena, entry->key),
                             .host = host ? str_dup(arena, host) : NULL};
        if (!read_roots(arena, entry->value, &group.lock, err))
            return false;
        lockfile_add_group(arena, out, group);
    }
    return true;
}

static bool read_file(Arena *arena, Arena *scratch, const char *path, Lockfile *out, Err *err)
{
    Doc *doc;
    long format = 0;
    bool ok = json_read_file(scratch, path, &doc, err) &&
              doc_long(doc_get(doc, "format"), "format", &format, err);
    if (!ok && err->system_error)
        return err_forgive_absence(err);
    if (ok && format > LOCKFILE_FORMAT) {
        err_record(err, ERR_FAILED, (Loc){0},
                   "%s has format %ld, but this hpcpkg supports only up to %d", path, format,
                   LOCKFILE_FORMAT);
        return err_hint(err, "use a newer hpcpkg; the lockfile was left untouched");
    }
    if (ok && interpret(arena, doc, out, err))
        return true;
    return err_hint(err, "restore the lockfile, or remove it to concretize the manifest again");
}

bool lockfile_read(Arena *arena, const char *path, Lockfile *out, Err *err)
{
    struct stat info;
    if (stat(path, &info) == 0 && info.st_size > LARGE_FILE)
        heap_expect_growth();
    *out = (Lockfile){0};
    Arena *scratch = arena_new();
    bool ok = read_file(arena, scratch, path, out, err);
    if (!ok && err->loc.file)
        err->loc.file = str_dup(err->arena, err->loc.file);
    arena_free(scratch);
    return ok;
}

static int by_spec(const void *a, const void *b)
{
    return strcmp(((const LockedRoot *)a)->spec, ((const LockedRoot *)b)->spec);
}

/* The hash comes last, so that a node keeps its place when only its dependencies change. */
static int by_description(const void *a, const void *b)
{
    const MapEntry *left = a, *right = b;
    int order = strcmp(left->key, right->key);
    return order ? order : strcmp(((Node *)left->value)->hash, ((Node *)right->value)->hash);
}

static void write_nodes(JsonWriter *json, const Graph *graph)
{
    Arena *arena = json->buf.arena;
    Nodes nodes = graph_nodes(arena, graph);
    VEC(MapEntry) sorted = {0};
    vec_each (node, &nodes)
        vec_push(arena, &sorted, (MapEntry){node_format(arena, *node), *node});
    vec_sort(&sorted, by_description);
    json_begin_list(json, "nodes");
    vec_each (entry, &sorted) {
        json_begin_map(json, NULL);
        node_write_json(json, entry->value);
        json_end_map(json);
    }
    json_end_list(json);
    graph_write_build_specs(json, nodes);
}

static void write_roots(JsonWriter *json, const Lockfile *lockfile)
{
    Arena *arena = json->buf.arena;
    Lockfile sorted = {0};
    vec_extend(arena, &sorted.roots, &lockfile->roots);
    vec_sort(&sorted.roots, by_spec);
    Graph graph = lockfile_graph(arena, &sorted);
    json_string(json, "settings", lockfile->settings);
    json_begin_map(json, "specs");
    vec_each (root, &sorted.roots)
        json_string(json, root->spec, root->node->hash);
    json_end_map(json);
    json_begin_list(json, "roots");
    vec_each (root, &graph.roots)
        json_string(json, NULL, (*root)->hash);
    json_end_list(json);
    write_nodes(json, &graph);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const LockedGroup *)a)->name, ((const LockedGroup *)b)->name);
}

static void write_groups(JsonWriter *json, const Lockfile *lockfile)
{
    Lockfile sorted = {0};
    vec_extend(json->buf.arena, &sorted.groups, &lockfile->groups);
    vec_sort(&sorted.groups, by_name);
    json_begin_map(json, "groups");
    vec_each (group, &sorted.groups) {
        json_begin_map(json, group->name);
        json_string(json, "host", group->host);
        write_roots(json, &group->lock);
        json_end_map(json);
    }
    json_end_map(json);
}

static bool has_newer_nodes(Arena *arena, const Lockfile *lockfile)
{
    Graph graph = lockfile_graph(arena, lockfile);
    return nodes_need_second_format(graph_nodes(arena, &graph));
}

bool lockfile_write(Arena *arena, const char *path, const Lockfile *lockfile, Err *err)
{
    JsonWriter json = {.buf = {.arena = arena}, .pretty = true};
    json_begin_map(&json, NULL);
    json_long(&json, "format",
              lockfile->groups.len || has_newer_nodes(arena, lockfile) ? LOCKFILE_FORMAT
                                                                       : FIRST_FORMAT);
    (lockfile->groups.len ? write_groups : write_roots)(&json, lockfile);
    json_end_map(&json);
    const char *real = file_real_path(arena, path);
    if (!real && errno != ENOENT)
        return err_system(err, "cannot write %s", path);
    return file_replace(real ? real : path, json_text(&json), true, err);
}

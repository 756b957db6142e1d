#include "install/working_trees.h"

#include "base/file.h"
#include "base/path.h"
#include "fetch/fetch.h"
#include "resolve/identity.h"
#include "spec/working_tree.h"

#define RECORD PREFIX_META "/working_trees"

bool working_tree_check(Arena *arena, const Config *config, const char *path, Err *err)
{
    const char *real = file_real_path(arena, path);
    if (!real || !file_is_dir(real))
        return err_usage(err, "%s is not a directory", path);
    if (path_within(config->build_stage, real) || path_within(config->build_stage, path))
        return err_usage(err, "the build_stage directory is inside %s", path);
    return true;
}

static bool describe_own(WorkingTrees *trees, const Node *node, const char **out, Err *err)
{
    Workspace *workspace = trees->workspace;
    const char *path = node_working_tree(node), *digest;
    *out = "";
    if (!identity_is_developed(workspace->config, node))
        return true;
    if (!working_tree_check(workspace->arena, workspace->config, path, err)) {
        err->loc = config_package(workspace->config, node->name)->develop->loc;
        err_record_context(err, "cannot develop %s", node->name);
        return err_hint(err, "put its source there, correct the path, or run 'hpcpkg undevelop %s'",
                        node->name);
    }
    if (!fetch_directory_hash(workspace->arena, path, &digest, err))
        return false;
    *out = str_fmt(workspace->arena, "%s %s\n", digest, path);
    return true;
}

/* Adds the lines of every tree that the node's dependencies come from or were built on. */
static bool add_below(WorkingTrees *trees, const Node *node, Map *seen, Strs *lines, Err *err)
{
    Arena *arena = trees->workspace->arena;
    vec_each (edge, &node->edges) {
        TreeState state;
        if (map_get(seen, edge->node->hash))
            continue;
        map_put(arena, seen, edge->node->hash, edge->node);
        /* The state of a splice does not cover what has been put under it. */
        if (!working_trees_state(trees, edge->node, &state, err) ||
            (edge->node->build_spec && !add_below(trees, edge->node, seen, lines, err)))
            return false;
        Strs more = str_split(arena, str_fmt(arena, "%s%s", state.own, state.below), '\n');
        vec_extend(arena, lines, &more);
    }
    return true;
}

bool working_trees_state(WorkingTrees *trees, const Node *node, TreeState *out, Err *err)
{
    Arena *arena = trees->workspace->arena;
    /* A splice has the files of its build spec, and with them that build's record. */
    node = node_as_built(node);
    const TreeState *known = map_get(&trees->states, node->hash);
    *out = known ? *known : (TreeState){"", ""};
    if (known || !trees->workspace->config->has_develop || node->external)
        return true;
    Strs lines = {0};
    if (!add_below(trees, node, &(Map){0}, &lines, err))
        return false;
    strs_sort_unique(&lines);
    if (lines.len)
        out->below = str_fmt(arena, "%s\n", strs_join(arena, lines, "\n"));
    if (!describe_own(trees, node, &out->own, err))
        return false;
    map_put(arena, &trees->states, node->hash, arena_copy(arena, out, sizeof *out));
    return true;
}

bool working_trees_have_changed(WorkingTrees *trees, const Node *node, bool *out, Err *err)
{
    Arena *arena = trees->workspace->arena;
    TreeState state;
    Str recorded = str_of("");
    *out = false;
    if (!working_trees_state(trees, node, &state, err))
        return false;
    if (tree_state_is_empty(state))
        return true;
    const char *path = path_join(arena, store_prefix(trees->workspace->store, node), RECORD);
    if (!file_read(arena, path, &recorded, err) && !err_forgive_absence(err))
        return false;
    *out = !str_eq(recorded.ptr, str_fmt(arena, "%s%s", state.own, state.below));
    return true;
}

bool working_trees_record(Arena *arena, const char *prefix, TreeState state, Err *err)
{
    if (tree_state_is_empty(state))
        return true;
    mode_t mask = dir_umask(path_join(arena, prefix, PREFIX_META));
    bool ok = file_replace(path_join(arena, prefix, RECORD),
                           str_of(str_fmt(arena, "%s%s", state.own, state.below)), true, err);
    umask(mask);
    return ok;
}

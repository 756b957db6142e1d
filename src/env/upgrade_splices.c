#include "env/upgrade_splices.h"

#include "env/group.h"
#include "env/membership.h"
#include "install/splicing.h"
#include "spec/working_tree.h"

typedef struct {
    Workspace *workspace;
    const UpgradeSplices *splices;
    Nodes old;
} Donors;

static bool is_built_on_a_tree(Arena *arena, const Node *node)
{
    node = node_as_built(node);
    Nodes below = node_closure(arena, node, DEP_ANY, DEP_ANY);
    vec_each (each, &below)
        if (node_working_tree(*each))
            return true;
    return node_working_tree(node) != NULL;
}

/* An old node that is no longer installed would have to be built just to be spliced, and so would
 * one that is built on a working tree, after every edit. */
static bool list_donors(void *context, const char *name, Nodes *out, Err *err)
{
    const Donors *donors = context;
    *out = (Nodes){0};
    vec_each (node, &donors->old) {
        bool is_installed;
        if ((*node)->external || !str_eq((*node)->name, name) ||
            is_built_on_a_tree(donors->workspace->arena, *node) ||
            map_get(&donors->splices->refused, node_as_built(*node)->hash))
            continue;
        if (!store_has(donors->workspace->store, *node, &is_installed, err))
            return false;
        if (is_installed)
            vec_push(donors->workspace->arena, out, *node);
    }
    return true;
}

/* Only the groups of this machine give donors, since a proof needs the replacement at hand. */
static bool old_nodes_here(Env *env, const Lockfile *before, Nodes *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    Membership membership;
    Lockfile here = {0};
    if (!membership_find(env, before, FOR_INSTALL, &membership, err))
        return false;
    vec_each (group, &membership.here)
        lockfile_add_group(arena, &here, lockfile_group(before, (*group)->name));
    Graph graph = lockfile_graph(arena, &here);
    *out = graph_nodes(arena, &graph);
    return true;
}

bool upgrade_splices_apply(Env *env, const UpgradeSplices *splices, const Lockfile *before,
                           Lockfile *lockfile, Err *err)
{
    Arena *arena = env->workspace->arena;
    Donors donors = {env->workspace, .splices = splices};
    SpliceDonors offer = {list_donors, &donors, .caches = splices->caches};
    Lockfile result = {0};
    if (!workspace_need(env->workspace, NEED_STORE, err) ||
        !old_nodes_here(env, before, &donors.old, err))
        return false;
    vec_each (group, &env->manifest.groups) {
        LockedGroup locked = lockfile_group(lockfile, (*group)->name), spliced = locked;
        Graph graph = {0};
        Env *part;
        vec_each (root, &locked.lock.roots)
            vec_push(arena, &graph.roots, root->node);
        if (!group_open(env, *group, &part, err) ||
            !splice_avoid_builds(part->workspace, &graph, &offer, &graph, err))
            return group_blame(env, *group, err);
        spliced.lock = (Lockfile){.settings = locked.lock.settings};
        for (size_t i = 0; i < graph.roots.len; i++)
            vec_push(arena, &spliced.lock.roots,
                     (LockedRoot){locked.lock.roots.items[i].spec, graph.roots.items[i]});
        group_lock(env, spliced, &result);
    }
    *lockfile = result;
    return true;
}

bool upgrade_splices_missing(Workspace *workspace, Node *node, Nodes *out, Err *err)
{
    Nodes below = node_closure(workspace->arena, node, DEP_RUNTIME, DEP_RUNTIME);
    *out = (Nodes){0};
    if (!workspace_need(workspace, NEED_STORE, err))
        return false;
    vec_each (each, &below) {
        bool is_installed = (*each)->external || (*each)->build_spec;
        if (!is_installed && !store_has(workspace->store, *each, &is_installed, err))
            return false;
        if (!is_installed)
            vec_push(workspace->arena, out, *each);
    }
    return true;
}

bool upgrade_splices_prove(UpgradeSplices *splices, Workspace *workspace, Node *node,
                           bool *is_sound, Err *err)
{
    Arena *arena = workspace->arena;
    const char *build = node->build_spec->hash;
    if (splicing_prove(workspace, node, err))
        return true;
    /* A splice that comes up again after its refusal is the lockfile's or config's own. */
    if (err->system_error || map_get(&splices->refused, build))
        return false;
    notice(workspace->notices, "%s is built instead of spliced: %s%s%s", node->name, err->message,
           err->detail ? "\n" : "", err->detail ? err->detail : "");
    map_put(arena, &splices->refused, build, node);
    *err = err_new(err->arena);
    *is_sound = false;
    return true;
}

#include "env/published.h"

#include "base/file.h"
#include "base/path.h"
#include "env/group.h"
#include "env/runtime.h"
#include "env/view.h"
#include "resolve/bind.h"
#include "store/sharing.h"

static bool add_installed(Workspace *workspace, const char *hash, InstalledRoots *out, Err *err)
{
    Installs found = {0};
    if (!store_list_by_hash(workspace->store, hash, &found, err))
        return false;
    if (found.len)
        vec_push(workspace->arena, &out->nodes, found.items[0].node);
    out->missing += !found.len;
    return true;
}

bool published_roots(Env *env, const EnvGroup *group, const Lockfile *lockfile, InstalledRoots *out,
                     Err *err)
{
    Arena *arena = env->workspace->arena;
    if (!workspace_need(env->workspace, NEED_STORE, err))
        return false;
    LockedGroup locked = lockfile_group(lockfile, group->name);
    Graph graph = lockfile_graph(arena, &locked.lock);
    vec_each (root, &graph.roots) {
        Graph alone = graph_of(arena, *root);
        Env *part;
        if ((*root)->external ? !group_open(env, group, &part, err) ||
                                    !bind_externals(part->workspace, &alone, err)
                              : !add_installed(env->workspace, (*root)->hash, out, err))
            return false;
        if ((*root)->external)
            vec_push(arena, &out->nodes, *root);
    }
    return true;
}

/* Another partition may be using packages that the lockfile has replaced since. They stay in its
 * views, and protected, until that partition has installed the new ones. */
bool published_choose(Env *env, const Lockfile *lockfile, const Map *earlier, Map *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    Membership membership;
    *out = (Map){0};
    if (!membership_find(env, lockfile, FOR_INSTALL, &membership, err))
        return false;
    vec_each (group, &env->manifest.groups) {
        const char *name = (*group)->name;
        InstalledRoots roots = {0};
        if (!published_roots(env, *group, lockfile, &roots, err))
            return false;
        Strs *hashes = arena_make(arena, Strs);
        vec_each (root, &roots.nodes)
            if (!(*root)->external)
                vec_push(arena, hashes, (*root)->hash);
        strs_sort_unique(hashes);
        if (roots.missing && !membership_has(&membership, name))
            hashes = map_get(earlier, name);
        if (hashes)
            map_put(arena, out, name, hashes);
    }
    return true;
}

static int by_name(const void *a, const void *b)
{
    const Node *left = *(Node *const *)a, *right = *(Node *const *)b;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->hash, right->hash);
}

bool published_open(Env *env, const Lockfile *lockfile, const Map *shown, Publication *out,
                    Err *err)
{
    Membership membership;
    *out = (Publication){0};
    if (!workspace_need(env->workspace, NEED_STORE, err) ||
        !membership_find(env, lockfile, FOR_INSTALL, &membership, err))
        return false;
    vec_each (group, &env->manifest.groups) {
        Shown one = {.group = *group, .is_here = membership_has(&membership, (*group)->name)};
        const Strs *hashes = map_get(shown, (*group)->name);
        /* A partition that has never installed anything is not known to be empty. */
        one.roots.missing = !hashes && !one.is_here;
        for (size_t i = 0; hashes && i < hashes->len; i++)
            if (!add_installed(env->workspace, hashes->items[i], &one.roots, err))
                return false;
        vec_sort(&one.roots.nodes, by_name);
        vec_push(env->workspace->arena, out, one);
    }
    return true;
}

static bool lags_behind(const Graph *locked, Strs shown)
{
    vec_each (hash, &shown) {
        bool is_locked = false;
        vec_each (root, &locked->roots)
            is_locked |= str_eq((*root)->hash, *hash);
        if (!is_locked)
            return true;
    }
    return false;
}

bool published_in_use(Env *env, const Lockfile *lockfile, const Map *shown, Map *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    *out = (Map){0};
    if (!workspace_need(env->workspace, NEED_STORE, err))
        return false;
    vec_each (group, &env->manifest.groups) {
        LockedGroup locked = lockfile_group(lockfile, (*group)->name);
        Graph graph = lockfile_graph(arena, &locked.lock);
        const Strs *hashes = map_get(shown, (*group)->name);
        if (hashes && lags_behind(&graph, *hashes)) {
            InstalledRoots roots = {0};
            vec_each (hash, hashes)
                if (!add_installed(env->workspace, *hash, &roots, err))
                    return false;
            graph.roots = roots.nodes;
        }
        Nodes nodes = graph_nodes(arena, &graph);
        vec_each (node, &nodes)
            map_put(arena, out, (*node)->hash, *node);
    }
    return true;
}

/* A view of other partitions alone is left as it is unless this store has all of it, since they may
 * have stores of their own. */
static bool visit_view(Env *env, const EnvView *view, Publication groups, bool switches, Err *err)
{
    Nodes roots = {0};
    bool is_here = !view->groups.len, is_whole = true;
    vec_each (shown, &groups) {
        if (!strs_contain(view->groups, shown->group->name))
            continue;
        vec_extend(env->workspace->arena, &roots, &shown->roots.nodes);
        is_here |= shown->is_here;
        is_whole &= !shown->roots.missing;
    }
    bool is_due = is_here || (is_whole && (roots.len || file_exists(view->root)));
    return !is_due || (switches ? view_update : view_prepare)(env->workspace, &env->manifest, view,
                                                              roots, err);
}

static bool is_protected(const Env *env, const EnvGroup *group)
{
    vec_each (view, &env->manifest.views)
        if (strs_contain(view->groups, group->name))
            return true;
    return group->is_explicit;
}

Nodes published_packages(const Env *env, Publication publication)
{
    Nodes roots = {0};
    vec_each (shown, &publication)
        if (is_protected(env, shown->group))
            vec_extend(env->workspace->arena, &roots, &shown->roots.nodes);
    return runtime_nodes(env->workspace->arena, roots);
}

static bool visit_views(Env *env, Publication publication, bool switches, Err *err)
{
    Workspace *workspace = env->workspace;
    Sharing sharing;
    /* The default view is reached through the state directory. */
    if (!sharing_of_config(workspace->store, "all", &sharing, err) ||
        !sharing_apply_own(sharing, path_join(workspace->arena, env->manifest.dir, ENV_STATE_NAME),
                           err))
        return false;
    vec_each (view, &env->manifest.views)
        if (!visit_view(env, view, publication, switches, err))
            return false;
    return true;
}

bool published_prepare_views(Env *env, Publication publication, Err *err)
{
    return visit_views(env, publication, false, err);
}

bool published_update_views(Env *env, Publication publication, Err *err)
{
    return visit_views(env, publication, true, err);
}

#include "env/published.h"

#include "base/file.h"
#include "base/path.h"
#include "env/group.h"
#include "env/runtime.h"
#include "env/view.h"
#include "resolve/bind.h"
#include "store/holds.h"
#include "store/sharing.h"

/* What the views show of one group. */
typedef struct {
    const EnvGroup *group;
    InstalledRoots roots;
    bool is_here;
    bool is_current; /* they are the lockfile's roots, and not those of an earlier install */
} Shown;
typedef VEC(Shown) ShownList;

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

static const char *state_dir(const Env *env)
{
    return path_join(env->workspace->arena, env->manifest.dir, ENV_STATE_NAME);
}

/* The file with the hashes of the roots that the views last showed of a group. */
static const char *record_of(const Env *env, const EnvGroup *group)
{
    return str_fmt(env->workspace->arena, "%s/roots-%s", state_dir(env), group->name);
}

/* Another partition may be using packages that the lockfile has replaced since. They stay in its
 * views, and protected, until that partition has installed the new ones. */
static bool choose_shown(Env *env, const Lockfile *lockfile, Shown *shown, Err *err)
{
    Arena *arena = env->workspace->arena;
    Str text;
    shown->is_current = true;
    if (!published_roots(env, shown->group, lockfile, &shown->roots, err))
        return false;
    if (shown->is_here || !shown->roots.missing)
        return true;
    shown->is_current = false;
    if (!file_read(arena, record_of(env, shown->group), &text, err))
        return err_forgive_absence(err);
    shown->roots = (InstalledRoots){0};
    Strs hashes = str_split(arena, text.ptr, '\n');
    vec_each (hash, &hashes)
        if (!add_installed(env->workspace, *hash, &shown->roots, err))
            return false;
    return true;
}

static bool record(const Env *env, const Shown *shown, Err *err)
{
    Buf text = {.arena = env->workspace->arena};
    vec_each (root, &shown->roots.nodes)
        if (!(*root)->external)
            buf_fmt(&text, "%s\n", (*root)->hash);
    return !env->manifest.has_groups || !shown->is_current ||
           file_replace(record_of(env, shown->group), str_of(buf_text(&text)), true, err);
}

/* A view of other partitions alone is left as it is unless this store has all of it, since they may
 * have stores of their own. */
static bool update_view(Env *env, const EnvView *view, ShownList groups, Err *err)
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
    return !is_due || view_update(env->workspace, &env->manifest, view, roots, err);
}

static bool is_protected(const Env *env, const EnvGroup *group)
{
    vec_each (view, &env->manifest.views)
        if (strs_contain(view->groups, group->name))
            return true;
    return group->is_explicit;
}

static bool hold(Env *env, ShownList groups, Err *err)
{
    Arena *arena = env->workspace->arena;
    const char *real = file_real_path(arena, env->manifest.dir);
    if (!real)
        return err_system(err, "cannot examine %s", env->manifest.dir);
    Nodes roots = {0};
    vec_each (shown, &groups)
        if (is_protected(env, shown->group))
            vec_extend(arena, &roots, &shown->roots.nodes);
    return holds_set(env->workspace->store, path_join(arena, real, path_base(env->manifest.path)),
                     path_join(arena, state_dir(env), "hold"), runtime_nodes(arena, roots), err);
}

bool published_update(Env *env, const Lockfile *lockfile, Err *err)
{
    Workspace *workspace = env->workspace;
    Membership membership;
    ShownList groups = {0};
    Sharing sharing;
    if (!membership_find(env, lockfile, FOR_INSTALL, &membership, err))
        return false;
    vec_each (group, &env->manifest.groups) {
        Shown shown = {.group = *group, .is_here = membership_has(&membership, (*group)->name)};
        if (!choose_shown(env, lockfile, &shown, err))
            return false;
        vec_push(workspace->arena, &groups, shown);
    }
    /* The default view is reached through the state directory. */
    if (!sharing_of_config(workspace->store, "all", &sharing, err) ||
        !sharing_apply_own(sharing, state_dir(env), err))
        return false;
    /* If files conflict, the old view stays, and its packages stay protected. */
    vec_each (view, &env->manifest.views)
        if (!update_view(env, view, groups, err))
            return false;
    vec_each (shown, &groups)
        if (!record(env, shown, err))
            return false;
    if (hold(env, groups, err))
        return true;
    if (!err_is_denial(err))
        return false;
    warning(workspace->notices, "this environment's packages are not protected from uninstall: %s",
            err->message);
    *err = err_new(err->arena);
    return true;
}

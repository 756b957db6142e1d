#include "env/activation.h"

#include "env/group.h"
#include "env/mismatch.h"
#include "env/published.h"
#include "env/runtime.h"
#include "env/view.h"

typedef VEC(const EnvView *) Views;

static bool place(Env *env, Lockfile *lockfile, Membership *out, Err *err)
{
    return lockfile_read(env->workspace->arena, env->lock_path, lockfile, err) &&
           membership_find(env, lockfile, FOR_USE, out, err);
}

static bool shows_any(const EnvView *view, const Membership *membership)
{
    vec_each (name, &view->groups)
        if (membership_has(membership, *name))
            return true;
    return !view->groups.len;
}

/* The default view, and then its copy for this machine's partition. Without either, a view that
 * names a group of that partition takes their place. */
static Views views_in_use(const Env *env, const Membership *membership)
{
    Arena *arena = env->workspace->arena;
    Views views = {0};
    vec_each (view, &env->manifest.views)
        if (view->is_default && shows_any(view, membership))
            vec_push(arena, &views, view);
    vec_each (view, &env->manifest.views)
        vec_each (group, &membership->here)
            if (!views.len && view->names_groups && (*group)->partition &&
                strs_contain(view->groups, (*group)->name))
                vec_push(arena, &views, view);
    return views;
}

bool env_view_root(Env *env, const char **out, Err *err)
{
    Lockfile lockfile;
    Membership membership = {.here = env->manifest.groups};
    if (env->manifest.has_groups &&
        !(place(env, &lockfile, &membership, err) && membership_require_any(&membership, err)))
        return false;
    Views views = views_in_use(env, &membership);
    *out = views.len ? views.items[views.len - 1]->root : NULL;
    return *out || err_fail(err, "%s has no default view", env->manifest.path);
}

static bool list_missing(Env *env, const EnvGroup *group, const Lockfile *lockfile,
                         bool is_rolled_back, Strs *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    LockedGroup locked = lockfile_group(lockfile, group->name);
    Specs requests;
    Env *part;
    if (!group_open(env, group, &part, err) || !env_requests(part, &requests, err))
        return false;
    Strs specs = {0};
    for (size_t i = 0; i < (is_rolled_back ? locked.lock.roots.len : requests.len); i++)
        vec_push(arena, &specs,
                 is_rolled_back ? locked.lock.roots.items[i].spec
                                : spec_format(arena, requests.items[i]));
    Map nodes = lockfile_by_spec(arena, &locked.lock);
    vec_each (at, &specs) {
        const char *spec = *at;
        const Node *node = map_get(&nodes, spec);
        bool is_there = node && node->external;
        if (node && !is_there && !store_has(env->workspace->store, node, &is_there, err))
            return false;
        if (!is_there)
            vec_push(arena, out, spec);
    }
    return true;
}

bool env_check_installed(Env *env, Err *err)
{
    Lockfile lockfile;
    Membership membership;
    Strs missing = {0};
    bool is_rolled_back;
    if (!workspace_need(env->workspace, NEED_STORE, err) ||
        !place(env, &lockfile, &membership, err) ||
        !mismatch_rollback_stands(env, &lockfile, &is_rolled_back, err) ||
        !membership_require_any(&membership, err))
        return false;
    vec_each (group, &membership.here)
        if ((*group)->is_explicit &&
            !list_missing(env, *group, &lockfile, is_rolled_back, &missing, err))
            return false;
    if (!missing.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%zu of the environment's specs %s not installed",
               missing.len, missing.len == 1 ? "is" : "are");
    err->detail = strs_join(err->arena, missing, "\n");
    return err_hint(err, "run 'hpcpkg install', or name the packages to use: "
                         "hpcpkg run SPEC... -- COMMAND");
}

/* A partition's config has the current modules of its externals. */
static bool add_view(Env *env, const EnvView *view, const Membership *membership,
                     const Lockfile *lockfile, Changes *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    InstalledRoots roots = {0};
    Env *part = env;
    Changes changes;
    Strs directories;
    if (strchr(view->root, ':')) {
        err_record(err, ERR_FAILED, (Loc){0},
                   "the view %s cannot go on a search path, since its path contains ':'",
                   view->root);
        return err_hint(err, "give the view another root in the manifest");
    }
    vec_each (group, &membership->here)
        if (strs_contain(view->groups, (*group)->name) &&
            (!published_roots(env, *group, lockfile, &roots, err) ||
             ((*group)->partition && !group_open(env, *group, &part, err))))
            return false;
    if (!runtime_changes(part->workspace, roots.nodes, view->root, &changes, err) ||
        !view_projected_directories(env->workspace, view, roots.nodes, &directories, err))
        return false;
    vec_extend(arena, out, &changes);
    vec_each (directory, &directories)
        changes_add_prefix(arena, out, *directory, true);
    return true;
}

bool env_changes(Env *env, Changes *out, Err *err)
{
    Workspace *workspace = env->workspace;
    Lockfile lockfile;
    Membership membership;
    InstalledRoots all = {0};
    *out = (Changes){0};
    if (!place(env, &lockfile, &membership, err))
        return false;
    vec_each (group, &membership.here)
        if ((*group)->is_explicit && !published_roots(env, *group, &lockfile, &all, err))
            return false;
    Views views = views_in_use(env, &membership);
    vec_each (view, &views)
        if (!add_view(env, *view, &membership, &lockfile, out, err))
            return false;
    if (!membership.here.len)
        warning(workspace->notices, "no group of the environment belongs to this machine, so the "
                                    "search paths are unchanged; --group names one");
    if (all.missing)
        warning(workspace->notices,
                "%zu of the environment's specs %s not installed; 'hpcpkg install' installs them",
                all.missing, all.missing == 1 ? "is" : "are");
    vec_push(workspace->arena, out, (Change){CHANGE_SET, ENV_VARIABLE, .value = env->manifest.dir});
    return true;
}

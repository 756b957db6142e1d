#include "env/env.h"

#include "base/file.h"
#include "base/path.h"
#include "env/edit.h"
#include "env/group.h"
#include "env/matrix.h"
#include "env/published.h"
#include "env/unify.h"
#include "env/unsupported.h"
#include "env/view.h"
#include "resolve/bind.h"
#include "resolve/identity.h"

const char *env_named_dir(Arena *arena, const Layout *layout)
{
    return path_join(arena, layout->data_dir, "environments");
}

Strs env_names(Arena *arena, const Layout *layout)
{
    Strs dirs = dir_glob(arena, env_named_dir(arena, layout), "*"), names = {0};
    vec_each (dir, &dirs)
        if (env_manifest_in(arena, *dir))
            vec_push(arena, &names, path_base(*dir));
    return names;
}

bool env_locate(Arena *arena, const Layout *layout, const char *place, const char **out, Err *err)
{
    if (!*place)
        return err_usage(err, "the name of the environment is empty");
    bool is_name = !strchr(place, '/') && *place != '.';
    if (str_ends(place, ".yaml") && !file_is_dir(place)) {
        err_record(err, ERR_USAGE, (Loc){0}, "%s is not a directory", place);
        return err_hint(err, "an environment is given by the directory of its " ENV_MANIFEST_NAME
                             " or spack.yaml");
    }
    *out = env_manifest_in(arena, place);
    if (!*out && is_name)
        *out = env_manifest_in(arena, path_join(arena, env_named_dir(arena, layout), place));
    if (*out)
        return true;
    if (is_name)
        err_record(err, ERR_USAGE, (Loc){0}, "there is no environment '%s'", place);
    else
        err_record(err, ERR_USAGE, (Loc){0}, "%s has no " ENV_MANIFEST_NAME " or spack.yaml",
                   place);
    const char *nearest = str_nearest(place, env_names(arena, layout));
    if (nearest)
        return err_hint(err, "did you mean '%s'?", nearest);
    return err_hint(err, "'hpcpkg env create %s' creates it", str_shell_quote(arena, place));
}

bool env_open(Workspace *workspace, const char *place, Env **out, Err *err)
{
    Arena *arena = workspace->arena;
    Env *env = arena_make(arena, Env);
    const char *path = NULL;
    if (!env_locate(arena, &workspace->layout, place, &path, err) ||
        !env_manifest_read(workspace, path, workspace->notices, &env->manifest, err))
        return false;
    env->workspace = workspace;
    env->lock_path = path_join(arena, env->manifest.dir, ENV_LOCK_NAME);
    workspace->layout.environment = env->manifest.dir;
    workspace->layout.manifest = env->manifest.path;
    workspace->layout.manifest_key = env->manifest.top_key;
    workspace->layout.manifest_lock = path_join(arena, env->manifest.dir, ENV_STATE_NAME "/lock");
    workspace->environment_scopes = env->manifest.scopes;
    if (env->manifest.has_groups)
        group_warn_once(workspace);
    *out = env;
    return true;
}

static bool add_requests(Env *part, Specs *out, Err *err)
{
    Workspace *workspace = part->workspace;
    Specs requests;
    if (!workspace_need(workspace, NEED_HOST, err) ||
        !matrix_requests(workspace->arena, &part->manifest, workspace->facts, workspace->notices,
                         &requests, err))
        return false;
    vec_extend(workspace->arena, &workspace->requests, &requests);
    vec_extend(workspace->arena, out, &requests);
    return true;
}

bool env_requests(Env *env, Specs *out, Err *err)
{
    *out = (Specs){0};
    if (!env->manifest.has_groups)
        return add_requests(env, out, err);
    vec_each (group, &env->manifest.groups) {
        Env *part;
        if (!group_open(env, *group, &part, err) || !add_requests(part, out, err))
            return false;
    }
    return true;
}

/* Adds the group to `solved`, which has the groups that it needs. */
static bool solve_group(Env *env, const EnvGroup *group, const EnvSolveOptions *options,
                        const Lockfile *old, Lockfile *solved, Err *err)
{
    Arena *arena = env->workspace->arena;
    Env *part;
    Specs requests;
    if (!group_open(env, group, &part, err) || !unsupported_check(arena, &part->manifest, err) ||
        !env_requests(part, &requests, err))
        return false;
    Workspace *workspace = part->workspace;
    Lockfile kept = options->force && group_is_chosen(env, group)
                        ? (Lockfile){0}
                        : group_still_valid(env, group, old, solved);
    Graph graph = lockfile_graph(arena, &kept);
    LockedGroup locked = {.name = group->name, .host = group->host_text};
    group_offer_needs(workspace, group, solved);
    bool ok = bind_externals(workspace, &graph, err) &&
              unify_solve(workspace, &part->manifest, requests, &kept, &options->resolve,
                          &locked.lock, err);
    workspace->offered = (Nodes){0};
    if (!ok)
        return false;
    group_lock(env, locked, solved);
    graph = lockfile_graph(arena, &locked.lock);
    group_note_workspace(env, group, workspace, &graph);
    /* A lockfile promises the same source on every machine and on any day. */
    return !options->save || lockfile_equal(&kept, &locked.lock) ||
           identity_check_pinned(workspace, &graph, err);
}

bool env_solve(Env *env, const EnvSolveOptions *options, Lockfile *out, Err *err)
{
    Workspace *workspace = env->workspace;
    Lockfile old;
    *out = (Lockfile){0};
    if (!workspace_need(workspace, NEED_HOST, err) ||
        !lockfile_read(workspace->arena, env->lock_path, &old, err))
        return false;
    if (!old.settings && file_exists(path_join(workspace->arena, env->manifest.dir, "spack.lock")))
        notice(workspace->notices, "spack.lock is ignored; 'hpcpkg env create NAME spack.lock' "
                                   "keeps its versions and variants");
    vec_each (group, &env->manifest.groups)
        if (!solve_group(env, *group, options, &old, out, err))
            return group_blame(env, *group, err);
    return !options->save || lockfile_equal(&old, out) ||
           lockfile_write(workspace->arena, env->lock_path, out, err);
}

bool env_check_views(Env *env, Err *err)
{
    vec_each (view, &env->manifest.views)
        if (!view_check_owner(env->workspace, &env->manifest, view, err))
            return false;
    return true;
}

bool env_publish(Env *env, Err *err)
{
    LockFile *locks;
    Lockfile lockfile;
    bool ok = env_lock(env, &locks, err) &&
              lockfile_read(env->workspace->arena, env->lock_path, &lockfile, err) &&
              published_update(env, &lockfile, err);
    lock_file_close(locks);
    return ok;
}

static bool prune_group(Env *env, const EnvGroup *group, const Lockfile *old, Lockfile *kept,
                        Err *err)
{
    Arena *arena = env->workspace->arena;
    Env *part;
    Specs requests;
    if (!group_open(env, group, &part, err) || !env_requests(part, &requests, err))
        return false;
    LockedGroup before = lockfile_group(old, group->name), after = before;
    after.lock = (Lockfile){.settings = before.lock.settings};
    vec_each (request, &requests) {
        const char *spec = spec_format(arena, *request);
        Node *node = lockfile_find(&before.lock, spec);
        if (node)
            vec_push(arena, &after.lock.roots, (LockedRoot){spec, node});
    }
    group_lock(env, after, kept);
    return true;
}

/* The lockfile is written last, so that an interrupted run is completed by the next one. */
static bool prune(Env *env, Err *err)
{
    Arena *arena = env->workspace->arena;
    Lockfile old;
    if (!lockfile_read(arena, env->lock_path, &old, err))
        return false;
    Lockfile kept = {0};
    vec_each (group, &env->manifest.groups)
        if (!prune_group(env, *group, &old, &kept, err))
            return false;
    kept.settings = kept.settings ? kept.settings : old.settings;
    return lockfile_equal(&old, &kept) ||
           (published_update(env, &kept, err) && lockfile_write(arena, env->lock_path, &kept, err));
}

bool env_prune(Env *env, Err *err)
{
    LockFile *locks;
    bool ok = env_lock(env, &locks, err) && prune(env, err);
    lock_file_close(locks);
    return ok;
}

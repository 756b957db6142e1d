#include "env/env.h"

#include "base/file.h"
#include "base/path.h"
#include "env/edit.h"
#include "env/generations.h"
#include "env/group.h"
#include "env/matrix.h"
#include "env/mismatch.h"
#include "env/unify.h"
#include "env/unsupported.h"
#include "env/upgrade.h"
#include "env/view.h"
#include "resolve/bind.h"
#include "resolve/identity.h"
#include "spec/implies.h"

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
    workspace->environment_faults = env->manifest.faults;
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

/* A group that is not named still has to follow those that it needs. */
static bool is_upgraded(const Env *env, const EnvGroup *group)
{
    vec_each (name, &group->needs)
        if (group_is_chosen(env, env_manifest_group(&env->manifest, *name)))
            return true;
    return group_is_chosen(env, group);
}

/* Adds the group to `solved`, which has the groups that it needs. */
static bool solve_group(Env *env, const EnvGroup *group, const EnvSolveOptions *options,
                        const Lockfile *old, Lockfile *solved, Err *err)
{
    Arena *arena = env->workspace->arena;
    Env *part;
    Specs requests;
    /* A fault counts even if every spec is locked, since it may hide a requirement. */
    if (!group_open(env, group, &part, err) || !unsupported_check(arena, &part->manifest, err) ||
        !workspace_need(part->workspace, NEED_CONFIG, err) ||
        !faults_check(part->workspace->config->faults, BEARS_ON_SOLVING, err) ||
        !env_requests(part, &requests, err))
        return false;
    Workspace *workspace = part->workspace;
    Lockfile kept = options->force && group_is_chosen(env, group)
                        ? (Lockfile){0}
                        : group_still_valid(env, group, old, solved);
    Graph graph = lockfile_graph(arena, &kept);
    LockedGroup locked = {.name = group->name, .host = group->host_text};
    group_offer_needs(workspace, group, solved);
    LockedGroup before = lockfile_group(old, group->name);
    UpgradeGroup upgraded = {part, requests, &before.lock, group_needed_builds(arena, group, old)};
    bool upgrades =
        options->upgrade && is_upgraded(env, group) && str_eq(before.host, group->host_text);
    bool ok = upgrades
                  ? upgrade_solve(options->upgrade, &upgraded, &options->resolve, &locked.lock, err)
                  : bind_externals(workspace, &graph, err) &&
                        unify_solve(workspace, &part->manifest, requests, &kept, &options->resolve,
                                    &locked.lock, err);
    workspace->offered = (Nodes){0};
    if (!ok)
        return false;
    group_lock(env, locked, solved);
    graph = lockfile_graph(arena, &locked.lock);
    group_note_workspace(env, group, workspace, &graph);
    /* A lockfile promises the same source on every machine and on any day. */
    return !(options->save || upgrades) || lockfile_equal(&kept, &locked.lock) ||
           identity_check_pinned(workspace, lockfile_only_in(arena, &locked.lock, &kept), err);
}

/* Does for a lockfile that stays as it is what solve_group does besides solving. */
static bool take_as_locked(Env *env, const Lockfile *lockfile, Err *err)
{
    vec_each (group, &env->manifest.groups) {
        LockedGroup locked = lockfile_group(lockfile, (*group)->name);
        Graph graph = lockfile_graph(env->workspace->arena, &locked.lock);
        Env *part;
        if (!group_open(env, *group, &part, err) || !bind_externals(part->workspace, &graph, err))
            return false;
        group_note_workspace(env, *group, part->workspace, &graph);
    }
    return true;
}

static bool save_with_history(Env *env, const Lockfile *lockfile, bool is_changed, Err *err)
{
    Timeline timeline;
    if (!generations_open(env, &timeline, err) ||
        (is_changed && !lockfile_write(env->workspace->arena, env->lock_path, lockfile, err)))
        return false;
    bool ends_rollback = timeline.state.undone.len;
    timeline.state.undone = (Strs){0};
    return !ends_rollback || history_write_state(env, HISTORY_SETTLED, &timeline.state, err);
}

/* The old lockfile may be all there is of the first generation, so the history comes first. */
static bool save(Env *env, const Lockfile *old, const Lockfile *lockfile, Err *err)
{
    Arena *arena = env->workspace->arena;
    bool is_changed = !lockfile_equal(old, lockfile);
    Timeline timeline = {0};
    if (is_changed ? !generations_read_beside(env, old, &timeline, err)
                   : !history_read_state(env, HISTORY_SETTLED, &timeline.state, err))
        return false;
    if (!timeline.is_implied && !timeline.state.undone.len && !history_may_be_pending(env))
        return !is_changed || lockfile_write(arena, env->lock_path, lockfile, err);
    LockFile *locks;
    bool ok = env_lock(env, &locks, err) && save_with_history(env, lockfile, is_changed, err);
    lock_file_close(locks);
    return ok;
}

bool env_solve(Env *env, const EnvSolveOptions *options, Lockfile *out, Err *err)
{
    Workspace *workspace = env->workspace;
    Lockfile old;
    *out = (Lockfile){0};
    bool is_rolled_back = false;
    if (!workspace_need(workspace, NEED_HOST, err) ||
        !lockfile_read(workspace->arena, env->lock_path, &old, err) ||
        (!options->ends_rollback &&
         !mismatch_check(env, &old, options->save, &is_rolled_back, err)))
        return false;
    if (options->before)
        *options->before = old;
    if (is_rolled_back) {
        *out = old;
        return take_as_locked(env, out, err);
    }
    if (!old.settings && file_exists(path_join(workspace->arena, env->manifest.dir, "spack.lock")))
        notice(workspace->notices, "spack.lock is ignored; 'hpcpkg env create NAME spack.lock' "
                                   "keeps its versions and variants");
    vec_each (group, &env->manifest.groups)
        if (!solve_group(env, *group, options, &old, out, err))
            return group_blame(env, *group, err);
    return !options->save || save(env, &old, out, err);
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
    Timeline timeline;
    bool ok = env_lock(env, &locks, err) && generations_open(env, &timeline, err) &&
              generations_advance(env, &timeline, &timeline.lockfile, "install", err);
    lock_file_close(locks);
    return ok;
}

/* A root that a rollback has brought back is not in the manifest, and goes only if it is named. */
static bool is_restored(const Env *env, const Timeline *timeline, const EnvGroup *group,
                        const char *root, Specs removed)
{
    Arena *arena = env->workspace->arena;
    Err ignored = err_new(arena);
    Spec *spec;
    if (!strs_contain(timeline->state.undone, mismatch_of_dropped(env, group->name, root)) ||
        !spec_parse(arena, root, (Loc){0}, &spec, &ignored))
        return false;
    vec_each (named, &removed)
        if (spec_implies(arena, spec, *named))
            return false;
    return true;
}

static bool prune_group(Env *env, const EnvGroup *group, const Timeline *timeline, Specs removed,
                        Lockfile *kept, Err *err)
{
    Arena *arena = env->workspace->arena;
    Env *part;
    Specs requests;
    Map asked = {0};
    if (!group_open(env, group, &part, err) || !env_requests(part, &requests, err))
        return false;
    LockedGroup before = lockfile_group(&timeline->lockfile, group->name), after = before;
    after.lock = (Lockfile){.settings = before.lock.settings};
    vec_each (request, &requests)
        map_put(arena, &asked, spec_format(arena, *request), *request);
    vec_each (root, &before.lock.roots)
        if (map_get(&asked, root->spec) || is_restored(env, timeline, group, root->spec, removed))
            vec_push(arena, &after.lock.roots, *root);
    group_lock(env, after, kept);
    return true;
}

static bool prune(Env *env, Specs removed, Err *err)
{
    Arena *arena = env->workspace->arena;
    Timeline timeline;
    Lockfile kept = {0};
    Strs words = STRS("remove");
    if (!generations_open(env, &timeline, err))
        return false;
    vec_each (group, &env->manifest.groups)
        if (!prune_group(env, *group, &timeline, removed, &kept, err))
            return false;
    kept.settings = kept.settings ? kept.settings : timeline.lockfile.settings;
    vec_each (spec, &removed)
        vec_push(arena, &words, spec_format(arena, *spec));
    return (lockfile_equal(&timeline.lockfile, &kept) && !timeline.state.undone.len) ||
           generations_advance(env, &timeline, &kept, strs_join(arena, words, " "), err);
}

bool env_prune(Env *env, Specs removed, Err *err)
{
    LockFile *locks;
    bool ok = env_lock(env, &locks, err) && prune(env, removed, err);
    lock_file_close(locks);
    return ok;
}

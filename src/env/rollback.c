#include "env/rollback.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "env/difference.h"
#include "env/edit.h"
#include "env/group.h"
#include "env/membership.h"
#include "env/mismatch.h"
#include "env/runtime.h"
#include "install/externals.h"

/* The roots that a generation showed of one group. */
static Nodes shown_roots(Arena *arena, const Generation *generation, const Lockfile *lockfile,
                         const char *group)
{
    const Strs *hashes = map_get(&generation->shown, group);
    LockedGroup locked = lockfile_group(lockfile, group);
    Nodes roots = {0};
    vec_each (root, &locked.lock.roots)
        if (hashes && strs_contain(*hashes, root->node->hash))
            vec_push(arena, &roots, root->node);
    return roots;
}

/* Other partitions are left out, since they may have stores of their own. */
bool rollback_missing(Env *env, const Generation *generation, const Lockfile *lockfile, Strs *out,
                      Err *err)
{
    Arena *arena = env->workspace->arena;
    Membership membership;
    *out = (Strs){0};
    if (!workspace_need(env->workspace, NEED_STORE, err) ||
        !membership_find(env, lockfile, FOR_INSTALL, &membership, err))
        return false;
    vec_each (group, &membership.here) {
        Nodes nodes =
            runtime_nodes(arena, shown_roots(arena, generation, lockfile, (*group)->name));
        vec_each (node, &nodes) {
            bool is_there = true;
            if (!(*node)->external && strs_contain(generation->packages, (*node)->hash) &&
                !store_has(env->workspace->store, *node, &is_there, err))
                return false;
            if (!is_there)
                strs_add(arena, out, node_label(arena, *node));
        }
    }
    return true;
}

static bool hint_at_rebuilding(const Env *env, long number, Err *err)
{
    Arena *arena = env->workspace->arena;
    return err_hint(err, "to install it again, copy %s to %s and run 'hpcpkg install'",
                    str_shell_quote(arena, history_path(env, number, ENV_LOCK_NAME)),
                    str_shell_quote(arena, env->lock_path));
}

/* The locks last until the store is closed, and keep a gc from what is about to be checked. */
static bool lock_roots(Env *env, const Lockfile *lockfile, Err *err)
{
    vec_each (root, &lockfile->roots) {
        StoreLock *lock;
        if (root->node->external)
            continue;
        if (!store_try_lock(env->workspace->store, root->node, STORE_LOCK_USE, &lock, err))
            return false;
        if (lock)
            continue;
        err_record(err, ERR_FAILED, (Loc){0}, "another process is installing or removing %s",
                   node_label(env->workspace->arena, root->node));
        return err_hint(err, "try again when it has finished");
    }
    return true;
}

static bool check_installed(Env *env, const Generation *target, const Lockfile *lockfile, Err *err)
{
    Strs missing;
    if (!workspace_need(env->workspace, NEED_STORE, err) || !lock_roots(env, lockfile, err) ||
        !rollback_missing(env, target, lockfile, &missing, err))
        return false;
    if (!missing.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "generation %ld needs %zu package%s no longer installed",
               target->number, missing.len, missing.len == 1 ? " that is" : "s that are");
    err->detail = strs_join(err->arena, missing, "\n");
    return hint_at_rebuilding(env, target->number, err);
}

static bool check_group_externals(Workspace *workspace, Nodes roots, Err *err)
{
    ExternalChecks checks = {.workspace = workspace};
    Nodes nodes = runtime_nodes(workspace->arena, roots);
    vec_each (node, &nodes)
        vec_each (edge, &(*node)->edges)
            if (edge->node->external && (edge->types & DEP_RUNTIME) &&
                !externals_check(&checks, edge->node, externals_use_at_run_time(edge), false, err))
                return false;
    return true;
}

/* A rollback cannot bring back the site's old MPI, and programs would not run without it. */
static bool check_externals(Env *env, const Generation *target, const Lockfile *lockfile, Err *err)
{
    Membership membership;
    if (!membership_find(env, lockfile, FOR_INSTALL, &membership, err))
        return false;
    vec_each (group, &membership.here) {
        Env *part;
        Nodes roots = shown_roots(env->workspace->arena, target, lockfile, (*group)->name);
        if (!group_open(env, *group, &part, err))
            return false;
        if (!check_group_externals(part->workspace, roots, err))
            return err_context(err, "generation %ld would not run", target->number);
    }
    return true;
}

/* Views are laid out as the manifest says, and it has no place for a group that it lacks. */
static bool check_groups(const Env *env, const Generation *target, Err *err)
{
    map_each (entry, &target->shown) {
        if (!((const Strs *)entry->value)->len || env_manifest_group(&env->manifest, entry->key))
            continue;
        err_record(err, ERR_FAILED, (Loc){.file = env->manifest.path},
                   "generation %ld has the group %s, which the manifest no longer has",
                   target->number, entry->key);
        return err_hint(err, "first put the group back; that generation's files are in %s",
                        history_path(env, target->number, ""));
    }
    return true;
}

/* Says whether the generation has the lockfile that is on disk. */
static bool is_recorded(const Env *env, const Timeline *timeline, const Generation *generation,
                        bool *out, Err *err)
{
    Lockfile recorded = {0};
    if (generation && !history_read_lockfile(env, generation->number, &recorded, err))
        return false;
    *out = lockfile_equal(&recorded, &timeline->lockfile);
    return true;
}

/* A lockfile that was never installed is in no generation, and may have taken work to make. */
static bool set_lockfile_aside(const Env *env, Err *err)
{
    enum { DIGEST_LENGTH = 8 };
    Arena *arena = env->workspace->arena;
    Str text;
    if (!file_read(arena, env->lock_path, &text, err))
        return err_forgive_absence(err);
    const char *path = str_fmt(arena, "%s/" ENV_STATE_NAME "/replaced-%.*s.lock", env->manifest.dir,
                               DIGEST_LENGTH, sha256_hex(arena, text));
    if (!file_replace(path, text, true, err))
        return false;
    notice(env->workspace->notices, "The lockfile was never installed, and is kept as %s", path);
    return true;
}

/* With a lockfile that has moved on and was not installed, the generation in force is the one
 * before. So it is if this command has just completed an interrupted rollback. */
static bool choose_default(const Env *env, const Timeline *timeline, bool is_in_force,
                           const Generation **out, Err *err)
{
    const Generation *current = history_find(timeline->all, timeline->state.current);
    if (!current) {
        err_record(err, ERR_FAILED, (Loc){0}, "the environment has no generation in force");
        return err_hint(err, "'hpcpkg install' makes one");
    }
    *out = !is_in_force || env->has_resumed_rollback ? current
                                                     : history_find(timeline->all, current->parent);
    if (*out)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "there is no generation before %ld", current->number);
    return err_hint(err, "'hpcpkg env history' lists the generations");
}

static bool roll_back(Env *env, const char *number, Err *err)
{
    Arena *arena = env->workspace->arena;
    Timeline timeline;
    const Generation *target;
    Lockfile lockfile;
    Strs undone;
    bool is_in_force;
    if (!generations_open(env, &timeline, err) ||
        !is_recorded(env, &timeline, history_find(timeline.all, timeline.state.current),
                     &is_in_force, err) ||
        !(number ? generations_find(&timeline, number, &target, err)
                 : choose_default(env, &timeline, is_in_force, &target, err)) ||
        !history_read_lockfile(env, target->number, &lockfile, err) ||
        !check_groups(env, target, err) || !check_installed(env, target, &lockfile, err) ||
        !check_externals(env, target, &lockfile, err) ||
        !mismatch_list(env, &lockfile, &undone, err) ||
        (!is_in_force && !lockfile_equal(&lockfile, &timeline.lockfile) &&
         !set_lockfile_aside(env, err)) ||
        !generations_switch_back(env, &timeline, target, &lockfile, undone, err))
        return false;
    LockDifference difference = difference_between(arena, &timeline.lockfile, &lockfile);
    const char *summary = difference_summary(arena, &difference);
    notice(env->workspace->notices, "Generation %ld is in force%s%s", target->number,
           *summary ? ": " : "", summary);
    if (undone.len)
        mismatch_warn(env, target->number, undone);
    return true;
}

bool rollback_run(Env *env, const char *number, Err *err)
{
    Timeline timeline;
    const Generation *target;
    /* A wrong number is refused before anything is written, even the lock. */
    if (number && !(generations_read(env, &timeline, err) &&
                    generations_find(&timeline, number, &target, err)))
        return false;
    LockFile *locks;
    bool ok = env_lock(env, &locks, err) && roll_back(env, number, err);
    lock_file_close(locks);
    return ok;
}

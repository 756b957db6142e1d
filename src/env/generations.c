#include "env/generations.h"

#include "base/file.h"
#include "env/edit.h"
#include "env/mismatch.h"
#include "env/published.h"
#include "env/retention.h"

#include <time.h>

static bool is_same_shown(const Map *a, const Map *b)
{
    map_each (entry, a) {
        const Strs *twin = map_get(b, entry->key);
        if (!twin || !strs_equal(*twin, *(const Strs *)entry->value))
            return false;
    }
    return a->entries.len == b->entries.len;
}

/* Fills in what the generation shows of the lockfile, and the packages that this takes. */
static bool compose(Env *env, const Timeline *timeline, const Lockfile *lockfile, Generation *out,
                    Err *err)
{
    const Generation *current = history_find(timeline->all, timeline->state.current);
    Publication publication;
    if (!published_choose(env, lockfile, current ? &current->shown : &(Map){0}, &out->shown, err) ||
        !published_open(env, lockfile, &out->shown, &publication, err))
        return false;
    Nodes packages = published_packages(env, publication);
    vec_each (node, &packages)
        if (!(*node)->external)
            vec_push(env->workspace->arena, &out->packages, (*node)->hash);
    return true;
}

/* A lockfile alone is no sign of that, since it may have come with a clone. */
static bool was_installed(Env *env, bool *out, Err *err)
{
    if (!retention_has_hold(env, out, err))
        return false;
    vec_each (view, &env->manifest.views)
        *out |= file_link_target(env->workspace->arena, view->root) != NULL;
    return true;
}

static bool imply_first(Env *env, Timeline *timeline, Err *err)
{
    struct stat info;
    Generation first = {.number = 1, .cause = "install"};
    bool is_installed = false;
    if (timeline->lockfile.roots.len && !was_installed(env, &is_installed, err))
        return false;
    if (!is_installed)
        return true;
    if (stat(env->lock_path, &info) != 0)
        return err_system(err, "cannot examine %s", env->lock_path);
    first.installed_at = info.st_mtime;
    if (!compose(env, timeline, &timeline->lockfile, &first, err))
        return false;
    if (first.packages.len) {
        vec_push(env->workspace->arena, &timeline->all, first);
        timeline->state = (HistoryState){.current = 1, .last = 1};
        timeline->is_implied = true;
    }
    return true;
}

typedef enum { SWITCH_NONE, SWITCH_BEGUN, SWITCH_COMMITTED } SwitchStage;

/* The state is the pending one if that has been committed. `known` is the lockfile, or NULL. */
static bool read_timeline(Env *env, const Lockfile *known, Timeline *out, SwitchStage *stage,
                          Err *err)
{
    HistoryState pending;
    Lockfile wanted;
    *out = (Timeline){.lockfile = known ? *known : (Lockfile){0}};
    if ((!known && !lockfile_read(env->workspace->arena, env->lock_path, &out->lockfile, err)) ||
        !history_read_state(env, HISTORY_SETTLED, &out->state, err) ||
        !history_read_state(env, HISTORY_PENDING, &pending, err) ||
        (pending.current && !history_read_lockfile(env, pending.current, &wanted, err)))
        return false;
    *stage = !pending.current                          ? SWITCH_NONE
             : lockfile_equal(&wanted, &out->lockfile) ? SWITCH_COMMITTED
                                                       : SWITCH_BEGUN;
    if (*stage == SWITCH_COMMITTED) {
        env->has_resumed_rollback = pending.last == out->state.last;
        out->state = pending;
    }
    return history_list(env, out->state.last, &out->all, err);
}

bool generations_read_beside(Env *env, const Lockfile *lockfile, Timeline *out, Err *err)
{
    SwitchStage stage;
    return read_timeline(env, lockfile, out, &stage, err) &&
           (out->state.current || imply_first(env, out, err));
}

bool generations_read(Env *env, Timeline *out, Err *err)
{
    return generations_read_beside(env, NULL, out, err);
}

bool generations_find(const Timeline *timeline, const char *text, const Generation **out, Err *err)
{
    long number;
    *out = str_to_long(text, &number) ? history_find(timeline->all, number) : NULL;
    if (*out)
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "the environment has no generation '%s'", text);
    if (!timeline->all.len)
        return err_hint(err, "it has none yet; 'hpcpkg install' makes the first");
    return err_hint(err, "the newest is %ld, and 'hpcpkg env history' lists them",
                    timeline->all.items[timeline->all.len - 1].number);
}

bool generations_lockfile(const Env *env, const Timeline *timeline, const Generation *generation,
                          Lockfile *out, Err *err)
{
    *out = timeline->lockfile;
    return timeline->is_implied || history_read_lockfile(env, generation->number, out, err);
}

typedef enum { FOLLOW_UNCHANGED, FOLLOW_SWITCH, FOLLOW_INTERRUPTED } Occasion;

/* Step 4. A module that is refused does not hold the switch up, since no retry would help. */
static bool follow(Env *env, Publication publication, Occasion occasion, Err *err)
{
    if (!published_update_views(env, publication, err))
        return false;
    Err modules = err_new(err->arena);
    bool has_modules = !env->update_modules ||
                       env->update_modules(env->context, occasion == FOLLOW_INTERRUPTED, &modules);
    if (occasion != FOLLOW_UNCHANGED && !modules.system_error &&
        !(retention_release(env, err) && history_settle(env, err)))
        return false;
    *err = modules;
    return has_modules;
}

static bool open_current(Env *env, const Timeline *timeline, Publication *out, Err *err)
{
    const Generation *current = history_find(timeline->all, timeline->state.current);
    return published_open(env, &timeline->lockfile, current ? &current->shown : &(Map){0}, out,
                          err);
}

static bool hold(Env *env, const Timeline *timeline, Publication publication, Err *err)
{
    return retention_hold(env, &timeline->state, timeline->all,
                          published_packages(env, publication), err);
}

static bool abandon(Env *env, const Timeline *timeline, Err *err)
{
    Publication publication;
    return open_current(env, timeline, &publication, err) &&
           hold(env, timeline, publication, err) && history_abandon(env, &timeline->state, err);
}

static bool complete(Env *env, const Timeline *timeline, Err *err)
{
    Publication publication;
    if (!open_current(env, timeline, &publication, err))
        return false;
    /* This command may have been given another store. */
    vec_each (shown, &publication)
        if (shown->is_here && shown->roots.missing)
            return err_fail(err, "some of its packages are not installed");
    notice(env->workspace->notices, "Completing the interrupted switch to generation %ld",
           timeline->state.current);
    return hold(env, timeline, publication, err) &&
           follow(env, publication, FOLLOW_INTERRUPTED, err);
}

static bool resume(Env *env, Timeline *timeline, SwitchStage *stage, Err *err)
{
    *stage = SWITCH_NONE;
    if (!read_timeline(env, NULL, timeline, stage, err))
        return false;
    return *stage == SWITCH_NONE ||
           (*stage == SWITCH_BEGUN ? abandon : complete)(env, timeline, err);
}

void generations_recover(Env *env)
{
    if (!history_may_be_pending(env))
        return;
    Err problem = err_new(env->workspace->arena);
    LockFile *locks;
    Timeline timeline;
    SwitchStage stage;
    if (!(env_lock(env, &locks, &problem) && resume(env, &timeline, &stage, &problem)))
        warning(env->workspace->notices,
                "a switch between generations is unfinished, and 'hpcpkg install' finishes it: %s",
                problem.message);
    lock_file_close(locks);
}

static bool add_generation(Env *env, const Generation *generation, const Lockfile *lockfile,
                           Err *err)
{
    Strs mismatches;
    return mismatch_list(env, lockfile, &mismatches, err) &&
           history_add(env, generation, lockfile, !mismatches.len, err);
}

bool generations_open(Env *env, Timeline *out, Err *err)
{
    SwitchStage stage;
    if (!resume(env, out, &stage, err)) {
        /* The caller's own switch takes the place of one that cannot be completed. */
        if (stage != SWITCH_COMMITTED || err->system_error)
            return false;
        *err = err_new(err->arena);
        if (history_may_be_pending(env) && !history_settle(env, err))
            return false;
    }
    if (out->state.current)
        return true;
    if (!imply_first(env, out, err) ||
        (out->is_implied && !(add_generation(env, out->all.items, &out->lockfile, err) &&
                              history_write_state(env, HISTORY_SETTLED, &out->state, err))))
        return false;
    out->is_implied = false;
    return true;
}

static bool is_same_state(const HistoryState *a, const HistoryState *b)
{
    return a->current == b->current && a->last == b->last && strs_equal(a->undone, b->undone);
}

/* After a failure in steps 2 or 3. What is left undone here, the next command does. */
static void clear_away(Env *env)
{
    Err ignored = err_new(env->workspace->arena);
    Timeline timeline;
    SwitchStage stage;
    if (read_timeline(env, NULL, &timeline, &stage, &ignored) && stage == SWITCH_BEGUN)
        (void)abandon(env, &timeline, &ignored);
}

/* Takes the steps of a switch. `next` differs from `now` as it should afterwards. */
static bool switch_to(Env *env, const Timeline *now, const Timeline *next, Err *err)
{
    const Generation *target = history_find(next->all, next->state.current);
    bool has_other_lockfile = !lockfile_equal(&now->lockfile, &next->lockfile);
    Publication publication;
    if (!open_current(env, next, &publication, err))
        return false;
    if (!has_other_lockfile && is_same_state(&now->state, &next->state))
        return hold(env, next, publication, err) && follow(env, publication, FOLLOW_UNCHANGED, err);
    /* An environment that has never had a package needs no history. */
    if (!target)
        return follow(env, publication, FOLLOW_UNCHANGED, err) &&
               lockfile_write(env->workspace->arena, env->lock_path, &next->lockfile, err);
    if (!published_prepare_views(env, publication, err) ||
        (target->number > now->state.last && !add_generation(env, target, &next->lockfile, err)))
        return false;
    if (!history_write_state(env, HISTORY_PENDING, &next->state, err) ||
        !hold(env, next, publication, err) ||
        (has_other_lockfile &&
         !lockfile_write(env->workspace->arena, env->lock_path, &next->lockfile, err))) {
        clear_away(env);
        return false;
    }
    if (follow(env, publication, FOLLOW_SWITCH, err))
        return true;
    return history_may_be_pending(env) && !err->hint &&
           err_hint(err,
                    "the lockfile is that of generation %ld; the next command in this environment "
                    "brings the views and the modules in line",
                    target->number);
}

static void make_current(Timeline *timeline, long number)
{
    if (timeline->state.current != number)
        timeline->state.previous = timeline->state.current;
    timeline->state.current = number;
}

bool generations_advance(Env *env, Timeline *timeline, const Lockfile *lockfile, const char *cause,
                         Err *err)
{
    Arena *arena = env->workspace->arena;
    const Generation *current = history_find(timeline->all, timeline->state.current);
    Generation fresh = {.number = timeline->state.last + 1,
                        .parent = timeline->state.current,
                        .installed_at = time(NULL),
                        .cause = cause};
    Timeline next = {.state = timeline->state, .lockfile = *lockfile};
    Lockfile in_force = {0};
    if (!compose(env, timeline, lockfile, &fresh, err) ||
        (current && !history_read_lockfile(env, current->number, &in_force, err)) ||
        !mismatch_narrow(env, lockfile, &next.state.undone, err))
        return false;
    vec_extend(arena, &next.all, &timeline->all);
    bool is_new = current ? !lockfile_equal(&in_force, lockfile) ||
                                !is_same_shown(&current->shown, &fresh.shown)
                          : fresh.packages.len || timeline->state.last;
    if (is_new) {
        vec_push(arena, &next.all, fresh);
        next.state.last = fresh.number;
        make_current(&next, fresh.number);
    }
    if (!switch_to(env, timeline, &next, err))
        return false;
    if (is_new && fresh.parent)
        notice(env->workspace->notices, "Generation %ld is in force", fresh.number);
    return true;
}

bool generations_switch_back(Env *env, const Timeline *timeline, const Generation *target,
                             const Lockfile *lockfile, Strs undone, Err *err)
{
    Timeline next = *timeline;
    next.lockfile = *lockfile;
    next.state.undone = undone;
    make_current(&next, target->number);
    return switch_to(env, timeline, &next, err);
}

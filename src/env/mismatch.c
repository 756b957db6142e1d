#include "env/mismatch.h"

#include "base/file.h"
#include "base/path.h"
#include "env/group.h"
#include "env/history.h"
#include "env/matrix.h"
#include "env/settings_digest.h"

#define DROPS "drops "

static const char *line_for(const Env *env, const char *group, const char *text)
{
    return str_eq(group, ENV_DEFAULT_GROUP)
               ? str_fmt(env->workspace->arena, "it %s", text)
               : str_fmt(env->workspace->arena, "its group %s %s", group, text);
}

const char *mismatch_of_dropped(const Env *env, const char *group, const char *spec)
{
    return line_for(env, group, str_fmt(env->workspace->arena, DROPS "%s", spec));
}

static bool add_group(Env *env, const EnvGroup *group, const Lockfile *lockfile, Strs *out,
                      Err *err)
{
    Arena *arena = env->workspace->arena;
    LockedGroup locked = lockfile_group(lockfile, group->name);
    Env *part;
    Specs requests;
    if (!group_open(env, group, &part, err) || !workspace_need(part->workspace, NEED_HOST, err) ||
        !matrix_requests(arena, &part->manifest, part->workspace->facts, NULL, &requests, err))
        return false;
    Map asked = {0}, roots = {0};
    vec_each (request, &requests)
        map_put(arena, &asked, spec_format(arena, *request), *request);
    vec_each (root, &locked.lock.roots) {
        map_put(arena, &roots, root->spec, root);
        if (!map_get(&asked, root->spec))
            vec_push(arena, out, mismatch_of_dropped(env, group->name, root->spec));
    }
    map_each (entry, &asked)
        if (!map_get(&roots, entry->key))
            vec_push(arena, out, line_for(env, group->name, str_fmt(arena, "adds %s", entry->key)));
    const char *settings = locked.lock.settings;
    if (settings && (!str_eq(locked.host, group->host_text) ||
                     !(str_eq(settings, LOCKFILE_ANY_SETTINGS) ||
                       str_eq(settings, settings_digest(arena, &part->manifest)))))
        vec_push(arena, out, line_for(env, group->name, "has other settings for the solver"));
    return true;
}

bool mismatch_list(Env *env, const Lockfile *lockfile, Strs *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    *out = (Strs){0};
    vec_each (group, &env->manifest.groups)
        if (!add_group(env, *group, lockfile, out, err))
            return false;
    vec_each (group, &lockfile->groups)
        if (!env_manifest_group(&env->manifest, group->name))
            vec_push(arena, out, str_fmt(arena, "it drops the group %s", group->name));
    strs_sort_unique(out);
    return true;
}

static Strs common(Arena *arena, Strs undone, Strs mismatches)
{
    Strs both = {0};
    vec_each (line, &undone)
        if (strs_contain(mismatches, *line))
            vec_push(arena, &both, *line);
    return both;
}

bool mismatch_narrow(Env *env, const Lockfile *lockfile, Strs *undone, Err *err)
{
    Strs mismatches = {0};
    if (undone->len && !mismatch_list(env, lockfile, &mismatches, err))
        return false;
    *undone = common(env->workspace->arena, *undone, mismatches);
    return true;
}

/* Whether the user has put something new in the place of what was rolled back, as by going from a
 * faulty nccl@2.28 to nccl@2.29. The old spec is then dropped on purpose. */
static bool is_rewritten(Strs undone, Strs remaining, Strs mismatches)
{
    vec_each (line, &remaining)
        if (!strstr(*line, " " DROPS))
            return false;
    return remaining.len < undone.len && remaining.len < mismatches.len;
}

/* Leaves what is still undone in `state`, and all mismatches in `out` if there is any such. */
static bool read_undone(Env *env, const Lockfile *lockfile, HistoryState *state, Strs *out,
                        Err *err)
{
    *out = (Strs){0};
    if (!history_read_state(env, HISTORY_SETTLED, state, err) ||
        (state->undone.len && lockfile->settings && !mismatch_list(env, lockfile, out, err)))
        return false;
    Strs remaining = common(env->workspace->arena, state->undone, *out);
    state->undone = is_rewritten(state->undone, remaining, *out) ? (Strs){0} : remaining;
    return true;
}

bool mismatch_rollback_stands(Env *env, const Lockfile *lockfile, bool *stands, Err *err)
{
    HistoryState state;
    Strs mismatches;
    if (!read_undone(env, lockfile, &state, &mismatches, err))
        return false;
    *stands = state.undone.len;
    return true;
}

static const char *ways_out(const Env *env, long generation)
{
    Arena *arena = env->workspace->arena;
    const char *copy = history_path(env, generation, path_base(env->manifest.path));
    return str_fmt(arena, "run 'hpcpkg concretize' to follow the manifest, or edit it to agree%s",
                   file_exists(copy) ? str_fmt(arena, " with %s", copy) : "");
}

void mismatch_warn(const Env *env, long generation, Strs mismatches)
{
    warning(env->workspace->notices,
            "the rollback to generation %ld stays in force, though the manifest differs: %s; %s",
            generation, strs_join(env->workspace->arena, mismatches, ", "),
            ways_out(env, generation));
}

bool mismatch_check(Env *env, const Lockfile *lockfile, bool is_final, bool *stands, Err *err)
{
    HistoryState state;
    Strs mismatches;
    if (!read_undone(env, lockfile, &state, &mismatches, err))
        return false;
    *stands = state.undone.len;
    if (*stands && is_final && mismatches.len > state.undone.len) {
        err_record(err, ERR_FAILED, (Loc){.file = env->manifest.path},
                   "following the manifest would undo the rollback to generation %ld",
                   state.current);
        err->detail = strs_join(err->arena, state.undone, "\n");
        return err_hint(err, "%s", ways_out(env, state.current));
    }
    if (*stands)
        mismatch_warn(env, state.current, mismatches);
    return true;
}

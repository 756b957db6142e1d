#include "install/slurm/client.h"

#include "base/process.h"

#include <poll.h>
#include <unistd.h>

bool slurm_check_programs(Err *err)
{
    Strs names = STRS("sbatch", "squeue", "scancel");
    vec_each (name, &names) {
        if (process_which(err->arena, *name, env_get("PATH")))
            continue;
        err_record(err, ERR_FAILED, (Loc){0}, "--slurm needs %s, which is not on the PATH", *name);
        return err_hint(err, "run this on a login node, with Slurm's module loaded");
    }
    return true;
}

/* Drops variables that users set to customize Slurm's commands. They could hide jobs or make a
 * command prompt. */
static Strs plain_environment(Arena *arena)
{
    Strs unwanted =
        STRS("SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX=", "SBATCH_CLUSTERS=");
    Strs kept = {0};
    for (char **entry = environ; *entry; entry++) {
        bool is_wanted = true;
        vec_each (start, &unwanted)
            is_wanted &= !str_starts(*entry, *start);
        if (is_wanted)
            vec_push(arena, &kept, *entry);
    }
    return kept;
}

/* Runs a Slurm command in its own process group, so that Ctrl-C cannot kill sbatch between
 * submitting a job and printing its id. */
static bool call(Arena *arena, Strs argv, const char **out, Err *err)
{
    enum { TIMEOUT_S = 150 };
    Strs env = plain_environment(arena);
    Captured done;
    if (!process_capture(arena, &(Command){argv, &env, .own_group = true}, TIMEOUT_S, &done, err))
        return false;
    *out = done.out;
    if (done.status == 0)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%s failed with status %d", argv.items[0], done.status);
    err->detail =
        str_fmt(err->arena, "$ %s\n%s", command_text(arena, argv), str_trim(arena, done.errors));
    return false;
}

bool slurm_submit(Arena *arena, Strs options, const char *script, bool may_wait, const char **id,
                  Err *err)
{
    Strs argv = {0};
    const char *answer;
    Err refusal = err_new(err->arena);
    vec_push(arena, &argv, "sbatch");
    vec_push(arena, &argv, "--parsable");
    vec_extend(arena, &argv, &options);
    vec_push(arena, &argv, script);
    *id = NULL;
    if (!call(arena, argv, &answer, &refusal)) {
        /* AssocMaxSubmitJobLimit, QOSMaxSubmitJobPerUserLimit and their kin. */
        if (may_wait && refusal.detail && strstr(refusal.detail, "SubmitJob"))
            return true;
        *err = refusal;
        return err_hint(err, "sbatch's options come from 'slurm:' in config, and from --sbatch");
    }
    /* "ID" or "ID;CLUSTER", perhaps among the lines of a site's wrapper. */
    Strs lines = str_split(arena, answer, '\n');
    vec_each (line, &lines) {
        size_t digits = strspn(*line, "0123456789");
        if (digits && (!(*line)[digits] || (*line)[digits] == ';'))
            *id = str_slice(arena, *line, digits);
    }
    return *id ||
           err_fail(err, "sbatch printed no job id; its output was '%s'", str_trim(arena, answer));
}

bool slurm_list(Arena *arena, Map *out, Err *err)
{
    const char *answer, *user = str_fmt(arena, "--user=%lu", (unsigned long)getuid());
    *out = (Map){0};
    if (!call(arena,
              STRS("squeue", "--noheader", "--all", "--states=all", user, "--format=%i|%T|%r |%N "),
              &answer, err))
        return false;
    Strs lines = str_split(arena, answer, '\n');
    vec_each (line, &lines) {
        Strs fields = str_split(arena, *line, '|');
        if (fields.len < 4)
            continue;
        SlurmStatus status = {fields.items[1], str_trim(arena, fields.items[2]),
                              str_trim(arena, fields.items[fields.len - 1])};
        map_put(arena, out, fields.items[0], arena_copy(arena, &status, sizeof status));
    }
    return true;
}

/* The first look comes early, to tell the user why a job does not start. */
bool slurm_list_is_due(double *due, long interval)
{
    enum { FIRST_S = 5 };
    double now = clock_seconds();
    if (!*due)
        *due = now + (double)(interval < FIRST_S ? interval : FIRST_S);
    if (now < *due)
        return false;
    *due = now + (double)interval;
    return true;
}

bool slurm_await_end(Strs ids)
{
    enum { FIRST_PAUSE_MS = 700, SLOWING = 3, MOST_LOOKS = 3 };
    bool have_ended = !ids.len;
    for (int looks = 0, pause = FIRST_PAUSE_MS; !have_ended && looks < MOST_LOOKS;
         looks++, pause *= SLOWING) {
        poll(NULL, 0, pause);
        Arena *scratch = arena_new();
        Err ignored = err_new(scratch);
        Map queue;
        have_ended = slurm_list(scratch, &queue, &ignored);
        vec_each (id, &ids)
            have_ended = have_ended && slurm_has_ended(map_get(&queue, *id));
        arena_free(scratch);
    }
    return have_ended;
}

bool slurm_cancel(Arena *arena, Strs ids, Err *err)
{
    Strs argv = {0};
    const char *answer;
    vec_push(arena, &argv, "scancel");
    vec_push(arena, &argv, "--quiet");
    vec_extend(arena, &argv, &ids);
    return !ids.len || call(arena, argv, &answer, err);
}

bool slurm_has_ended(const SlurmStatus *status)
{
    return !status || strs_contain(STRS("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "DEADLINE",
                                        "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "PREEMPTED"),
                                   status->state);
}

#include "install/slurm/slurm.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "install/scheduler.h"
#include "install/slurm/client.h"
#include "install/slurm/job.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

typedef struct {
    Task *task;
    const char *id, *stem;
    const char *node, *reason; /* the last that Slurm named; or NULL */
    double completed_at;
} Submission;

typedef struct {
    const Slurm *slurm;
    Installation *installation;
    Workspace *workspace;
    const InstallObserver *observer;
    const char *dir; /* of the jobs' files */
    Map submissions; /* by hash */
    Strs unwanted;   /* ids to cancel */
    Strs leaving;    /* ids of jobs that have left a result, but may still be in the queue */
    double look_due;
    bool is_at_limit, has_met_limit, is_out_of_touch, keeps_dir;
} Run;

static bool is_build(const Task *task)
{
    return task->origin == &FROM_SOURCE &&
           (task->state == TASK_PENDING || task->state == TASK_RUNNING);
}

static Submission *submission_of(const Run *run, const Task *task)
{
    return map_get(&run->submissions, task->node->hash);
}

static Strs live_ids(const Run *run)
{
    Strs ids = {0};
    map_each (entry, &run->submissions) {
        const Submission *submission = entry->value;
        if (!submission->task->is_settled)
            vec_push(run->workspace->arena, &ids, submission->id);
    }
    return ids;
}

/* Locks a dependency so that `gc` cannot remove it while jobs that need it are queued. */
static void hold(const Run *run, Task *task)
{
    Err ignored = err_new(run->workspace->arena);
    store_try_lock(run->workspace->store, task->node, STORE_LOCK_USE, &task->lock, &ignored);
}

static void change(Run *run, Task *task, TaskState state)
{
    double now = clock_seconds();
    if (state == TASK_RUNNING)
        task->started = now;
    task->seconds = task->started ? now - task->started : 0;
    task->state = state;
    task->is_settled = state != TASK_RUNNING && state != TASK_PENDING;
    run->is_at_limit &= !task->is_settled;
    if (state == TASK_DONE)
        hold(run, task);
    run->observer->on_task(run->observer->context, TASK_EVENT_STATE, task);
}

/* Runs, on this machine, the tasks that need no build and do not wait for one. */
static bool run_here(Run *run, Err *err)
{
    Arena *arena = run->workspace->arena;
    Installation part = {run->workspace, run->installation->graph,
                         .options = run->installation->options, .trees = run->installation->trees};
    Map chosen = {0};
    vec_each (item, &run->installation->tasks) {
        Task *task = *item;
        bool is_ready = !task->is_settled && !is_build(task);
        vec_each (needed, &task->needs)
            is_ready &= (*needed)->is_settled || map_find(&chosen, (*needed)->node->hash);
        if (is_ready) {
            map_put(arena, &chosen, task->node->hash, task);
            vec_push(arena, &part.tasks, task);
        }
    }
    return !part.tasks.len || scheduler_run(&part, run->observer, err);
}

static bool make_dir(Run *run, Err *err)
{
    char *dir =
        path_join(run->workspace->arena, run->workspace->config->install_tree, ".slurm-XXXXXX");
    run->dir = mkdtemp(dir);
    return run->dir || err_system(err, "cannot create the directory %s", dir);
}

static bool submit(Run *run, Task *task, Strs after, Err *err)
{
    Arena *arena = run->workspace->arena;
    const Node *node = task->node;
    if (!run->dir && !make_dir(run, err))
        return false;
    Submission submission = {task,
                             .stem = str_fmt(arena, "%s/%s-%s", run->dir, node->name, node->hash)};
    Strs options = slurm_options_for(&run->slurm->options, node);
    Strs own = STRS(str_fmt(arena, "--chdir=%s", run->dir),
                    str_fmt(arena, "--output=%s.out", submission.stem),
                    str_fmt(arena, "--error=%s.out", submission.stem), "--kill-on-invalid-dep=yes");
    vec_extend(arena, &options, &own);
    if (after.len)
        vec_push(arena, &options,
                 str_fmt(arena, "--dependency=afterok:%s", strs_join(arena, after, ":")));
    /* With no job left to wait for, a refusal is final, so the last one must have made room. */
    if (run->has_met_limit && !live_ids(run).len && slurm_await_end(run->leaving))
        run->leaving.len = 0;
    if (!slurm_job_write(run->installation, task, run->slurm->jobs, submission.stem, err) ||
        !slurm_submit(arena, options, str_fmt(arena, "%s.sh", submission.stem),
                      live_ids(run).len > 0, &submission.id, err))
        return err_context(err, "cannot submit %s", node_label(arena, node));
    run->is_at_limit = !submission.id;
    run->has_met_limit |= run->is_at_limit;
    if (run->is_at_limit)
        return true;
    task->plan.log = str_fmt(arena, "%s.log", submission.stem);
    task->phase = str_fmt(arena, "job %s", submission.id);
    map_put(arena, &run->submissions, node->hash,
            arena_copy(arena, &submission, sizeof submission));
    notice(run->workspace->notices, "Submitted %s as job %s", node_label(arena, node),
           submission.id);
    return true;
}

/* A build is submitted once all that it needs is installed or in the queue. */
static bool advance(Run *run, Task *task, bool may_submit, Err *err)
{
    Arena *arena = run->workspace->arena;
    const Submission *submission = submission_of(run, task);
    const Err *unfetched = task->obstacle;
    Strs after = {0};
    bool is_doomed = false;
    may_submit &= !submission && !run->is_at_limit;
    vec_each (needed, &task->needs) {
        const Submission *other = submission_of(run, *needed);
        is_doomed |= (*needed)->state == TASK_FAILED || (*needed)->state == TASK_SKIPPED;
        may_submit &= (*needed)->is_settled || other;
        if (may_submit && !(*needed)->is_settled)
            vec_push(arena, &after, other->id);
    }
    if (unfetched)
        task->err = *unfetched;
    if (is_doomed && submission)
        vec_push(arena, &run->unwanted, submission->id);
    if (unfetched || is_doomed)
        change(run, task, unfetched ? TASK_FAILED : TASK_SKIPPED);
    return task->is_settled || !may_submit || submit(run, task, after, err);
}

/* Removes the incomplete prefix that a killed job leaves. */
static void clear_prefix(const Run *run, const Task *task)
{
    Store *store = run->workspace->store;
    Err ignored = err_new(run->workspace->arena);
    StoreLock *lock = NULL;
    if (!store_try_lock(store, task->node, STORE_LOCK_CHANGE, &lock, &ignored) || !lock)
        return;
    store_abort(store, task->node, &ignored);
    store_unlock(lock);
}

/* Returns the end of a job's output. If Slurm ended the job, only Slurm's own line is returned,
 * since any build error is just a consequence. */
static const char *last_lines(Arena *arena, const char *path)
{
    enum { MOST = 8 };
    Err ignored = err_new(arena);
    Str text;
    if (!file_read(arena, path, &text, &ignored) || !text.len)
        return NULL;
    Strs lines = str_split(arena, text.ptr, '\n');
    for (size_t i = 0; i < lines.len; i++)
        if (strstr(lines.items[i], SLURM_KILL_MARK))
            return lines.items[i];
    size_t first = lines.len > MOST ? lines.len - MOST : 0;
    return strs_join(arena, (Strs){.items = lines.items + first, .len = lines.len - first}, "\n");
}

/* Explains the failure of a job that did not report an error itself. */
static void explain_end(const Submission *submission, const char *state, const char *place,
                        Err *err)
{
    Arena *arena = err->arena;
    const char *output = str_fmt(arena, "%s.out", submission->stem);
    err_record(err, ERR_FAILED, (Loc){0}, "%s was not installed: %s %s%s",
               node_label(arena, submission->task->node), place,
               state ? "ended as " : "has left the queue", state ? state : "");
    err->detail = last_lines(arena, output);
    if (str_eq(state, "TIMEOUT"))
        err->hint = "request more time, as with --sbatch=--time=4:00:00";
    else if (str_eq(state, "OUT_OF_MEMORY"))
        err->hint = "request more memory, as with --sbatch=--mem=64G, or fewer jobs with -j";
    else if (str_eq(state, "FAILED") && !file_exists(output))
        err->hint =
            "it wrote no output; the store has to be on a file system that the compute nodes share";
}

static void finish(Run *run, Submission *submission, const char *state)
{
    Arena *arena = run->workspace->arena;
    Task *task = submission->task;
    bool is_installed;
    /* The store cannot tell an install that was overwritten from one that was not. */
    task->overwrites &=
        !str_eq(state ? state : slurm_job_outcome(arena, submission->stem), "COMPLETED");
    if (!installation_has(run->installation, task, &is_installed, &task->err)) {
        change(run, task, TASK_FAILED);
        return;
    }
    if (!is_installed && str_eq(state, "COMPLETED")) {
        if (!submission->completed_at)
            submission->completed_at = clock_seconds();
        if (clock_seconds() - submission->completed_at < SLURM_SHARING_DELAY_S)
            return;
    }
    SlurmResult result = slurm_job_read_result(run->workspace, submission->stem);
    task->started = clock_seconds() - (double)result.milliseconds / 1000;
    if (is_installed) {
        store_note_build(run->workspace->store, task->node);
        change(run, task, TASK_DONE);
        return;
    }
    const char *place = str_fmt(arena, "job %s%s%s", submission->id, submission->node ? " on " : "",
                                submission->node ? submission->node : "");
    /* Use the job's own error only if Slurm did not end it: a killed build may report a misleading
     * compiler failure. */
    if (result.err.kind && (!state || str_eq(state, "FAILED"))) {
        task->err = result.err;
        err_record_context(&task->err, "%s", place);
    } else {
        explain_end(submission, state, place, &task->err);
    }
    /* Cancel it, or Slurm might requeue it after hpcpkg has stopped waiting. */
    if (str_eq(state, "PREEMPTED") || str_eq(state, "NODE_FAIL"))
        vec_push(arena, &run->unwanted, submission->id);
    run->keeps_dir = true;
    clear_prefix(run, task);
    change(run, task, TASK_FAILED);
}

static bool has_its_needs(const Task *task)
{
    vec_each (needed, &task->needs)
        if ((*needed)->state != TASK_DONE && (*needed)->state != TASK_PRESENT &&
            (*needed)->state != TASK_EXTERNAL)
            return false;
    return true;
}

static void look_at_files(Run *run)
{
    Arena *arena = run->workspace->arena, *scratch = arena_new();
    vec_each (item, &run->installation->tasks) {
        Task *task = *item;
        Submission *submission = submission_of(run, task);
        if (!submission || task->is_settled || !has_its_needs(task))
            continue;
        const char *outcome = slurm_job_outcome(scratch, submission->stem);
        const char *node =
            task->state == TASK_PENDING ? slurm_job_node(scratch, submission->stem) : NULL;
        if (node) {
            submission->node = str_dup(arena, node);
            change(run, task, TASK_RUNNING);
        }
        if (outcome)
            finish(run, submission, outcome);
        if (task->is_settled)
            vec_push(arena, &run->leaving, submission->id);
    }
    arena_free(scratch);
}

static void follow(Run *run, Submission *submission, const SlurmStatus *status)
{
    Arena *arena = run->workspace->arena;
    Task *task = submission->task;
    if (status && *status->node && !str_eq(status->node, submission->node))
        submission->node = str_dup(arena, status->node);
    /* Until its dependencies are installed, this job can end only because one of their jobs failed,
     * and that failure is the one to report. */
    if (!has_its_needs(task))
        return;
    if (!status || slurm_has_ended(status)) {
        finish(run, submission, status ? str_dup(arena, status->state) : NULL);
    } else if (!str_eq(status->state, "PENDING")) {
        if (task->state == TASK_PENDING && submission->node)
            change(run, task, TASK_RUNNING);
    } else if (!str_eq(status->reason, submission->reason)) {
        submission->reason = str_dup(arena, status->reason);
        if (!strs_contain(STRS("None", "Dependency"), status->reason))
            notice(run->workspace->notices, "Job %s for %s is pending: %s", submission->id,
                   task->node->name, status->reason);
    }
}

/* A controller that does not answer is usually being restarted, and the jobs go on meanwhile. */
static void look_at_queue(Run *run)
{
    Arena *scratch = arena_new();
    Err err = err_new(scratch);
    Map queue;
    bool has_answer = slurm_list(scratch, &queue, &err);
    if (!has_answer && !run->is_out_of_touch)
        warning(run->workspace->notices, "%s; retrying until Slurm answers\n%s", err.message,
                err.detail ? err.detail : "");
    run->is_out_of_touch = !has_answer;
    run->is_at_limit = false; /* other jobs of the user's may have ended */
    vec_each (task, &run->installation->tasks) {
        Submission *submission = submission_of(run, *task);
        if (has_answer && submission && !(*task)->is_settled)
            follow(run, submission, map_get(&queue, submission->id));
    }
    arena_free(scratch);
}

static bool cancel(Run *run, Strs ids)
{
    Arena *arena = run->workspace->arena;
    Err err = err_new(arena);
    if (slurm_cancel(arena, ids, &err))
        return true;
    warning(run->workspace->notices, "%s; run 'scancel %s'", err.message,
            strs_join(arena, ids, " "));
    return false;
}

/* Cancels the remaining jobs, and waits briefly for all jobs to end so that their files and
 * prefixes can be removed. */
static void give_up_the_rest(Run *run)
{
    Strs ids = live_ids(run);
    if (ids.len)
        notice(run->workspace->notices, "Cancelling job%s %s", ids.len > 1 ? "s" : "",
               strs_join(run->workspace->arena, ids, ", "));
    vec_extend(run->workspace->arena, &run->leaving, &ids);
    if (!cancel(run, ids) || !slurm_await_end(run->leaving))
        run->keeps_dir |= ids.len > 0;
    vec_each (task, &run->installation->tasks) {
        if ((*task)->is_settled)
            continue;
        if (submission_of(run, *task))
            clear_prefix(run, *task);
        change(run, *task, TASK_SKIPPED);
    }
}

/* Sleeps, and returns false if a signal arrived. */
static bool pause_for(const Run *run, int signals, double seconds)
{
    enum { TICK_MS = 250 };
    struct pollfd polled = {.fd = signals, .events = POLLIN};
    double end = clock_seconds() + seconds;
    while (poll(&polled, 1, seconds > 0 ? TICK_MS : 0) <= 0) {
        if (clock_seconds() >= end)
            return true;
        run->observer->on_task(run->observer->context, TASK_EVENT_TICK, NULL);
    }
    return false;
}

static bool must_stop(const Run *run)
{
    vec_each (task, &run->installation->tasks)
        if ((*task)->state == TASK_FAILED && run->installation->options.fail_fast)
            return true;
    return false;
}

static size_t count_settled(const Installation *installation)
{
    size_t count = 0;
    vec_each (task, &installation->tasks)
        count += (*task)->is_settled;
    return count;
}

/* Does all that can be done without waiting for a job. */
static bool step(Run *run, int signals, Err *err)
{
    for (size_t before = SIZE_MAX; before != count_settled(run->installation) && !must_stop(run);) {
        before = count_settled(run->installation);
        if (!run_here(run, err))
            return false;
        vec_each (task, &run->installation->tasks)
            if (is_build(*task) &&
                !advance(run, *task, !must_stop(run) && pause_for(run, signals, 0), err))
                return false;
    }
    return true;
}

static bool run_tasks(Run *run, int signals, Err *err)
{
    enum { FILES_INTERVAL_S = 1 };
    for (;;) {
        bool ok = step(run, signals, err);
        cancel(run, run->unwanted);
        run->unwanted.len = 0;
        if (!ok || must_stop(run) || !live_ids(run).len ||
            !pause_for(run, signals, FILES_INTERVAL_S))
            return ok;
        look_at_files(run);
        if (live_ids(run).len &&
            slurm_list_is_due(&run->look_due, run->slurm->options.poll_interval))
            look_at_queue(run);
    }
}

bool slurm_run(void *context, Installation *installation, const InstallObserver *observer, Err *err)
{
    Run run = {context, installation, installation->workspace, .observer = observer};
    sigset_t ending = scheduler_ending_signals(), before;
    sigprocmask(SIG_BLOCK, &ending, &before);
    int signals = signalfd(-1, &ending, SFD_CLOEXEC);
    bool ok = signals >= 0 || err_system(err, "cannot watch for signals");
    if (ok) {
        ok = run_tasks(&run, signals, err);
        give_up_the_rest(&run);
        close(signals);
    }
    Err ignored = err_new(err->arena);
    if (run.dir && !run.keeps_dir)
        file_remove(run.dir, &ignored);
    /* The signal was never read, so it is still pending, and ends hpcpkg here. */
    sigprocmask(SIG_SETMASK, &before, NULL);
    return ok;
}

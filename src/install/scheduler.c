/*
 * Locks cannot deadlock here. None is ever waited for in the kernel. A CHANGE lock is held only by
 * work that is under way. USE locks are held for long, so a process that waits for the users of a
 * prefix, as to add an output to it, first gives up its own.
 */
#include "install/scheduler.h"

#include "base/file.h"
#include "base/heap.h"
#include "base/process.h"
#include "install/estimate.h"
#include "install/jobserver.h"
#include "install/worker.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

typedef struct {
    Installation *installation;
    const InstallObserver *observer;
    Store *store;
    Jobserver jobserver;
    VEC(Worker) workers;
    Worker early; /* works on a task that is about to be ready; it has no task if there is none */
    bool is_early_building; /* it has a job, and has been let build */
    bool wants_token, wants_lock, waits_for_users, is_stopping;
} Scheduler;

static void announce(const Scheduler *scheduler, TaskEvent event, const Task *task)
{
    scheduler->observer->on_task(scheduler->observer->context, event, task);
}

static void release_lock(Task *task)
{
    if (task->lock)
        store_unlock(task->lock);
    task->lock = NULL;
}

static void fail(Scheduler *scheduler, Task *task)
{
    release_lock(task);
    task->state = TASK_FAILED;
    task->is_settled = true;
    scheduler->is_stopping |= scheduler->installation->options.fail_fast;
    announce(scheduler, TASK_EVENT_STATE, task);
}

/* False if the task has failed or has to wait. */
static bool take_lock(Scheduler *scheduler, Task *task, StoreLockMode mode)
{
    if (!store_try_lock(scheduler->store, task->node, mode, &task->lock, &task->err)) {
        fail(scheduler, task);
        return false;
    }
    if (!task->lock && !task->is_waiting)
        announce(scheduler, TASK_EVENT_WAITING, task);
    task->is_waiting = !task->lock;
    scheduler->wants_lock |= !task->lock;
    return task->lock != NULL;
}

/* The USE lock comes first, so that no gc gets in between. */
static void lower_lock(Scheduler *scheduler, Task *task)
{
    Err ignored = err_new(task->err.arena);
    StoreLock *change = task->lock;
    store_try_lock(scheduler->store, task->node, STORE_LOCK_USE, &task->lock, &ignored);
    store_unlock(change);
}

static bool is_being_changed(const Scheduler *scheduler, const Task *task)
{
    Err ignored = err_new(task->err.arena);
    StoreLock *lock;
    store_try_lock(scheduler->store, task->node, STORE_LOCK_USE, &lock, &ignored);
    store_unlock(lock);
    return !lock;
}

/* Someone who may only read a store still gets to use what is in it. */
static bool mark_explicit(Scheduler *scheduler, Task *task)
{
    if (store_mark_explicit(scheduler->store, task->node, true, &task->err))
        return true;
    if (!err_is_denial(&task->err))
        return false;
    warning(scheduler->installation->workspace->notices,
            "cannot mark %s as explicitly installed: %s", task->node->name, task->err.message);
    return true;
}

static void miss(Scheduler *scheduler, Task *task)
{
    release_lock(task);
    if (task->origin) {
        task->state = TASK_PENDING;
        task->is_announced = false;
        scheduler->wants_lock = true;
    } else {
        notice(scheduler->installation->workspace->notices, "Another process has just removed %s",
               node_label(task->err.arena, task->node));
        task->state = TASK_SKIPPED;
        task->is_settled = task->needs_new_plan = true;
    }
}

/* Asks the store whether the task's node is installed. If it cannot tell, the task fails. */
static bool look_up(Scheduler *scheduler, Task *task, bool *is_installed)
{
    if (installation_has(scheduler->installation, task, is_installed, &task->err))
        return true;
    fail(scheduler, task);
    return false;
}

/* Keeps a complete prefix from being removed while builds may be using it. */
static void hold(Scheduler *scheduler, Task *task)
{
    bool is_installed;
    if ((!task->lock && !take_lock(scheduler, task, STORE_LOCK_USE)) ||
        !look_up(scheduler, task, &is_installed))
        return;
    if (!is_installed) {
        miss(scheduler, task);
    } else if (task->is_explicit && !mark_explicit(scheduler, task)) {
        fail(scheduler, task);
    } else {
        task->is_settled = true;
        if (task->state != TASK_DONE && !task->is_announced)
            announce(scheduler, TASK_EVENT_STATE, task);
    }
}

static void set_going(Scheduler *scheduler, Worker worker)
{
    worker_release(&worker);
    vec_push(scheduler->installation->workspace->arena, &scheduler->workers, worker);
    worker.task->state = TASK_RUNNING;
    announce(scheduler, TASK_EVENT_STATE, worker.task);
}

/* False if no worker was started. */
static bool launch(Scheduler *scheduler, Task *task)
{
    Worker worker;
    if (!take_lock(scheduler, task, STORE_LOCK_CHANGE)) {
        scheduler->waits_for_users |= !task->is_settled && !is_being_changed(scheduler, task);
        return false;
    }
    bool is_installed;
    if (!look_up(scheduler, task, &is_installed))
        return false;
    if (is_installed) {
        task->state = TASK_PRESENT;
        lower_lock(scheduler, task);
        hold(scheduler, task);
        return false;
    }
    if (!worker_start(scheduler->installation, task, scheduler->jobserver.make_flags, &worker,
                      &task->err)) {
        fail(scheduler, task);
        return false;
    }
    task->started = clock_seconds();
    set_going(scheduler, worker);
    return true;
}

/* Whether all that the task still waits for is being built, and is in one of these phases. */
static bool waits_only_for(const Task *task, Strs phases)
{
    vec_each (item, &task->needs) {
        const Task *needed = *item;
        if (!needed->is_settled && !(needed->state == TASK_RUNNING && !needed->overwrites &&
                                     needed->phase && strs_contain(phases, needed->phase)))
            return false;
    }
    return true;
}

/* Unpacks a task's source while its last dependencies are installed and checked. The task stays
 * pending, and whatever stands in the way now is dealt with when it is ready. */
static void stage_early(Scheduler *scheduler, Task *task)
{
    Installation *installation = scheduler->installation;
    if (scheduler->early.task || installation->options.jobs < 2 || !task->origin->early_stage ||
        !waits_only_for(task, STRS(phase_name(PHASE_INSTALL), phase_name(PHASE_AFTER_INSTALL),
                                   BUILD_VERIFY, BUILD_SYNC)))
        return;
    /* The stage of an earlier attempt is kept until the task is sure to be built. */
    const char *stage = task->origin->early_stage(task);
    if (!stage || !file_is_absent(stage))
        return;
    Err ignored = err_new(task->err.arena);
    bool is_installed;
    if (!store_try_lock(scheduler->store, task->node, STORE_LOCK_CHANGE, &task->lock, &ignored) ||
        !task->lock || !installation_has(installation, task, &is_installed, &ignored) ||
        is_installed ||
        !worker_start(installation, task, scheduler->jobserver.make_flags, &scheduler->early,
                      &ignored))
        release_lock(task);
}

/* Leaves no trace of a task that was staged early, and will not be built after all. */
static void drop_early(Scheduler *scheduler)
{
    Task *task = scheduler->early.task;
    if (!task)
        return;
    worker_finish(&scheduler->early);
    if (scheduler->is_early_building)
        jobserver_give_back(&scheduler->jobserver);
    scheduler->early.task = NULL;
    scheduler->is_early_building = false;
    Err err = task->err = err_new(task->err.arena);
    if (!store_abort(scheduler->store, task->node, &err) ||
        !file_remove(task->origin->early_stage(task), &err))
        warning(scheduler->installation->workspace->notices, "%s", err.message);
    release_lock(task);
}

/* Tasks come in the order of their urgency, so a job that has just come free is not for this one if
 * an earlier one has found none. */
static bool take_job(Scheduler *scheduler)
{
    scheduler->wants_token = scheduler->wants_token || !jobserver_take(&scheduler->jobserver);
    return !scheduler->wants_token;
}

/* Lets the early task build while its last dependencies are synced to disk, and their stages are
 * removed. It shows as running, and can finish, only once they are installed. */
static void advance_early(Scheduler *scheduler, bool is_ready)
{
    Worker worker = scheduler->early;
    if (!scheduler->is_early_building) {
        if (!waits_only_for(worker.task, STRS(BUILD_SYNC)) || !take_job(scheduler))
            return;
        worker_let_build(&worker);
        worker.task->started = clock_seconds();
    }
    scheduler->is_early_building = !is_ready;
    if (is_ready) {
        scheduler->early.task = NULL;
        set_going(scheduler, worker);
    }
}

static void start(Scheduler *scheduler, Task *task)
{
    if (take_job(scheduler) && !launch(scheduler, task))
        jobserver_give_back(&scheduler->jobserver);
}

static void advance(Scheduler *scheduler, Task *task)
{
    bool is_ready = true, is_doomed = scheduler->is_stopping && task->state == TASK_PENDING;
    vec_each (needed, &task->needs) {
        is_ready &= (*needed)->is_settled;
        is_doomed |= (*needed)->state == TASK_FAILED || (*needed)->state == TASK_SKIPPED;
    }
    if (is_doomed && scheduler->early.task == task)
        drop_early(scheduler);
    bool is_installed = false;
    if (task->state == TASK_PENDING && scheduler->early.task != task &&
        !look_up(scheduler, task, &is_installed))
        return;
    if (is_installed)
        task->state = TASK_PRESENT;
    if (task->state == TASK_PENDING && task->obstacle) {
        task->err = *task->obstacle;
        fail(scheduler, task);
    } else if (is_doomed || task->state == TASK_EXTERNAL) {
        release_lock(task);
        task->state = is_doomed ? TASK_SKIPPED : TASK_EXTERNAL;
        task->is_settled = true;
        announce(scheduler, TASK_EVENT_STATE, task);
    } else if (scheduler->early.task == task) {
        advance_early(scheduler, is_ready);
    } else if (is_ready) {
        (task->state == TASK_PENDING ? start : hold)(scheduler, task);
    } else if (task->state == TASK_PENDING) {
        stage_early(scheduler, task);
        if (scheduler->early.task == task)
            advance_early(scheduler, false);
    }
}

/* Indexes what a worker has installed, or removes what it has left. Returns whether the task is
 * complete, which it can be even though the worker was killed at the very end. */
static bool clear_up(const Scheduler *scheduler, Task *task, bool worker_succeeded)
{
    const Notices *notices = scheduler->installation->workspace->notices;
    Store *store = scheduler->store;
    Err err = err_new(task->err.arena);
    bool is_complete = worker_succeeded, is_installed = true;
    /* An install outlives a failure to overwrite it, or to add an output to it. */
    bool ok =
        worker_succeeded || (installation_has(scheduler->installation, task, &is_complete, &err) &&
                             store_has(store, task->node, &is_installed, &err));
    if (is_complete && !worker_succeeded)
        warning(notices, "%s is complete, though %s", task->node->name, task->err.message);
    if (!ok || !(is_installed ? store_index(store, task->node, &err)
                              : store_abort(store, task->node, &err)))
        warning(notices, "%s", err.message);
    return is_complete;
}

static void finish(Scheduler *scheduler, size_t index, bool is_cancelled)
{
    Worker worker = scheduler->workers.items[index];
    scheduler->workers.items[index] = scheduler->workers.items[--scheduler->workers.len];
    Task *task = worker.task;
    bool succeeded = worker_finish(&worker);
    jobserver_give_back(&scheduler->jobserver);
    task->seconds = clock_seconds() - task->started;
    task->overwrites &= !succeeded;
    if (succeeded)
        estimate_record(scheduler->installation, task);
    succeeded = clear_up(scheduler, task, succeeded);
    if (!succeeded && !is_cancelled && task->origin->withdraw &&
        task->origin->withdraw(scheduler->installation, task)) {
        task->needs_new_plan = true;
    } else if (!succeeded && !is_cancelled) {
        fail(scheduler, task);
        return;
    }
    if (succeeded && task->origin == &FROM_SOURCE)
        store_note_build(scheduler->store, task->node);
    if (succeeded)
        lower_lock(scheduler, task);
    else
        release_lock(task);
    task->state = succeeded ? TASK_DONE : TASK_SKIPPED;
    task->is_settled = !succeeded;
    announce(scheduler, TASK_EVENT_STATE, task);
}

static void signal_workers(const Scheduler *scheduler, int number)
{
    vec_each (worker, &scheduler->workers)
        worker_signal(worker, number);
    if (scheduler->early.task)
        worker_signal(&scheduler->early, number);
}

/* Ctrl-Z does not reach the workers, which lead groups of their own. */
static void pass_on_suspension(const Scheduler *scheduler)
{
    sigset_t set;
    if (sigpending(&set) != 0 || !sigismember(&set, SIGTSTP))
        return;
    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    signal_workers(scheduler, SIGSTOP);
    sigprocmask(SIG_UNBLOCK, &set, NULL); /* hpcpkg stands still here until it is continued */
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal_workers(scheduler, SIGCONT);
}

/* Waits for anything that could let a task move on. False if a signal has come. */
static bool wait_for_events(Scheduler *scheduler, int signals, struct pollfd *polled)
{
    enum { LOCK_RETRY_MS = 50, TICK_MS = 250 };
    size_t count = scheduler->workers.len;
    for (size_t i = 0; i < count; i++)
        polled[i] = (struct pollfd){.fd = scheduler->workers.items[i].reports, .events = POLLIN};
    polled[count] = (struct pollfd){.fd = signals, .events = POLLIN};
    polled[count + 1] = (struct pollfd){
        .fd = scheduler->wants_token ? scheduler->jobserver.nonblocking : -1, .events = POLLIN};
    poll(polled, count + 2, scheduler->wants_lock ? LOCK_RETRY_MS : TICK_MS);
    pass_on_suspension(scheduler);
    for (size_t i = count; i-- > 0;)
        if (polled[i].revents && !worker_read(&scheduler->workers.items[i], scheduler->installation,
                                              scheduler->observer))
            finish(scheduler, i, false);
    announce(scheduler, TASK_EVENT_TICK, NULL);
    return !polled[count].revents;
}

/* All are killed first, since clearing one away can take long. */
static void cancel_builds(Scheduler *scheduler)
{
    signal_workers(scheduler, SIGKILL);
    drop_early(scheduler);
    while (scheduler->workers.len)
        finish(scheduler, 0, true);
}

static void let_go(Scheduler *scheduler)
{
    drop_early(scheduler);
    vec_each (item, &scheduler->installation->tasks) {
        Task *task = *item;
        if (!task->lock)
            continue;
        task->is_announced |= task->is_settled;
        task->is_settled = false;
        release_lock(task);
    }
}

/* False if a signal has cut it short. */
static bool run_tasks(Scheduler *scheduler, int signals)
{
    Installation *installation = scheduler->installation;
    struct pollfd *polled =
        arena_array(installation->workspace->arena, installation->tasks.len + 2, sizeof *polled);
    bool is_over;
    do {
        if (scheduler->is_stopping)
            cancel_builds(scheduler);
        is_over = true;
        scheduler->wants_token = scheduler->wants_lock = scheduler->waits_for_users = false;
        vec_each (task, &installation->tasks) {
            if (!(*task)->is_settled && (*task)->state != TASK_RUNNING)
                advance(scheduler, *task);
            is_over &= (*task)->is_settled;
        }
        if (scheduler->waits_for_users && !scheduler->workers.len)
            let_go(scheduler);
    } while (!is_over && wait_for_events(scheduler, signals, polled));
    cancel_builds(scheduler);
    return is_over;
}

sigset_t scheduler_ending_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    }
    return set;
}

bool scheduler_run(Installation *installation, const InstallObserver *observer, Err *err)
{
    Scheduler scheduler = {.installation = installation,
                           .observer = observer,
                           .store = installation->workspace->store};
    if (!jobserver_open(installation->workspace->arena, installation->options.jobs,
                        &scheduler.jobserver, err))
        return false;
    heap_expect_forks();
    sigset_t ending = scheduler_ending_signals(), blocked = ending, before;
    sigaddset(&blocked, SIGTSTP);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    int signals = signalfd(-1, &ending, SFD_CLOEXEC);
    bool ok = signals >= 0 || err_system(err, "cannot watch for signals");
    if (ok) {
        if (!run_tasks(&scheduler, signals))
            let_go(&scheduler);
        close(signals);
    }
    jobserver_close(&scheduler.jobserver);
    /* The signal was never read, so it is still pending, and ends hpcpkg here. */
    sigprocmask(SIG_SETMASK, &before, NULL);
    return ok;
}

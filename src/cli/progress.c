#include "cli/progress.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "cli/output.h"
#include "install/estimate.h"

typedef struct {
    Workspace *workspace;
    const Installation *installation;
    bool verbose, is_live, hides_prefixes, has_told_time;
    Map fetches;    /* label to FetchEvent, of those under way; NULL afterwards */
    Map log_copied; /* a log's path to the size_t of what was shown */
    double drawn_at;
} Progress;

static const char *duration(Arena *arena, double seconds)
{
    long whole = (long)seconds;
    if (whole < 60)
        return str_fmt(arena, "%.1fs", seconds);
    return whole < 3600 ? str_fmt(arena, "%ldm%02lds", whole / 60, whole % 60)
                        : str_fmt(arena, "%ldh%02ldm", whole / 3600, whole / 60 % 60);
}

static const char *fetch_line(Arena *arena, const FetchEvent *event)
{
    const char *done = str_from_size(arena, event->done);
    if (!event->total)
        return str_fmt(arena, "    %s  fetch  %s", event->source->label, done);
    return str_fmt(arena, "    %s  fetch  %s of %s", event->source->label, done,
                   str_from_size(arena, event->total));
}

/* Returns NULL if earlier builds tell nothing worth saying. */
static const char *time_left(Arena *arena, const Installation *installation)
{
    TimeLeft left = estimate_time_left(installation);
    if (left.seconds < 0.5)
        return NULL;
    return str_fmt(arena, "%s %s left", left.is_complete ? "about" : "at least",
                   duration(arena, left.seconds));
}

static void add_build_lines(Arena *arena, const Installation *installation, Strs *lines)
{
    size_t planned = 0, finished = 0;
    vec_each (item, &installation->tasks) {
        const Task *task = *item;
        planned += task->origin != NULL;
        finished += task->origin && task->is_settled;
        if (task->state == TASK_RUNNING)
            vec_push(arena, lines,
                     str_fmt(arena, "    %s  %s  %s", node_label(arena, task->node),
                             task->phase ? task->phase : "start",
                             duration(arena, clock_seconds() - task->started)));
    }
    if (!lines->len)
        return;
    const char *left = time_left(arena, installation);
    vec_push(arena, lines,
             str_fmt(arena, "    %zu of %zu done, %ld jobs%s%s", finished, planned,
                     installation->options.jobs, left ? ", " : "", left ? left : ""));
}

static void draw(Progress *progress)
{
    enum { MOST_LINES = 12 };
    if (!progress->is_live)
        return;
    Arena *scratch = arena_new();
    Strs lines = {0};
    map_each (fetch, &progress->fetches)
        if (fetch->value)
            vec_push(scratch, &lines, fetch_line(scratch, fetch->value));
    if (progress->installation)
        add_build_lines(scratch, progress->installation, &lines);
    if (lines.len > MOST_LINES) {
        lines.items[MOST_LINES - 1] = lines.items[lines.len - 1];
        lines.len = MOST_LINES;
    }
    output_status(lines);
    progress->drawn_at = clock_seconds();
    arena_free(scratch);
}

static void on_fetch(void *context, const FetchEvent *event)
{
    Progress *progress = context;
    Arena *arena = progress->workspace->arena;
    FetchEvent *shown = map_get(&progress->fetches, event->source->label);
    if (!shown)
        shown = arena_make(arena, FetchEvent);
    *shown = *event;
    map_put(arena, &progress->fetches, event->source->label,
            event->stage == FETCH_FINISHED ? NULL : shown);
    if (event->stage == FETCH_STARTED)
        notice(progress->workspace->notices, "Fetching %s from %s", event->source->label,
               event->from);
    if (event->stage != FETCH_PROGRESS || clock_seconds() - progress->drawn_at > 0.1)
        draw(progress);
}

static void copy_log(Progress *progress, const Task *task)
{
    Arena *arena = progress->workspace->arena;
    size_t *copied = map_get(&progress->log_copied, task->node->hash);
    if (!copied) {
        copied = arena_make(arena, size_t);
        map_put(arena, &progress->log_copied, task->node->hash, copied);
    }
    /* Once it is installed, the stage is gone and the prefix has the log. */
    const char *path =
        task->state == TASK_DONE
            ? path_join(arena, store_prefix(progress->workspace->store, task->node), PREFIX_LOG)
            : task->plan.log;
    Err ignored = err_new(arena);
    Str log;
    if (!file_exists(path) || !file_map(path, &log, &ignored))
        return;
    if (log.len > *copied)
        fwrite(log.ptr + *copied, 1, log.len - *copied, stderr);
    *copied = log.len;
    file_unmap(log);
}

static void show_failure(Progress *progress, const Task *task)
{
    Arena *arena = progress->workspace->arena;
    Err err = task->err;
    if (task->started && task->plan.log && file_exists(task->plan.log)) {
        const char *log = str_fmt(arena, "%s: %s",
                                  path_within(task->plan.log, task->plan.stage)
                                      ? "the stage is kept, with the whole log"
                                      : "the whole log",
                                  task->plan.log);
        err.hint = err.hint ? str_fmt(arena, "%s\n%s", err.hint, log) : log;
    }
    output_error(&err);
}

/* A log has no status line, so it gets the estimate once. */
static void tell_time(Progress *progress)
{
    const char *left = time_left(progress->workspace->arena, progress->installation);
    if (left)
        notice(progress->workspace->notices, "Going by earlier builds, there is %s", left);
    progress->has_told_time = true;
}

static void show_state(Progress *progress, const Task *task)
{
    Workspace *workspace = progress->workspace;
    Arena *arena = workspace->arena;
    const char *label = node_label(arena, task->node),
               *prefix = store_prefix(workspace->store, task->node);
    if (task->state == TASK_RUNNING && !progress->is_live && !progress->has_told_time)
        tell_time(progress);
    /* On a terminal, the status lines already show what is being built. */
    if (task->state == TASK_RUNNING && !(progress->is_live && task->plan.log))
        notice(workspace->notices, "%s", task->origin->announce(arena, task));
    else if (task->state == TASK_DONE)
        notice(workspace->notices, "Installed %s in %s", label, duration(arena, task->seconds));
    else if (task->state == TASK_PRESENT && task->is_explicit)
        notice(workspace->notices, "%s is already installed", label);
    else if (task->state == TASK_EXTERNAL && task->is_explicit)
        notice(workspace->notices, "%s is an external, so there is nothing to install", label);
    else if (task->state == TASK_FAILED)
        show_failure(progress, task);
    bool is_usable = task->state == TASK_DONE || task->state == TASK_PRESENT ||
                     (task->state == TASK_EXTERNAL && task->is_explicit);
    if (is_usable && !progress->hides_prefixes) {
        output_status((Strs){0});
        printf("%s %s\n",
               output_styled(arena, stdout, STYLE_GREEN, task->node->external ? "[e]" : "[+]"),
               prefix);
        fflush(stdout);
    }
}

static void on_task(void *context, TaskEvent event, const Task *task)
{
    Progress *progress = context;
    Workspace *workspace = progress->workspace;
    if (progress->verbose)
        vec_each (other, &progress->installation->tasks)
            if ((*other)->plan.log && (*other)->phase && !str_eq((*other)->phase, "stage") &&
                ((*other)->state == TASK_RUNNING || *other == task))
                copy_log(progress, *other);
    if (event == TASK_EVENT_STATE)
        show_state(progress, task);
    else if (event == TASK_EVENT_WAITING)
        notice(workspace->notices, "Waiting for another process that is installing or removing %s",
               node_label(workspace->arena, task->node));
    else if (event == TASK_EVENT_PHASE && !progress->is_live && task->plan.log)
        notice(workspace->notices, "%s: %s", task->node->name, task->phase);
    draw(progress);
}

InstallObserver progress_observer(Workspace *workspace, const Installation *installation,
                                  bool verbose)
{
    Progress *progress = arena_make(workspace->arena, Progress);
    *progress = (Progress){.workspace = workspace,
                           .installation = installation,
                           .verbose = verbose,
                           .is_live = !verbose && output_is_terminal(stderr)};
    return (InstallObserver){on_task, on_fetch, progress};
}

void progress_hide_prefixes(const InstallObserver *observer)
{
    ((Progress *)observer->context)->hides_prefixes = true;
}

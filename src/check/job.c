#include "check/job.h"

#include "base/file.h"
#include "base/path.h"
#include "check/subjects.h"
#include "check/supervise.h"
#include "install/scheduler.h"
#include "install/slurm/client.h"
#include "install/slurm/job.h"
#include "spec/graph_json.h"

#include <poll.h>
#include <unistd.h>

typedef struct {
    Node *node;
    const char *id, *stem; /* NULL until it is submitted */
    const char *reason;    /* the last that Slurm gave for its waiting */
    double completed_at;
    bool is_settled;
    CheckResults results;
} CheckJob;

typedef struct {
    Workspace *workspace;
    const CheckOptions *options;
    const SlurmOptions *slurm;
    const char *dir; /* of the jobs' files */
    VEC(CheckJob) jobs;
    Strs leaving; /* ids of jobs that have left a result, but may still be in the queue */
    bool is_out_of_touch;
} Batch;

static Str order_text(const Batch *batch, Node *node)
{
    Arena *arena = batch->workspace->arena;
    Graph graph = graph_of(arena, node);
    JsonWriter json = {.buf = {.arena = arena}, .pretty = true};
    json_begin_map(&json, NULL);
    /* Pass this resolved, since config may use a variable that differs inside the job. */
    json_string(&json, "install_tree", batch->workspace->config->install_tree);
    json_strings(&json, "only", batch->options->only);
    json_long(&json, "timeout", batch->options->timeout_s);
    json_bool(&json, "keep_scratch", batch->options->keep_scratch);
    graph_write_json(&json, &graph);
    json_end_map(&json);
    return json_text(&json);
}

bool check_be_job(Workspace *workspace, const char *stem, Err *err)
{
    Arena *arena = workspace->arena;
    CheckOptions options = {0};
    CheckResults results = {0};
    Doc *order;
    Graph graph;
    if (!json_read_file(arena, str_fmt(arena, "%s.json", stem), &order, err) ||
        !graph_read_json(arena, order, NULL, &graph, err) ||
        !workspace_need(workspace, NEED_CONFIG, err) ||
        !doc_text(doc_get(order, "install_tree"), "install_tree", &workspace->config->install_tree,
                  err) ||
        !doc_strs(arena, doc_get(order, "only"), "only", &options.only, err) ||
        !doc_long(doc_get(order, "timeout"), "timeout", &options.timeout_s, err) ||
        !doc_bool(doc_get(order, "keep_scratch"), "keep_scratch", &options.keep_scratch, err))
        return false;
    check_run(workspace, graph.roots, &options, &results);
    JsonWriter json = {.buf = {.arena = arena}};
    json_begin_map(&json, NULL);
    results_write_json(&json, results);
    json_end_map(&json);
    return file_replace(str_fmt(arena, "%s.result", stem), json_text(&json), false, err);
}

/* The compute nodes share the store, but whoever tests a site's store may not be able to write to
 * it. The user's own directory is then the best guess. */
static bool make_dir(Batch *batch, Err *err)
{
    const Workspace *workspace = batch->workspace;
    const char *store = workspace->config->install_tree;
    const char *parent = access(store, W_OK) == 0 ? store : workspace->layout.data_dir;
    if (!dir_make(parent, err))
        return false;
    batch->dir = mkdtemp(path_join(workspace->arena, parent, ".slurm-XXXXXX"));
    return batch->dir || err_system(err, "cannot create a directory in %s", parent);
}

static Strs live_ids(const Batch *batch)
{
    Strs ids = {0};
    vec_each (job, &batch->jobs)
        if (job->id && !job->is_settled)
            vec_push(batch->workspace->arena, &ids, job->id);
    return ids;
}

/* Leaves the job without an id if the user is at the site's limit of jobs. */
static bool submit(Batch *batch, CheckJob *job, Err *err)
{
    Workspace *workspace = batch->workspace;
    Arena *arena = workspace->arena;
    const char *label = subject_label(arena, job->node);
    if (!batch->dir && !make_dir(batch, err))
        return false;
    job->stem = str_fmt(arena, "%s/%td", batch->dir, job - batch->jobs.items);
    const char *script = str_fmt(arena, "%s.sh", job->stem);
    Strs options = slurm_options_for(batch->slurm, job->node);
    vec_push(arena, &options, str_fmt(arena, "--chdir=%s", batch->dir));
    vec_push(arena, &options, str_fmt(arena, "--output=%s.out", job->stem));
    vec_push(arena, &options, str_fmt(arena, "--error=%s.out", job->stem));
    if (!file_write(str_fmt(arena, "%s.json", job->stem), order_text(batch, job->node), err) ||
        !file_write(script, slurm_job_script(workspace, "test", job->stem), err) ||
        !slurm_submit(arena, options, script, live_ids(batch).len > 0, &job->id, err))
        return err_context(err, "cannot submit the checks of %s", label);
    if (job->id)
        notice(workspace->notices, "Submitted the checks of %s as job %s", label, job->id);
    return true;
}

static bool submit_waiting(Batch *batch, Err *err)
{
    vec_each (job, &batch->jobs) {
        if (job->id || job->is_settled || supervise_is_interrupted())
            continue;
        if (!submit(batch, job, err))
            return false;
        if (!job->id)
            break;
    }
    return true;
}

static void explain_end(const CheckJob *job, const char *state, Err *err)
{
    Str output = {0};
    Err ignored = err_new(err->arena);
    err_record(err, ERR_FAILED, (Loc){0}, "job %s %s%s, with no results", job->id,
               state ? "ended as " : "has left the queue", state ? state : "");
    if (file_read(err->arena, str_fmt(err->arena, "%s.out", job->stem), &output, &ignored))
        err->detail = str_trim(err->arena, output.ptr);
    else if (str_eq(state, "FAILED"))
        err_record_hint(err, "it wrote no output; the compute nodes have to share %s",
                        path_dir(err->arena, job->stem));
    if (str_eq(state, "TIMEOUT"))
        err_record_hint(err, "request more time, as with --sbatch=--time=30");
}

/* `status` is NULL for a job that Slurm has forgotten. */
static void finish(const Batch *batch, CheckJob *job, const SlurmStatus *status)
{
    Arena *arena = batch->workspace->arena;
    const char *path = str_fmt(arena, "%s.result", job->stem);
    const char *state = status ? status->state : NULL;
    if (!job->completed_at)
        job->completed_at = clock_seconds();
    if (!file_exists(path) && str_eq(state, "COMPLETED") &&
        clock_seconds() - job->completed_at < SLURM_SHARING_DELAY_S)
        return;
    job->is_settled = true;
    const char *label = subject_label(arena, job->node);
    if (status && *status->node)
        notice(batch->workspace->notices, "Job %s for %s ran on %s", job->id, label, status->node);
    Err err = err_new(arena), ignored = err_new(arena);
    Doc *doc;
    if (!file_exists(path))
        explain_end(job, state, &err);
    else if (json_read_file(arena, path, &doc, &err) &&
             results_read_json(arena, doc, &job->results, &err))
        return;
    vec_push(arena, &job->results, result_of_error(arena, label, CHECK_SETUP, &err));
    /* Slurm might otherwise requeue a job that was preempted, or whose node has failed. */
    slurm_cancel(arena, STRS(job->id), &ignored);
}

/* A controller that does not answer is usually being restarted, and the jobs go on meanwhile. */
static void look_at_queue(Batch *batch)
{
    const Notices *notices = batch->workspace->notices;
    Arena *scratch = arena_new();
    Err err = err_new(scratch);
    Map queue;
    bool has_answer = slurm_list(scratch, &queue, &err);
    if (!has_answer && !batch->is_out_of_touch)
        warning(notices, "%s; retrying until Slurm answers", err.message);
    batch->is_out_of_touch = !has_answer;
    vec_each (job, &batch->jobs) {
        if (!has_answer || !job->id || job->is_settled)
            continue;
        const SlurmStatus *status = map_get(&queue, job->id);
        if (!status || slurm_has_ended(status)) {
            finish(batch, job, status);
        } else if (str_eq(status->state, "PENDING") && !str_eq(status->reason, "None") &&
                   !str_eq(status->reason, job->reason)) {
            job->reason = str_dup(batch->workspace->arena, status->reason);
            notice(notices, "Job %s is pending: %s", job->id, job->reason);
        }
    }
    arena_free(scratch);
}

static void look_at_files(Batch *batch)
{
    Arena *scratch = arena_new();
    vec_each (job, &batch->jobs) {
        const char *outcome =
            job->id && !job->is_settled ? slurm_job_outcome(scratch, job->stem) : NULL;
        if (!outcome)
            continue;
        const char *node = slurm_job_node(scratch, job->stem);
        finish(batch, job, &(SlurmStatus){.state = outcome, .node = node ? node : ""});
        vec_push(batch->workspace->arena, &batch->leaving, job->id);
    }
    arena_free(scratch);
}

/* sbatch is tried again only when something may have changed, since it too asks the controller. */
static bool run_batch(Batch *batch, Err *err)
{
    enum { FILES_INTERVAL_MS = 500 };
    double look_due = 0;
    for (bool may_submit = true; !supervise_is_interrupted();) {
        /* With no job left to wait for, a refusal is final, so the last one must have made room. */
        if (!live_ids(batch).len)
            slurm_await_end(batch->leaving);
        if (may_submit && !submit_waiting(batch, err))
            return false;
        size_t live = live_ids(batch).len;
        if (!live)
            break;
        poll(NULL, 0, FILES_INTERVAL_MS);
        look_at_files(batch);
        may_submit =
            live_ids(batch).len && slurm_list_is_due(&look_due, batch->slurm->poll_interval);
        if (may_submit)
            look_at_queue(batch);
        may_submit |= live_ids(batch).len < live;
    }
    return true;
}

static void clear_up(const Batch *batch)
{
    Arena *arena = batch->workspace->arena;
    Strs ids = live_ids(batch);
    Err err = err_new(arena);
    if (ids.len)
        notice(batch->workspace->notices, "Cancelling job%s %s", ids.len > 1 ? "s" : "",
               strs_join(arena, ids, ", "));
    if (!slurm_cancel(arena, ids, &err))
        warning(batch->workspace->notices, "%s; run 'scancel %s'", err.message,
                strs_join(arena, ids, " "));
    if (batch->dir)
        file_remove(batch->dir, &err);
}

bool check_run_jobs(Workspace *workspace, Nodes nodes, const CheckOptions *options,
                    const SlurmOptions *slurm, CheckResults *out, Err *err)
{
    Arena *arena = workspace->arena;
    Batch batch = {workspace, options, .slurm = slurm};
    vec_each (node, &nodes) {
        CheckJob job = {.node = *node};
        CheckRules checks;
        Err ignored = err_new(arena);
        /* With nothing to run, all that is left to report is a missing recipe or prefix. */
        job.is_settled = !check_list(workspace, *node, options, &checks, &ignored) || !checks.len;
        if (job.is_settled)
            check_run(workspace, (Nodes){.items = node, .len = 1}, options, &job.results);
        vec_push(arena, &batch.jobs, job);
    }
    sigset_t ending = scheduler_ending_signals(), before;
    sigprocmask(SIG_BLOCK, &ending, &before);
    bool ok = run_batch(&batch, err);
    clear_up(&batch);
    /* A pending signal ends hpcpkg here. */
    sigprocmask(SIG_SETMASK, &before, NULL);
    vec_each (job, &batch.jobs)
        vec_extend(arena, out, &job->results);
    return ok;
}

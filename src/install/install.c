#include "install/install.h"

#include "build/run.h"
#include "install/identity.h"
#include "install/scheduler.h"

typedef struct {
    Job *job;
    Map tasks; /* by hash */
} Survey;

/* What is installed needs only what it links and runs; what is not also needs its tools. */
static Task *add_task(Survey *survey, Node *node)
{
    Workspace *workspace = survey->job->workspace;
    Task *task = map_get(&survey->tasks, node->hash);
    if (task)
        return task;
    task = arena_make(workspace->arena, Task);
    *task = (Task){.node = node, .err = err_new(workspace->arena)};
    task->state = node->external                      ? TASK_EXTERNAL
                  : store_has(workspace->store, node) ? TASK_PRESENT
                                                      : TASK_PENDING;
    map_put(workspace->arena, &survey->tasks, node->hash, task);
    vec_each (edge, &node->edges) {
        if (task->state == TASK_PENDING || (edge->types & DEP_RUNTIME)) {
            Task *needed = add_task(survey, edge->node);
            vec_push(workspace->arena, &task->needs, needed);
        }
    }
    vec_push(workspace->arena, &survey->job->tasks, task);
    return task;
}

static void add_tasks(Job *job, const Graph *graph)
{
    Survey survey = {.job = job};
    vec_each (root, &graph->roots) {
        if (!job->options.only_dependencies)
            add_task(&survey, *root)->is_explicit = true;
        else
            vec_each (edge, &(*root)->edges)
                add_task(&survey, edge->node);
    }
}

/* A hash names one way to build. A node from an older graph is built only in that way. */
static bool check_unchanged(Workspace *workspace, const Node *node, Err *err)
{
    IdentityState state;
    if (!identity_compare(workspace, node, &state, err))
        return false;
    if (state == IDENTITY_SAME)
        return true;
    err_record(err, ERR_FAILED, (Loc){0},
               "%s is not installed, and its recipe has changed or gone since it was solved",
               node_label(workspace->arena, node));
    return err_hint(err, "solve again with --fresh, or go back to the recipe as it was");
}

static bool make_plans(Job *job, Err *err)
{
    Workspace *workspace = job->workspace;
    BuildSite site = workspace_build_site(workspace, job->options.jobs);
    vec_each (item, &job->tasks) {
        Task *task = *item;
        if (task->state == TASK_PENDING &&
            !plan_make(workspace->arena, &site, task->node,
                       task->is_explicit && job->options.test_roots, &task->plan, err))
            return false;
    }
    return true;
}

/* True if the budget had to shrink. */
static bool fit_jobs_to_memory(Job *job)
{
    const Task *hungriest = NULL;
    vec_each (task, &job->tasks)
        if ((*task)->plan.memory_per_job > (hungriest ? hungriest->plan.memory_per_job : 0))
            hungriest = *task;
    uint64_t memory = hungriest ? host_memory() : 0;
    if (!memory)
        return false;
    long fitting = (long)(memory / hungriest->plan.memory_per_job);
    fitting = fitting < 1 ? 1 : fitting;
    if (fitting >= job->options.jobs)
        return false;
    Arena *arena = job->workspace->arena;
    notice(job->workspace->notices,
           "Using %ld of %ld jobs: %s needs %s for each, and there is %s of memory", fitting,
           job->options.jobs, hungriest->node->name,
           str_from_size(arena, hungriest->plan.memory_per_job), str_from_size(arena, memory));
    job->options.jobs = fitting;
    return true;
}

bool install_plan(Workspace *workspace, const Graph *graph, const InstallOptions *options, Job *out,
                  Err *err)
{
    if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_STORE, err))
        return false;
    *out = (Job){.workspace = workspace, .options = *options};
    if (!out->options.jobs)
        out->options.jobs =
            workspace->config->build_jobs ? workspace->config->build_jobs : host_cpu_count();
    add_tasks(out, graph);
    vec_each (task, &out->tasks)
        if ((*task)->state == TASK_PENDING && !check_unchanged(workspace, (*task)->node, err))
            return false;
    /* Plans mention the number of jobs, so a smaller budget needs new ones. */
    return make_plans(out, err) && (!fit_jobs_to_memory(out) || make_plans(out, err));
}

void install_fetch(Workspace *workspace, Plan *const *plans, size_t count,
                   const InstallObserver *observer)
{
    Arena *arena = workspace->arena;
    VEC(PlanInput *) inputs = {0};
    for (size_t i = 0; i < count; i++)
        vec_each (input, &plans[i]->inputs)
            if (input->source)
                vec_push(arena, &inputs, input);
    Fetched *items = arena_array(arena, inputs.len, sizeof *items);
    for (size_t i = 0; i < inputs.len; i++)
        items[i] = (Fetched){.source = inputs.items[i]->source, .err = err_new(arena)};
    Fetcher fetcher = {workspace->config, workspace->notices, observer->on_fetch,
                       observer->context};
    fetch_all(arena, &fetcher, items, inputs.len);
    for (size_t i = 0; i < inputs.len; i++)
        inputs.items[i]->fetched = items[i];
}

const Err *install_fetch_error(const Plan *plan)
{
    vec_each (input, &plan->inputs)
        if (!input->fetched.path)
            return &input->fetched.err;
    return NULL;
}

static bool prepare_builds(Job *job, const InstallObserver *observer, Err *err)
{
    Workspace *workspace = job->workspace;
    VEC(Plan *) plans = {0};
    bool has_archives = false;
    vec_each (task, &job->tasks) {
        if ((*task)->state != TASK_PENDING)
            continue;
        vec_push(workspace->arena, &plans, &(*task)->plan);
        vec_each (input, &(*task)->plan.inputs)
            has_archives |= input->source && input->source->kind == SOURCE_ARCHIVE;
    }
    if (!plans.len)
        return true;
    if (!store_prepare(workspace->store, err) ||
        !build_check_stage_root(workspace->config->build_stage, err) ||
        (has_archives && !fetch_prepare_staging(err)))
        return false;
    install_fetch(workspace, plans.items, plans.len, observer);
    return true;
}

static bool sum_up(const Job *job, Err *err)
{
    Arena *arena = job->workspace->arena;
    Strs failed = {0}, skipped = {0};
    ErrKind kind = ERR_USAGE;
    vec_each (item, &job->tasks) {
        const Task *task = *item;
        if (task->state == TASK_FAILED || task->state == TASK_SKIPPED)
            vec_push(arena, task->state == TASK_FAILED ? &failed : &skipped, task->node->name);
        if (task->state == TASK_FAILED && task->err.kind != ERR_USAGE)
            kind = ERR_FAILED;
    }
    if (!failed.len)
        return true;
    if (skipped.len)
        notice(job->workspace->notices, "Not built, because %s failed: %s",
               strs_join(arena, failed, ", "), strs_join(arena, skipped, ", "));
    *err = (Err){.arena = err->arena, .kind = kind};
    return false;
}

bool install_run(Job *job, const InstallObserver *observer, Err *err)
{
    return prepare_builds(job, observer, err) && scheduler_run(job, observer, err) &&
           sum_up(job, err);
}

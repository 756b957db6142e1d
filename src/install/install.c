/* An installation goes in rounds. A round plans a task for each missing node and runs them all.
 * Another follows if a task has to be obtained in another way, as after a corrupt cache entry. */
#include "install/install.h"

#include "install/estimate.h"
#include "install/machine.h"
#include "install/scheduler.h"
#include "resolve/bind.h"

/* In order of preference. The last claims every node. */
static const Origin *const ORIGINS[] = {&FROM_MOVE, &FROM_SPLICE, &FROM_CACHE, &FROM_SOURCE};

typedef struct {
    Installation *installation;
    Map tasks;   /* by hash */
    Map earlier; /* the tasks of the last round that need not be tried again */
    Err *err;
} Survey;

static bool choose_origin(const Installation *installation, Task *task, Err *err)
{
    for (size_t i = 0; !task->origin && i < COUNT_OF(ORIGINS); i++)
        if (!ORIGINS[i]->claim(installation, task, err))
            return false;
    return true;
}

static bool check_overwrite(const Installation *installation, Task *task, Err *err)
{
    const Store *store = installation->workspace->store;
    const char *upstream = NULL;
    bool is_root = false;
    vec_each (root, &installation->graph.roots)
        is_root |= str_eq((*root)->hash, task->node->hash);
    if (!installation->options.overwrite || !is_root || task->node->external)
        return true;
    if (!store_has(store, task->node, &task->overwrites, err) ||
        !store_upstream_of(store, task->node, &upstream, err))
        return false;
    return !upstream || err_fail(err, "%s belongs to the upstream %s, so it cannot be overwritten",
                                 node_label(err->arena, task->node), upstream);
}

static bool new_task(const Survey *survey, Node *node, Task **out)
{
    const Installation *installation = survey->installation;
    Arena *arena = installation->workspace->arena;
    Task *task = *out = map_get(&survey->earlier, node->hash);
    if (task) {
        task->needs.len = 0;
        task->is_announced = true;
        task->is_settled = task->state == TASK_FAILED || task->state == TASK_EXTERNAL;
        return true;
    }
    task = *out = arena_make(arena, Task);
    *task = (Task){.node = node, .err = err_new(arena)};
    vec_each (root, &installation->graph.roots)
        task->is_explicit |= !installation->options.only_dependencies &&
                             !installation->options.keeps_marks &&
                             str_eq((*root)->hash, node->hash);
    bool is_installed = false;
    if (!check_overwrite(installation, task, survey->err) ||
        (!node->external && !installation_has(installation, task, &is_installed, survey->err)))
        return false;
    task->state = node->external ? TASK_EXTERNAL : is_installed ? TASK_PRESENT : TASK_PENDING;
    if (task->state == TASK_PENDING)
        return choose_origin(installation, task, survey->err);
    return store_references(installation->workspace->store, node, &task->references, survey->err);
}

static bool add_task(Survey *survey, Node *node, Task **out)
{
    Arena *arena = survey->installation->workspace->arena;
    *out = map_get(&survey->tasks, node->hash);
    if (*out)
        return true;
    if (!new_task(survey, node, out))
        return false;
    Task *task = *out, *needed;
    map_put(arena, &survey->tasks, node->hash, task);
    unsigned types = task->state == TASK_PENDING ? task->origin->needs : DEP_RUNTIME;
    Nodes needs = {0};
    vec_each (edge, &node->edges)
        if (edge->types & types)
            vec_push(arena, &needs, edge->node);
    vec_extend(arena, &needs, &task->references);
    vec_each (each, &needs) {
        if (!add_task(survey, *each, &needed))
            return false;
        vec_push(arena, &task->needs, needed);
    }
    vec_push(arena, &survey->installation->tasks, task);
    return true;
}

static bool add_tasks(Installation *installation, Err *err)
{
    Survey survey = {.installation = installation, .err = err};
    vec_each (task, &installation->tasks)
        if ((*task)->state != TASK_SKIPPED)
            map_put(installation->workspace->arena, &survey.earlier, (*task)->node->hash, *task);
    installation->tasks.len = 0;
    Task *task;
    bool ok = true;
    vec_each (root, &installation->graph.roots) {
        if (!installation->options.only_dependencies)
            ok = ok && add_task(&survey, *root, &task);
        else
            vec_each (edge, &(*root)->edges)
                ok = ok && add_task(&survey, edge->node, &task);
    }
    map_each (entry, &survey.earlier)
        if (!map_get(&survey.tasks, entry->key))
            store_unlock(((Task *)entry->value)->lock);
    return ok;
}

static Tasks pending_from(const Installation *installation, const Origin *origin)
{
    Tasks tasks = {0};
    vec_each (task, &installation->tasks)
        if ((*task)->state == TASK_PENDING && (*task)->origin == origin)
            vec_push(installation->workspace->arena, &tasks, *task);
    return tasks;
}

static bool plan_round(Installation *installation, Err *err)
{
    if (!add_tasks(installation, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(ORIGINS); i++) {
        Tasks tasks = pending_from(installation, ORIGINS[i]);
        if (tasks.len && ORIGINS[i]->plan && !ORIGINS[i]->plan(installation, tasks, err))
            return false;
    }
    return true;
}

bool install_plan(Workspace *workspace, const Graph *graph, const InstallOptions *options,
                  Installation *out, Err *err)
{
    if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_STORE | NEED_CACHES, err) ||
        !bind_externals(workspace, graph, err))
        return false;
    if (options->is_for_environment)
        store_mark_for_environment(workspace->store);
    *out = (Installation){.workspace = workspace, .graph = *graph, .options = *options};
    out->trees =
        arena_copy(workspace->arena, &(WorkingTrees){.workspace = workspace}, sizeof *out->trees);
    if (!out->options.jobs)
        out->options.jobs =
            workspace->config->build_jobs ? workspace->config->build_jobs : host_cpu_count();
    return plan_round(out, err);
}

static bool prepare_round(Installation *installation, const InstallObserver *observer, Err *err)
{
    for (size_t i = 0; i < COUNT_OF(ORIGINS); i++) {
        Tasks tasks = pending_from(installation, ORIGINS[i]);
        if (tasks.len &&
            !((!ORIGINS[i]->prepare || ORIGINS[i]->prepare(installation, tasks, observer, err)) &&
              store_prepare(installation->workspace->store, err)))
            return false;
    }
    estimate_order(installation);
    return true;
}

static bool sum_up(const Installation *installation, Err *err)
{
    Arena *arena = installation->workspace->arena;
    Strs failed = {0}, skipped = {0};
    ErrKind kind = ERR_USAGE;
    vec_each (item, &installation->tasks) {
        const Task *task = *item;
        if (task->state == TASK_FAILED || task->state == TASK_SKIPPED)
            vec_push(arena, task->state == TASK_FAILED ? &failed : &skipped, task->node->name);
        if (task->state == TASK_FAILED && task->err.kind != ERR_USAGE)
            kind = ERR_FAILED;
    }
    if (!failed.len)
        return true;
    if (skipped.len)
        notice(installation->workspace->notices, "Not built, because %s failed: %s",
               strs_join(arena, failed, ", "), strs_join(arena, skipped, ", "));
    *err = (Err){.arena = err->arena, .kind = kind};
    return false;
}

static bool needs_another_round(const Installation *installation)
{
    bool has_failure = false, wants_plan = false;
    vec_each (task, &installation->tasks) {
        has_failure |= (*task)->state == TASK_FAILED;
        wants_plan |= (*task)->state == TASK_SKIPPED && (*task)->needs_new_plan;
    }
    return wants_plan && !(has_failure && installation->options.fail_fast);
}

bool install_run(Installation *installation, const InstallObserver *observer, Err *err)
{
    const Runner *runner = installation->options.runner;
    while (machine_check_tasks(installation, err) && prepare_round(installation, observer, err) &&
           (runner ? runner->run(runner->context, installation, observer, err)
                   : scheduler_run(installation, observer, err))) {
        if (!needs_another_round(installation))
            return sum_up(installation, err);
        if (!plan_round(installation, err))
            break;
    }
    return false;
}

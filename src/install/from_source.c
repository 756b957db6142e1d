/* The origin that builds a node with its recipe. */
#include "base/file.h"
#include "build/stage_edits.h"
#include "build/stage_lock.h"
#include "build/wrappers.h"
#include "install/builder.h"
#include "install/inputs.h"
#include "resolve/drift.h"
#include "spec/working_tree.h"

#include <stdio.h>

static bool claim(const Installation *installation, Task *task, Err *err)
{
    (void)installation;
    (void)err;
    task->origin = &FROM_SOURCE;
    return true;
}

/* A hash names one way to build. A node from an older graph is built only in that way. */
static bool check_unchanged(Workspace *workspace, const Node *node, Err *err)
{
    bool is_same;
    if (!drift_is_absent(workspace, node, &is_same, err))
        return false;
    if (is_same)
        return true;
    err_record(
        err, ERR_FAILED, (Loc){0},
        "%s is not installed, and its recipe has changed or been removed since it was concretized",
        node_label(workspace->arena, node));
    return err_hint(err, "concretize again with --fresh, or restore the recipe");
}

static bool runs_checks(const Installation *installation, const Task *task)
{
    return task->is_explicit && installation->options.test_roots;
}

static bool make_plans(Installation *installation, Tasks tasks, Err *err)
{
    Workspace *workspace = installation->workspace;
    BuildSite site = workspace_build_site(workspace, installation->options.jobs);
    vec_each (item, &tasks) {
        Task *task = *item;
        if (!plan_make(workspace->arena, &site, task->node, runs_checks(installation, task),
                       &task->plan, err))
            return false;
    }
    return true;
}

/* Returns true if the number of jobs had to shrink. */
static bool fit_jobs_to_memory(Installation *installation, Tasks tasks)
{
    InstallOptions *options = &installation->options;
    const Task *hungriest = NULL;
    vec_each (task, &tasks)
        if ((*task)->plan.memory_per_job > (hungriest ? hungriest->plan.memory_per_job : 0))
            hungriest = *task;
    uint64_t memory = hungriest && !options->runner ? host_memory() : 0;
    if (!memory)
        return false;
    long fitting = (long)(memory / hungriest->plan.memory_per_job);
    fitting = fitting < 1 ? 1 : fitting;
    if (fitting >= options->jobs)
        return false;
    Arena *arena = installation->workspace->arena;
    notice(installation->workspace->notices,
           "Using %ld of %ld jobs: %s needs %s for each, and there is %s of memory", fitting,
           options->jobs, hungriest->node->name,
           str_from_size(arena, hungriest->plan.memory_per_job), str_from_size(arena, memory));
    options->jobs = fitting;
    return true;
}

static bool read_working_trees(const Installation *installation, Task *task, Err *err)
{
    if (!working_trees_state(installation->trees, task->node, &task->trees, err))
        return false;
    if (!installation->options.runner || tree_state_is_empty(task->trees))
        return true;
    (void)err_usage(err, "%s needs a working tree, so it is built only on this machine",
                    task->node->name);
    return err_hint(err, "install it without --slurm");
}

static bool plan_builds(Installation *installation, Tasks tasks, Err *err)
{
    vec_each (task, &tasks)
        if (!check_unchanged(installation->workspace, (*task)->node, err) ||
            !read_working_trees(installation, *task, err))
            return false;
    /* Plans mention the number of jobs, so a smaller number needs new ones. */
    return make_plans(installation, tasks, err) &&
           (!fit_jobs_to_memory(installation, tasks) || make_plans(installation, tasks, err));
}

typedef struct {
    Workspace *workspace;
    VEC(Plan *) plans;
} Builds;

/* Does once what the forked workers would otherwise each do. */
static bool prepare_workers(void *context, Err *err)
{
    const Builds *builds = context;
    Arena *arena = builds->workspace->arena;
    bool has_archives = false;
    vec_each (plan, &builds->plans)
        vec_each (input, &(*plan)->inputs)
            has_archives |= input->source && input->source->kind == SOURCE_ARCHIVE;
    if (has_archives)
        fetch_expect_staging();
    Map *listings = arena_make(arena, Map);
    /* The store comes first, since a bad HPCPKG_HOME spoils both paths and its error says so. */
    bool ok = store_prepare(builds->workspace->store, err) &&
              build_check_stage_root(builds->workspace->config->build_stage, err);
    vec_each (plan, &builds->plans)
        ok = ok && wrappers_list_system(arena, *plan, listings, err);
    Err second = err_new(arena);
    return (!has_archives || fetch_prepare_staging(ok ? err : &second)) && ok;
}

static bool prepare(Installation *installation, Tasks tasks, const InstallObserver *observer,
                    Err *err)
{
    Workspace *workspace = installation->workspace;
    Builds builds = {.workspace = workspace};
    vec_each (task, &tasks)
        vec_push(workspace->arena, &builds.plans, &(*task)->plan);
    if (!config_check_sources(workspace->config, err) ||
        !sandbox_prepare_during(workspace->arena, workspace->config, workspace->notices,
                                prepare_workers, &builds, err))
        return false;
    inputs_fetch(workspace, builds.plans.items, builds.plans.len, observer);
    vec_each (task, &tasks)
        (*task)->obstacle = inputs_error(&(*task)->plan);
    return true;
}

/* Under a temporary name, what cannot be removed now goes with a later build. */
static bool remove_stage(Arena *arena, const char *stage, Err *err)
{
    const char *aside = file_temp_name(arena, file_sweep_temps_beside(stage));
    return file_remove(rename(stage, aside) == 0 ? aside : stage, err);
}

/* The stage goes before the package counts as installed, since no second attempt would then remove
 * a stage that a kill had left. */
static void leave_stage(const Installation *installation, const Task *task, const Notices *notices)
{
    Arena *arena = installation->workspace->arena;
    Err err = err_new(arena);
    sandbox_settle();
    if (installation->options.keep_stage) {
        stage_edits_watch(arena, task->plan.stage);
        notice(notices, "Kept the stage %s", task->plan.stage);
    } else if (!remove_stage(arena, task->plan.stage, &err)) {
        warning(notices, "%s", err.message);
    }
}

/* A working tree is built in a draft from the start, since a draft's paths have to stay the same
 * for its objects to be of use next time. */
static bool needs_draft(const Task *task)
{
    return task->overwrites || task->is_stale || node_working_tree(task->node);
}

static bool build_in_place(Workspace *workspace, const Task *task, const BuilderOptions *options,
                           Err *err)
{
    if (!builder_run(workspace, &task->plan, options, err))
        return false;
    options->run.on_phase(options->run.context, BUILD_SYNC);
    if (store_sync(workspace->store, task->node, err))
        return true;
    stage_edits_watch(workspace->arena, task->plan.stage);
    return false;
}

static bool run(const Installation *installation, const Task *task, const RunOptions *options,
                Err *err)
{
    Workspace *workspace = installation->workspace;
    BuilderOptions builder = {.run = *options,
                              .trees = task->trees,
                              .jobs = installation->options.jobs,
                              .is_explicit = task->is_explicit,
                              .with_checks = runs_checks(installation, task),
                              .from_scratch = task->overwrites};
    stage_hold(workspace->arena, &workspace->layout, task->plan.stage);
    if (needs_draft(task) ? !builder_replace(workspace, &task->plan, &builder, err)
                          : !build_in_place(workspace, task, &builder, err))
        return false;
    if (!node_working_tree(task->node))
        leave_stage(installation, task, options->notices);
    return needs_draft(task) || store_record(workspace->store, task->node, err);
}

/* Spack's packages are asked for their variables before the first step, and must be installed. */
static const char *early_stage(const Task *task)
{
    return task->plan.spack.graph || needs_draft(task) || *task->trees.below ? NULL
                                                                             : task->plan.stage;
}

/* This only has to rank builds that were never timed. Compiling device code outweighs all else, and
 * is repeated for each architecture; the rest goes roughly with the size of the source. */
static double guess_seconds(const Task *task)
{
    enum {
        LEAST = 10,
        PER_ARCHITECTURE = 600,
        SOURCE_BYTES_PER_SECOND = 100 << 10,
        MOST_FOR_SOURCE = 500
    };
    const Plan *plan = &task->plan;
    long seconds = 0;
    vec_each (input, &plan->inputs) {
        struct stat info;
        if (input->role == INPUT_SOURCE && input->fetched.path &&
            stat(input->fetched.path, &info) == 0)
            seconds += info.st_size / SOURCE_BYTES_PER_SECOND;
    }
    seconds = LEAST + (seconds < MOST_FOR_SOURCE ? seconds : MOST_FOR_SOURCE);
    vec_each (check, &plan->device.checks)
        if (!plan->device.may_lack_code)
            seconds += PER_ARCHITECTURE * (long)(check->wanted.len ? check->wanted.len : 1);
    /* Recipes state their memory only where the compiler has hard work. */
    return (double)(plan->memory_per_job ? 2 * seconds : seconds);
}

static const char *announce(Arena *arena, const Task *task)
{
    return str_fmt(arena, "Building %s; its log is %s", node_label(arena, task->node),
                   task->plan.log);
}

static const char *describe(Arena *arena, const Task *task)
{
    return plan_text(arena, &task->plan);
}

static void write_json(JsonWriter *json, const Task *task)
{
    plan_write_json(json, &task->plan);
}

const Origin FROM_SOURCE = {
    .action = "build",
    .needs = DEP_ANY,
    .claim = claim,
    .plan = plan_builds,
    .prepare = prepare,
    .run = run,
    .early_stage = early_stage,
    .guess_seconds = guess_seconds,
    .announce = announce,
    .describe = describe,
    .write_json = write_json,
};

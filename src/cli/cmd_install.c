#include "base/path.h"
#include "base/process.h"
#include "cli/installing.h"
#include "cli/output.h"
#include "cli/solve.h"
#include "install/slurm/job.h"
#include "install/slurm/slurm.h"
#include "spec/graph_json.h"

static const char *action_of(const Task *task)
{
    return task->state == TASK_EXTERNAL  ? "external"
           : task->state == TASK_PRESENT ? "installed"
                                         : task->origin->action;
}

/* None, unless the task is to be a Slurm job. */
static Strs sbatch_options(const Installation *installation, const Task *task)
{
    const Slurm *slurm = installation->options.runner && task->origin == &FROM_SOURCE
                             ? installation->options.runner->context
                             : NULL;
    return slurm ? slurm_options_for(&slurm->options, task->node) : (Strs){0};
}

typedef VEC(Installation) Installations;

static void write_tasks_json(JsonWriter *json, const Installation *installation, Map *seen)
{
    vec_each (item, &installation->tasks) {
        const Task *task = *item;
        if (map_find(seen, task->node->hash))
            continue;
        map_put(json->buf.arena, seen, task->node->hash, NULL);
        json_begin_map(json, NULL);
        node_write_json(json, task->node);
        json_string(json, "action", action_of(task));
        json_string(json, "prefix", store_prefix(installation->workspace->store, task->node));
        Strs sbatch = sbatch_options(installation, task);
        if (sbatch.len)
            json_strings(json, "sbatch", sbatch);
        if (task->origin)
            task->origin->write_json(json, task);
        json_end_map(json);
    }
}

static void print_plan_json(Arena *arena, Installations plans)
{
    JsonWriter json = {.buf = {.arena = arena}, .pretty = true};
    Map seen = {0};
    json_begin_map(&json, NULL);
    json_long(&json, "jobs", plans.len ? plans.items[0].options.jobs : 0);
    json_begin_list(&json, "nodes");
    vec_each (plan, &plans)
        write_tasks_json(&json, plan, &seen);
    json_end_list(&json);
    json_end_map(&json);
    fputs(json_text(&json).ptr, stdout);
}

static void print_plan(const Installation *installation)
{
    Arena *arena = installation->workspace->arena;
    const char *alias = NULL;
    vec_each (item, &installation->tasks) {
        const Task *task = *item;
        printf("%s %s\n", output_styled(arena, stdout, STYLE_BOLD, action_of(task)),
               node_format(arena, task->node));
        printf("  prefix: %s\n", store_prefix(installation->workspace->store, task->node));
        Strs sbatch = sbatch_options(installation, task);
        if (sbatch.len)
            printf("  sbatch: %s\n", command_text(arena, sbatch));
        if (task->origin == &FROM_SOURCE)
            alias = path_dir(arena, task->plan.prefix);
        const char *lines = task->origin ? task->origin->describe(arena, task) : "";
        fputs(alias ? str_replace(arena, lines, alias, "$STORE") : lines, stdout);
    }
    if (alias)
        printf("jobs: %ld\n$STORE is the store's long alias, %s\n", installation->options.jobs,
               alias);
}

static bool dry_run(const Cli *cli, InstallParts parts, Err *err)
{
    Installations plans = {0};
    vec_each (part, &parts) {
        Installation plan;
        if (!installing_plan(cli, part, &plan, err))
            return false;
        vec_push(cli->arena, &plans, plan);
    }
    if (cli_flag(cli, "json"))
        print_plan_json(cli->arena, plans);
    else
        vec_each (plan, &plans)
            print_plan(plan);
    return true;
}

static bool has_same_roots(const Graph *a, const Graph *b)
{
    bool is_same = a->roots.len == b->roots.len;
    for (size_t i = 0; is_same && i < a->roots.len; i++)
        is_same = str_eq(a->roots.items[i]->hash, b->roots.items[i]->hash);
    return is_same;
}

/* A cached build from another system cannot be built here if it proves unusable. The caches no
 * longer offer it then, so solving again finds what can take its place. */
static bool install_operands(const Cli *cli, InstallPart *whole, Err *err)
{
    while (!installing_run_part(cli, whole, err)) {
        Graph other;
        Err ignored = err_new(cli->arena);
        if (err->cause != CAUSE_FOREIGN_BUILD || !solve_operands(cli, &other, &ignored) ||
            has_same_roots(&other, &whole->graph))
            return false;
        notice(cli->notices, "Concretized again, without the cached build that is unusable here");
        whole->graph = other;
        *err = err_new(err->arena);
    }
    return true;
}

static bool run(Cli *cli, Err *err)
{
    InstallPart whole = {.workspace = cli->workspace};
    InstallParts parts = {.items = &whole, .len = 1};
    if (cli_flag(cli, "slurm-job"))
        return slurm_job_run(cli->workspace, cli_value(cli, "slurm-job"), err);
    bool is_environment = cli->env || cli_flag(cli, "add");
    /* A faulty option is reported before the lockfile is written. */
    if (!installing_check_options(cli, err) ||
        !(is_environment ? environment_roots_to_install(cli, &parts, err)
                         : solve_operands(cli, &whole.graph, err)))
        return false;
    if (cli_flag(cli, "dry-run"))
        return dry_run(cli, parts, err);
    if (!is_environment)
        return install_operands(cli, &whole, err);
    return installing_run(cli, parts, err) && (!cli->env || env_publish(cli->env, err));
}

const CliCommand install_command = {
    .name = "install",
    .operands = "SPEC...",
    .summary = "Build and install packages, with their dependencies",
    .description = "In an environment, the default is all of its specs, and the lockfile and the "
                   "view are updated.",
    .options =
        (const Option[]){
            INSTALLING_OPTIONS,
            {"dry-run", 0, NULL, "Print the exact plan, and do nothing"},
            {"json", 0, NULL, "Print that plan as JSON"},
            {"test", 0, NULL, "Run the checks of the requested packages"},
            {"only", 0, "dependencies", "Install only the dependencies of the requested packages"},
            {"overwrite", 0, NULL,
             "Install the requested packages again; a failure keeps the old install"},
            {"add", 0, NULL, "First add the specs to the environment"},
            {"without", 0, "OUTPUT", "With --cache-only: leave out an output, such as dev"},
            {"slurm-job", 0, "PATH", "Internal: what each Slurm job runs"},
            {"yes-to-all", 'y', NULL, "Accepted for Spack's scripts; install asks nothing"},
            {0},
        },
    .examples =
        (const char *const[]){
            "hpcpkg install nccl cuda_arch=90",
            "hpcpkg install refcoll +rocm amdgpu_target=gfx90a:xnack+",
            "hpcpkg install --dry-run numactl@2.0.16 %gcc@12",
            "hpcpkg install --slurm -j 32 --sbatch=--partition=build nccl cuda_arch=90",
            NULL,
        },
    .takes_specs = true,
    .solves = true,
    .run = run,
};

#include "cli/build_options.h"

#include "cli/commands.h"
#include "cli/solve.h"
#include "env/group.h"

bool build_options_root(Cli *cli, Node **out, Err *err)
{
    Specs specs;
    ResolveOptions options;
    Graph graph;
    if (!cli_specs(cli, 1, &specs, err))
        return false;
    if (specs.len > 1) {
        err_record(err, ERR_USAGE, (Loc){0}, "%s takes one spec, not %zu", cli->command->name,
                   specs.len);
        return err_hint(err, "usage: %s", command_usage(cli->arena, cli->command));
    }
    if (!solve_options(cli, &options, err) || !solve_or_find_locked(cli, &options, &graph, err))
        return false;
    *out = graph.roots.items[0];
    /* The rest of the command works with the config of the node's group. */
    cli->workspace = group_workspace_of(cli->env, *out, cli->workspace);
    return workspace_need(cli->workspace, NEED_REPOS | NEED_STORE | NEED_CACHES, err);
}

bool build_options_jobs(const Cli *cli, long *out, Err *err)
{
    const char *jobs = cli_value(cli, "jobs");
    return !jobs || (str_to_long(jobs, out) && *out >= 1) ||
           err_usage(err, "--jobs takes a positive number, not '%s'", jobs);
}

static bool has_checks(const Plan *plan)
{
    vec_each (step, &plan->steps)
        if (step->phase == PHASE_CHECK)
            return true;
    return false;
}

void build_options_warn_unchecked(const Cli *cli, const Installation *installation)
{
    vec_each (item, &installation->tasks) {
        const Task *task = *item;
        if (!installation->options.test_roots || !task->is_explicit || has_checks(&task->plan))
            continue;
        warning(cli->notices, "%s is not checked: %s", node_label(cli->arena, task->node),
                task->origin == &FROM_SOURCE ? "its recipe has no 'check' under 'steps'"
                : task->state == TASK_PRESENT
                    ? "checks run only during a build, so uninstall it first"
                    : "it is not built here");
    }
}

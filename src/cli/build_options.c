#include "cli/build_options.h"

#include "cli/solve.h"

bool build_options_root(Cli *cli, Node **out, Err *err)
{
    Specs specs;
    ResolveOptions options;
    Graph graph;
    if (!cli_specs(cli, 1, &specs, err))
        return false;
    if (specs.len > 1)
        return err_usage(err, "%s takes one spec, not %zu", cli->command->name, specs.len);
    if (!solve_options(cli, &options, err) || !solve_or_find_locked(cli, &options, &graph, err))
        return false;
    *out = graph.roots.items[0];
    return true;
}

bool build_options_jobs(const Cli *cli, long *out, Err *err)
{
    const char *jobs = cli_value(cli, "jobs");
    return !jobs || (str_to_long(jobs, out) && *out >= 1) ||
           err_usage(err, "--jobs takes a number from 1 up, not '%s'", jobs);
}

#include "cli/solve.h"

#include "env/env.h"

const Option SOLVE_OPTIONS[] = {
    {"fresh", 'U', NULL, "Do not prefer what is installed or cached"},
    {"reuse", 0, NULL, "Prefer what is installed or cached (the default)"},
    {"deprecated", 0, NULL, "Allow deprecated versions"},
    {0},
};

bool solve_options(const Cli *cli, ResolveOptions *out, Err *err)
{
    bool fresh = cli_flag(cli, "fresh"), reuse = cli_flag(cli, "reuse");
    if (fresh && reuse)
        return err_usage(err, "--fresh and --reuse contradict each other");
    *out = (ResolveOptions){
        .reuse = fresh   ? REUSE_NEVER
                 : reuse ? REUSE_ALWAYS
                         : REUSE_AS_CONFIGURED,
        .allow_deprecated = cli_flag(cli, "deprecated"),
        .test_roots = cli_flag(cli, "test"),
    };
    return true;
}

bool solve_operands(const Cli *cli, Graph *out, Err *err)
{
    Specs requests;
    ResolveOptions options;
    if (!solve_options(cli, &options, err))
        return false;
    if (!cli->env || cli->operands.len)
        return cli_specs(cli, 1, &requests, err) &&
               resolve_each(cli->workspace, requests, &options, out, err);
    Lockfile lockfile;
    if (!env_solve(cli->env, &(EnvSolveOptions){.resolve = options}, &lockfile, err))
        return false;
    *out = lockfile_graph(cli->arena, &lockfile);
    return workspace_need(cli->workspace, NEED_REPOS | NEED_STORE | NEED_CACHES, err);
}

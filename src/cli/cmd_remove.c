#include "cli/environment.h"
#include "env/edit.h"

static bool run(Cli *cli, Err *err)
{
    Specs specs;
    return environment_require(cli, err) && cli_specs(cli, 1, &specs, err) &&
           env_remove(cli->env, specs, err) && env_prune(cli->env, specs, err);
}

const CliCommand remove_command = {
    .name = "remove",
    .operands = "SPEC...",
    .summary = "Remove specs from an environment",
    .description = "They are removed from its manifest, lockfile and view, but stay installed.",
    .examples = (const char *const[]){"hpcpkg -e . remove nccl", NULL},
    .takes_specs = true,
    .run = run,
};

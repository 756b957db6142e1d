#include "cli/environment.h"
#include "env/edit.h"

static bool run(Cli *cli, Err *err)
{
    Specs specs;
    return environment_require(cli, err) && cli_specs(cli, 1, &specs, err) &&
           env_add(cli->env, specs, err);
}

const CliCommand add_command = {
    .name = "add",
    .operands = "SPEC...",
    .summary = "Add specs to an environment's manifest",
    .examples = (const char *const[]){"hpcpkg -e . add nccl cuda_arch=90", NULL},
    .takes_specs = true,
    .run = run,
};

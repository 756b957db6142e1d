#include "author/develop.h"
#include "cli/environment.h"

static bool run(Cli *cli, Err *err)
{
    bool all = cli_flag(cli, "all");
    return environment_require(cli, err) &&
           cli_expect_operands(cli, all ? 0 : 1, all ? 0 : SIZE_MAX, err) &&
           develop_undeclare(cli->workspace, cli->operands, err);
}

const CliCommand undevelop_command = {
    .name = "undevelop",
    .operands = "PACKAGE...",
    .summary = "Stop building an environment's packages from working trees",
    .description = "Removes them from the manifest's 'develop'. The trees are kept.",
    .options = (const Option[]){{"all", 'a', NULL, "Remove every entry"}, {0}},
    .examples = (const char *const[]){"hpcpkg -e . undevelop nccl", NULL},
    .run = run,
};

#include "author/repos.h"
#include "cli/cli.h"
#include "cli/scope.h"
#include "workspace/repo_copy.h"

#include <stdio.h>

static bool run_add(Cli *cli, Err *err)
{
    return cli_expect_operands(cli, 1, 1, err) &&
           repos_add(cli->workspace, cli->operands.items[0], err);
}

static bool run_remove(Cli *cli, Err *err)
{
    return cli_expect_operands(cli, 1, 1, err) &&
           repos_remove(cli->workspace, cli->operands.items[0], err);
}

static bool run_update(Cli *cli, Err *err)
{
    return cli_expect_operands(cli, 0, 0, err) && repos_update(cli->workspace, err);
}

static bool run_list(Cli *cli, Err *err)
{
    if (!cli_expect_operands(cli, 0, 0, err) || !workspace_need(cli->workspace, NEED_CONFIG, err))
        return false;
    Strs dirs = repos_in_force(cli->workspace);
    vec_each (dir, &dirs) {
        const char *origin = repo_copy_origin(cli->arena, *dir);
        printf("%s%s%s\n", *dir, origin ? "  from " : "", origin ? origin : "");
    }
    return true;
}

static const CliCommand add_command = {
    .name = "add",
    .operands = "DIRECTORY|URL",
    .summary = "Add a directory or a git repository of recipes, or of Spack's packages",
    .description =
        "The default branch of a git repository is copied. Add it again to update the copy.",
    .examples =
        (const char *const[]){"hpcpkg repo add ~/recipes",
                              "hpcpkg repo add https://example.org/site/recipes.git",
                              "hpcpkg repo add https://github.com/spack/spack-packages.git", NULL},
    .options = (const Option[]){SCOPE_OPTION, {0}},
    .run = run_add,
};

static const CliCommand remove_command = {
    .name = "remove",
    .operands = "DIRECTORY|URL",
    .summary = "Stop using a repository; your own directory is not deleted",
    .options = (const Option[]){SCOPE_OPTION, {0}},
    .run = run_remove,
};

static const CliCommand update_command = {
    .name = "update",
    .summary = "Bring the copies of git repositories up to date",
    .run = run_update,
};

static const CliCommand list_command = {
    .name = "list",
    .summary = "List the repositories in use",
    .run = run_list,
};

const CliCommand repo_command = {
    .name = "repo",
    .summary = "Manage the repositories of recipes",
    .subcommands = (const CliCommand *const[]){&add_command, &remove_command, &update_command,
                                               &list_command, NULL},
};

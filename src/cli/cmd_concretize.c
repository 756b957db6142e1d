#include "cli/difference_print.h"
#include "cli/environment.h"
#include "cli/graph_print.h"
#include "cli/solve.h"

static bool run(Cli *cli, Err *err)
{
    Lockfile before, after;
    EnvSolveOptions options = {
        .force = cli_flag(cli, "force"), .save = true, .ends_rollback = true, .before = &before};
    if (!environment_require(cli, err) || !cli_expect_operands(cli, 0, 0, err) ||
        !solve_options(cli, &options.resolve, err) || !env_solve(cli->env, &options, &after, err) ||
        !workspace_need(cli->workspace, NEED_STORE, err))
        return false;
    Lockfile changed = lockfile_changed(cli->arena, &before, &after);
    Graph graph = lockfile_graph(cli->arena, &changed);
    if (!cli_flag(cli, "quiet") &&
        !graph_print_tree(cli->workspace, &graph, &(TreeOptions){.hash_length = SHORT_HASH_LENGTH},
                          err))
        return false;
    if (!cli_flag(cli, "quiet") && before.roots.len) {
        LockDifference difference = difference_between(cli->arena, &before, &after);
        difference_print(cli->arena, &difference);
    }
    notice(cli->notices, lockfile_equal(&before, &after) ? "%s is up to date" : "Wrote %s",
           cli->env->lock_path);
    return true;
}

const CliCommand concretize_command = {
    .name = "concretize",
    .summary = "Concretize an environment's specs, and write its lockfile",
    .description = "Specs that are already locked are kept. It shows those that change, and how "
                   "the lockfile differs from the old one.",
    .options =
        (const Option[]){
            {"force", 'f', NULL, "Concretize the locked specs again too"},
            {"quiet", 'q', NULL, "Do not show the result"},
            {"test", 0, NULL, "Include the test dependencies of the specs"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg -e . concretize",
                                      "hpcpkg -e . concretize --force --fresh", NULL},
    .solves = true,
    .run = run,
};

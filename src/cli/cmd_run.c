#include "cli/environment.h"
#include "cli/operands.h"
#include "env/runtime.h"
#include "modules/variables.h"
#include "store/usage.h"

#include <stdio.h>
#include <unistd.h>

static bool find_changes(Cli *cli, Changes *out, Err *err)
{
    Installs installs;
    if (cli->env && !cli->operands.len)
        return env_check_installed(cli->env, err) && env_changes(cli->env, out, err);
    return operands_to_load(cli, &installs, err) &&
           runtime_changes(cli->workspace, usage_nodes(cli->arena, installs), NULL, out, err);
}

/* Replaces this process with the command, so that the caller sees its signals and exit status. */
static bool run(Cli *cli, Err *err)
{
    Strs argv = cli->after_dashes;
    if (!argv.len) {
        err_record(err, ERR_USAGE, (Loc){0}, "the command to run is missing");
        return err_hint(err, "put it after '--': hpcpkg run SPEC -- COMMAND");
    }
    Changes changes;
    if (!find_changes(cli, &changes, err))
        return false;
    Variables variables = {.arena = cli->arena};
    variables_apply(&variables, "run", changes);
    map_each (variable, &variables.changed)
        if (variable->value ? setenv(variable->key, variable->value, 1) : unsetenv(variable->key))
            return err_system(err, "cannot set %s", variable->key);
    vec_push(cli->arena, &argv, NULL);
    workspace_close(cli->workspace);
    fflush(NULL);
    execvp(argv.items[0], (char *const *)argv.items);
    return err_system(err, "cannot run %s", argv.items[0]);
}

const CliCommand run_command = {
    .name = "run",
    .operands = "SPEC... -- COMMAND...",
    .summary = "Run a command with installed packages loaded",
    .description =
        "In an environment, the default is its view. It exits with the command's status.",
    .options = (const Option[]){BEST_OPTION, {0}},
    .examples = (const char *const[]){"hpcpkg run refcoll -- refcoll-test",
                                      "hpcpkg -e . run -- cmake -B build", NULL},
    .takes_specs = true,
    .run = run,
};

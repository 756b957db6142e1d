#include "base/process.h"
#include "cli/operands.h"
#include "cli/shell_output.h"
#include "env/runtime.h"

#include <stdio.h>

static bool load(Cli *cli, Node *node, Variables *variables, Err *err)
{
    Arena *arena = cli->arena;
    const char *owner = str_slice(arena, node->hash, SHORT_HASH_LENGTH);
    Changes changes;
    if (!runtime_changes(cli->workspace, graph_of(arena, node).roots, NULL, &changes, err))
        return false;
    vec_push(arena, &changes,
             (Change){CHANGE_PREPEND, LOADED_VARIABLE,
                      .value = str_fmt(arena, "%s/%s", node->name, owner)});
    variables_undo(variables, owner);
    variables_apply(variables, owner, changes);
    return true;
}

static bool run(Cli *cli, Err *err)
{
    if (cli_flag(cli, "list")) {
        const char *text = env_get(LOADED_VARIABLE);
        Strs loaded = str_split(cli->arena, text ? text : "", ':');
        if (!cli_expect_operands(cli, 0, 0, err))
            return false;
        for (size_t i = loaded.len; i-- > 0;)
            puts(loaded.items[i]);
        return true;
    }
    Installs installs;
    Variables variables = {.arena = cli->arena};
    if (!operands_to_load(cli, &installs, err))
        return false;
    vec_each (install, &installs)
        if (!load(cli, install->node, &variables, err))
            return false;
    return shell_output(cli, &variables, err);
}

const CliCommand load_command = {
    .name = "load",
    .operands = "SPEC...",
    .summary = "Make installed packages usable in this shell",
    .description = "It puts them and their link and run dependencies on PATH, PKG_CONFIG_PATH, "
                   "CMAKE_PREFIX_PATH and MANPATH. It needs the shell function from 'shell-init', "
                   "or else --sh or --fish.",
    .options =
        (const Option[]){
            SHELL_OPTIONS,
            BEST_OPTION,
            {"list", 0, NULL, "List what is loaded"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg load nccl cuda_arch=90", "hpcpkg load --best nccl",
                                      "eval \"$(hpcpkg load --sh refcoll)\"", NULL},
    .takes_specs = true,
    .run = run,
};

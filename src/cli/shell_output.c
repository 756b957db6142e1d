#include "cli/shell_output.h"

#include "base/file.h"
#include "base/process.h"
#include "modules/shell.h"

#include <stdio.h>

static bool fail_without_function(Err *err)
{
    const char *login = env_get("SHELL");
    Shell shell;
    bool is_fish = login && shell_from_name(login, &shell) && shell == SHELL_FISH;
    err_record(err, ERR_FAILED, (Loc){0},
               "this changes your shell, so it needs hpcpkg's shell function");
    return err_hint(err,
                    "run this, and put it in your shell's start-up file: %s\n"
                    "or add --sh or --fish to get the commands; 'hpcpkg run' needs neither",
                    is_fish ? "hpcpkg shell-init fish | source"
                            : "eval \"$(hpcpkg shell-init sh)\"");
}

bool shell_output(const Cli *cli, Variables *variables, Err *err)
{
    if (cli_flag(cli, "sh") && cli_flag(cli, "fish"))
        return err_usage(err, "choose one of --sh and --fish");
    bool prints = cli_flag(cli, "sh") || cli_flag(cli, "fish");
    const char *name = cli_flag(cli, "sh") ? "sh" : prints ? "fish" : env_get(SHELL_VARIABLE);
    Shell shell;
    if (!name || !shell_from_name(name, &shell))
        return fail_without_function(err);
    const char *script = shell_script(cli->arena, shell, variables_finish(variables));
    if (prints)
        fputs(script, stdout);
    return prints || fd_write_all(SHELL_FD, script, strlen(script)) || fail_without_function(err);
}

#include "base/release.h"
#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/output.h"
#include "cli/scope.h"
#include "publish/autopush.h"

static bool update_modules(Cli *cli, Err *err)
{
    return store_touched(cli->workspace->store)->entries.len == cli->touches_followed ||
           environment_update_modules(cli, err);
}

/* A Slurm job leaves this to the process that has submitted it, since its node may be offline. */
static bool push_new_builds(Cli *cli, Err *err)
{
    return cli_flag(cli, "slurm-job") || autopush(cli->workspace, err);
}

/* Module trees and mirrors follow whatever a command has done to the store, even if it then failed.
 */
static bool run_and_follow_up(Cli *cli, Err *err)
{
    static bool (*const follow_ups[])(Cli * cli, Err * err) = {update_modules, push_new_builds};
    bool ok = cli->command->run(cli, err);
    for (size_t i = 0; cli->workspace->store && i < COUNT_OF(follow_ups); i++) {
        Err problem = err_new(cli->arena);
        if (follow_ups[i](cli, &problem))
            continue;
        if (ok)
            *err = problem;
        else
            output_error(&problem);
        ok = false;
    }
    return ok;
}

static bool dispatch(Cli *cli, Strs words, Err *err)
{
    if (!cli_parse(cli, words, err))
        return false;
    if (cli_flag(cli, "version")) {
        puts("hpcpkg " HPCPKG_VERSION);
        return true;
    }
    if (cli_flag(cli, "help")) {
        command_print_help(cli->arena, cli->command);
        return true;
    }
    if (!cli->command->run) {
        const char *path = command_path(cli->arena, cli->command);
        err_record(err, ERR_USAGE, (Loc){0}, "%s needs a command", path);
        return err_hint(err, "'%s --help' lists them", path);
    }
    Workspace *workspace = cli->workspace;
    workspace->repo_dirs = cli_values(cli, "repo");
    workspace->config_files = cli_values(cli, "config");
    workspace->offline = cli_flag(cli, "offline");
    return layout_find(cli->arena, &workspace->layout, err) && environment_select(cli, err) &&
           scope_select(cli, err) && run_and_follow_up(cli, err);
}

int main(int argc, char **argv)
{
    output_start();
    Arena *arena = arena_new();
    Err err = err_new(arena);
    Notices notices = {.emit = output_notice};
    Workspace workspace = {.arena = arena, .notices = &notices};
    Cli cli = {.arena = arena, .workspace = &workspace, .notices = &notices};

    Strs words = {.items = (const char **)argv + 1, .len = argc > 1 ? (size_t)argc - 1 : 0};
    bool ok = dispatch(&cli, words, &err);
    if (!output_finish() && ok)
        ok = err_system(&err, "cannot write the output");
    /* A command that has shown its errors already leaves no message. */
    if (!ok && err.message)
        output_error(&err);
    workspace_close(&workspace);
    arena_free(arena);
    return ok ? 0 : err.kind == ERR_USAGE ? 2 : err.kind == ERR_NO_SOLUTION ? 3 : 1;
}

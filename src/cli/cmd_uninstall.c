#include "base/file.h"
#include "base/path.h"
#include "cli/operands.h"
#include "cli/removal.h"
#include "store/holds.h"
#include "store/usage.h"

/* The installs of this store, other than `installs`, that cannot run without one of them. */
static bool find_dependents(Cli *cli, Installs installs, Installs *out, Err *err)
{
    Installs all;
    Usage usage;
    if (!store_list(cli->workspace->store, NULL, &all, err) ||
        !usage_read(cli->arena, cli->workspace->store, all, &usage, err))
        return false;
    Installs found = usage_dependents(&usage, usage_nodes(cli->arena, installs), DEP_RUNTIME, true);
    *out = (Installs){0};
    vec_each (install, &found)
        if (!install->upstream)
            vec_push(cli->arena, out, *install);
    return true;
}

static bool check_unneeded(Cli *cli, Installs installs, Err *err)
{
    Installs dependents = {0};
    if (!cli_flag(cli, "force") && !find_dependents(cli, installs, &dependents, err))
        return false;
    if (!dependents.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "other installed packages need %s",
               installs.len == 1 ? node_label(cli->arena, installs.items[0].node)
                                 : "some of these");
    err->detail = query_describe(cli->arena, dependents);
    return err_hint(err, "add --dependents to uninstall them too, or --force to leave them broken");
}

static bool check_unheld(Cli *cli, Installs installs, Err *err)
{
    Holds held;
    if (!holds_read(cli->workspace->store, &held, err))
        return false;
    vec_each (install, &installs) {
        const char *manifest = map_get(&held.used, install->node->hash);
        if (!manifest)
            continue;
        const char *dir = str_shell_quote(cli->arena, path_dir(cli->arena, manifest));
        const char *label = node_label(cli->arena, install->node);
        if (!cli_flag(cli, "force") && file_is_absent(manifest)) {
            err_record(err, ERR_FAILED, (Loc){0}, "an environment that was moved from %s uses %s",
                       dir, label);
            return err_hint(err, "remove the spec from it at its new place, or add --force");
        }
        if (!cli_flag(cli, "force")) {
            err_record(err, ERR_FAILED, (Loc){0}, "the environment %s uses %s", dir, label);
            return err_hint(err, "first run 'hpcpkg -e %s remove SPEC'%s, or add --force", dir,
                            cli->env ? " and then repeat this command with -E" : "");
        }
        warning(cli->notices,
                "the environment %s will be missing %s; 'hpcpkg -e %s install' restores it", dir,
                label, dir);
    }
    return true;
}

static bool check_unused(Cli *cli, Installs busy, Err *err)
{
    if (!busy.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%s is in use by another hpcpkg process",
               node_label(cli->arena, busy.items[0].node));
    return err_hint(err, "nothing was uninstalled; try again when its build has finished");
}

static bool run(Cli *cli, Err *err)
{
    Installs installs, dependents = {0};
    if (!operands_removable(cli, &installs, err) ||
        (cli_flag(cli, "dependents") && !find_dependents(cli, installs, &dependents, err)))
        return false;
    vec_extend(cli->arena, &installs, &dependents);
    if (!check_unneeded(cli, installs, err) || !check_unheld(cli, installs, err) ||
        !removal_confirm(cli, installs, err))
        return false;
    Store *store = cli->workspace->store;
    Removal removal;
    bool ok = removal_begin(cli->arena, store, installs, &removal, err) &&
              check_unused(cli, removal.busy, err) && check_unneeded(cli, installs, err) &&
              (cli_flag(cli, "force") || check_unheld(cli, installs, err)) &&
              removal_run(cli->arena, store, installs, cli->notices, err);
    removal_end(&removal);
    return ok && removal_sweep(cli, err);
}

const CliCommand uninstall_command = {
    .name = "uninstall",
    .operands = "SPEC...",
    .summary = "Remove installed packages",
    .description = "It refuses to remove a package that another needs at run time, or that a build "
                   "or an environment is using.",
    .options =
        (const Option[]){
            {"yes-to-all", 'y', NULL, "Do not ask"},
            {"all", 'a', NULL, "Remove every match; with no spec, everything"},
            {"dependents", 'R', NULL, "Also remove the packages that need it"},
            {"force", 'f', NULL, "Remove it even if that breaks other packages"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg uninstall nccl cuda_arch=80",
                                      "hpcpkg uninstall -y --dependents /abcdefg", NULL},
    .takes_specs = true,
    .run = run,
};

#include "cli/externals.h"
#include "cli/scope.h"
#include "detect/detect.h"

#include <stdio.h>

/* The bundled toolchain counts even where its repository is not in use. */
static bool all_names(Cli *cli, Strs *out, Err *err)
{
    Workspace *workspace = cli->workspace;
    Strs toolchain;
    if (!workspace_need(workspace, NEED_REPOS, err) || !repos_names(workspace->repos, out, err) ||
        !detect_automatic_names(cli->arena, &workspace->layout, &toolchain, err))
        return false;
    vec_each (name, &toolchain)
        if (repos_locate(workspace->repos, *name))
            vec_push(cli->arena, out, *name);
    strs_sort_unique(out);
    return true;
}

static bool run_find(Cli *cli, Err *err)
{
    Strs names = cli->operands, kept = {0};
    if (!names.len && !all_names(cli, &names, err))
        return false;
    vec_each (name, &names)
        if (!strs_contain(cli_values(cli, "exclude"), *name))
            vec_push(cli->arena, &kept, *name);
    return externals_find(cli, kept, cli_values(cli, "path"), cli->operands.len, err);
}

static bool list_detectable(Cli *cli, Err *err)
{
    Strs names;
    if (!all_names(cli, &names, err))
        return false;
    vec_each (name, &names) {
        const Recipe *recipe;
        if (!repos_find_detectable(cli->workspace->repos, *name, &recipe, err))
            return false;
        if (recipe && recipe->detect)
            puts(*name);
    }
    return true;
}

static bool run_list(Cli *cli, Err *err)
{
    if (cli_flag(cli, "detectable"))
        return list_detectable(cli, err);
    if (!workspace_need(cli->workspace, NEED_DETECTED, err))
        return false;
    const Config *config = cli->workspace->config;
    vec_each (name, &cli->operands) {
        const Recipe *recipe;
        if (!config_package(config, *name) &&
            !repos_get(cli->workspace->repos, *name, &recipe, err))
            return false;
    }
    Strs names = cli->operands.len ? cli->operands : map_keys(cli->arena, &config->packages);
    strs_sort_unique(&names);
    return externals_list(cli, names, err);
}

static const CliCommand find_command = {
    .name = "find",
    .operands = "[PACKAGE...]",
    .summary = "Look for installed software, and record it in your config",
    .description = "With no names, it looks for every package whose recipe has detection rules. If "
                   "a named package is not found, it fails and says why.",
    .options =
        (const Option[]){
            {"path", 'p', "DIR", "Search only this prefix or directory; may be repeated"},
            {"exclude", 0, "PACKAGE", "Leave this package out; may be repeated"},
            {"all", 0, NULL, "Look for every package, as with no names"},
            {"not-buildable", 0, NULL, "Never build the packages that are found"},
            {"json", 0, NULL, "Print what was found as JSON"},
            SCOPE_OPTION,
            {0},
        },
    .examples = (const char *const[]){"hpcpkg external find openmpi ucx",
                                      "hpcpkg external find --path /opt/hpcx/ucx", NULL},
    .run = run_find,
};

static const CliCommand list_command = {
    .name = "list",
    .operands = "[PACKAGE...]",
    .summary = "List the externals in effect, declared and detected",
    .options =
        (const Option[]){
            {"detectable", 0, NULL, "List the packages that 'external find' can recognise"},
            {"json", 0, NULL, "Print them as JSON, with their attributes"},
            {0},
        },
    .examples =
        (const char *const[]){"hpcpkg external list", "hpcpkg external list --json cuda", NULL},
    .run = run_list,
};

const CliCommand external_command = {
    .name = "external",
    .summary = "Find and list software that is already on this machine",
    .examples = (const char *const[]){"hpcpkg external list", "hpcpkg external find openmpi", NULL},
    .subcommands = (const CliCommand *const[]){&find_command, &list_command, NULL},
};

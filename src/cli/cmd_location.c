/* `location` and `cd`. */
#include "author/stage.h"
#include "base/file.h"
#include "base/path.h"
#include "cli/build_options.h"
#include "cli/environment.h"
#include "cli/operands.h"
#include "cli/shell_output.h"

#include <stdio.h>

static bool find_prefix(Cli *cli, const char **out, Err *err)
{
    Install install;
    if (!operands_one(cli, &install, err))
        return false;
    *out = install.prefix;
    return true;
}

static bool find_recipe_dir(Cli *cli, const char **out, Err *err)
{
    if (!operands_recipe_file(cli, out, err))
        return false;
    *out = path_dir(cli->arena, *out);
    return true;
}

static bool find_in_stage(Cli *cli, const char **out, Err *err)
{
    Node *node;
    Plan plan;
    if (!build_options_root(cli, &node, err) || !stage_plan(cli->workspace, node, 0, &plan, err))
        return false;
    /* Only some build systems work outside the source. */
    bool is_apart = cli_flag(cli, "build-dir") && dir_glob(cli->arena, plan.build_dir, "*").len;
    *out = cli_flag(cli, "stage-dir") ? plan.stage : is_apart ? plan.build_dir : plan.source_dir;
    if (file_is_dir(*out))
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%s is not staged", node_label(cli->arena, node));
    return err_hint(err,
                    "'hpcpkg stage' unpacks it, and 'hpcpkg install --keep-stage' keeps a build");
}

static bool find_view(Cli *cli, const char **out, Err *err)
{
    return environment_require(cli, err) && cli_expect_operands(cli, 0, 0, err) &&
           env_view_root(cli->env, out, err);
}

static bool find_directory(Cli *cli, const char **out, Err *err)
{
    static const struct {
        const char *option;
        bool (*find)(Cli *cli, const char **out, Err *err);
    } kinds[] = {
        {"install-dir", find_prefix}, {"package-dir", find_recipe_dir},
        {"stage-dir", find_in_stage}, {"source-dir", find_in_stage},
        {"build-dir", find_in_stage}, {"view", find_view},
    };
    size_t count = 0, chosen = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        count += cli_flag(cli, kinds[i].option);
        chosen = cli_flag(cli, kinds[i].option) ? i : chosen;
    }
    if (count == 1)
        return kinds[chosen].find(cli, out, err);
    if (!count && cli->env && !cli->operands.len) {
        *out = cli->env->manifest.dir;
        return true;
    }
    err_record(err, ERR_USAGE, (Loc){0}, "%s needs exactly one option that selects a directory",
               cli->command->name);
    return err_hint(
        err, "give -i for the prefix, -p for the recipe's directory or -b for the build directory");
}

static bool run_location(Cli *cli, Err *err)
{
    const char *dir;
    if (!find_directory(cli, &dir, err))
        return false;
    puts(dir);
    return true;
}

static bool run_cd(Cli *cli, Err *err)
{
    const char *dir;
    Shell shell;
    return find_directory(cli, &dir, err) && shell_output_kind(cli, &shell, err) &&
           shell_output_script(cli, shell_change_dir(cli->arena, shell, dir), err);
}

// clang-format off
#define DIRECTORY_OPTIONS \
    {"install-dir", 'i', NULL, "The prefix where the package is installed"}, \
    {"package-dir", 'p', NULL, "The directory of its recipe"}, \
    {"stage-dir", 's', NULL, "Its stage, with the log and the source and build directories"}, \
    {"source-dir", 'c', NULL, "Its staged source"}, \
    {"build-dir", 'b', NULL, "Where its build ran"}, \
    {"view", 'v', NULL, "The environment's view"}
// clang-format on

const CliCommand location_command = {
    .name = "location",
    .operands = "[SPEC]",
    .summary = "Print the prefix of a package, or another directory",
    .description = "With no option and no spec, it prints the directory of the environment.",
    .options = (const Option[]){DIRECTORY_OPTIONS, {0}},
    .examples = (const char *const[]){"hpcpkg location -i nccl cuda_arch=90",
                                      "hpcpkg location -e gpu", NULL},
    .takes_specs = true,
    .run = run_location,
};

const CliCommand cd_command = {
    .name = "cd",
    .operands = "[SPEC]",
    .summary = "Enter the directory that 'location' prints",
    .description = "It needs the shell function from 'shell-init', or else --sh or --fish.",
    .options = (const Option[]){DIRECTORY_OPTIONS, SHELL_OPTIONS, {0}},
    .examples = (const char *const[]){"hpcpkg cd -b nccl cuda_arch=90", NULL},
    .takes_specs = true,
    .run = run_cd,
};

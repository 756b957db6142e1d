#include "base/file.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "modules/tree/place.h"
#include "modules/tree/tree.h"
#include "store/record.h"
#include "workspace/ranking.h"

#include <stdio.h>

static const CliCommand tcl_command;

static bool open_tree(Cli *cli, ModuleTree *out, Err *err)
{
    bool is_tcl = command_find(&tcl_command, cli->command->name) == cli->command;
    const char *set = cli_value(cli, "name");
    return module_tree_open(cli->workspace, set ? set : DEFAULT_MODULE_SET,
                            is_tcl ? MODULE_TCL : MODULE_LMOD, cli_value(cli, "root"), out, err);
}

static bool run_refresh(Cli *cli, Err *err)
{
    ModuleTree tree;
    TreeOutcome outcome;
    TreeRequest request = {.adds_all = !cli->operands.len && !cli->env,
                           .drops_others = cli_flag(cli, "delete-tree")};
    if (!open_tree(cli, &tree, err) ||
        (cli->operands.len && !operands_installs(cli, QUERY_MANY, &request.added, err)) ||
        (!cli->operands.len && cli->env &&
         !operands_matching(cli, (Specs){0}, &request.added, err)) ||
        !module_tree_update(&tree, &request, &outcome, err))
        return false;
    if (!outcome.entrances.len)
        vec_push(cli->arena, &outcome.entrances, tree.settings.root);
    vec_each (directory, &outcome.entrances)
        *directory = str_shell_quote(cli->arena, *directory);
    notice(cli->notices, "%zu module%s up to date, %zu removed; to see them: module use %s",
           outcome.current, outcome.current == 1 ? "" : "s", outcome.removed.len,
           strs_join(cli->arena, outcome.entrances, " "));
    size_t refused = 0;
    vec_each (node, &outcome.refused) {
        bool was_asked_for = !cli->operands.len;
        vec_each (install, &request.added)
            was_asked_for |= str_eq(install->node->hash, (*node)->hash);
        refused += was_asked_for;
    }
    return !refused || err_fail(err, "%zu of the modules could not be written", refused);
}

static bool run_find(Cli *cli, Err *err)
{
    ModuleTree tree;
    Install install;
    ModuleEntry entry;
    if (!open_tree(cli, &tree, err) || !operands_one(cli, &install, err) ||
        !module_tree_find(&tree, &install, &entry, err))
        return false;
    puts(cli_flag(cli, "full-path") ? entry.path : entry.name);
    return true;
}

static bool run_loads(Cli *cli, Err *err)
{
    ModuleTree tree;
    Installs installs;
    Strs names = {0};
    bool is_whole_environment = cli->env && !cli->operands.len;
    if (!open_tree(cli, &tree, err) ||
        !(is_whole_environment ? operands_or_environment(cli, &installs, err)
                               : operands_installs(cli, QUERY_ONE, &installs, err)))
        return false;
    vec_each (install, &installs) {
        ModuleEntry entry;
        if (is_whole_environment && place_is_excluded(&tree, install))
            continue;
        if (!module_tree_find(&tree, install, &entry, err))
            return false;
        vec_push(cli->arena, &names, entry.name);
    }
    vec_each (name, &names)
        printf("module load %s\n", str_shell_quote(cli->arena, *name));
    return true;
}

static bool run_rm(Cli *cli, Err *err)
{
    ModuleTree tree;
    TreeOutcome outcome;
    TreeRequest request = {0};
    if (!open_tree(cli, &tree, err) || !operands_installs(cli, QUERY_MANY, &request.dropped, err) ||
        !module_tree_update(&tree, &request, &outcome, err))
        return false;
    vec_each (path, &outcome.removed)
        notice(cli->notices, "Removed %s", *path);
    return true;
}

/* A prefix that has been uninstalled, or that is closed to this user, is no candidate. */
static bool add_candidates(Cli *cli, Strs prefixes, bool are_hidden, Map *nodes, Candidates *out,
                           Err *err)
{
    vec_each (item, &prefixes) {
        const char *prefix = path_absolute(cli->arena, *item);
        Candidate candidate = {.is_hidden = are_hidden};
        if (!file_may_exist(path_join(cli->arena, prefix, PREFIX_RECORD)))
            continue;
        if (!record_read(cli->arena, prefix, nodes, &candidate.install, err))
            return false;
        candidate.install.is_explicit = file_exists(path_join(cli->arena, prefix, PREFIX_EXPLICIT));
        vec_push(cli->arena, out, candidate);
    }
    return true;
}

/* Module files run this for any user on any node, so it reads no config and opens no store. */
static bool run_best(Cli *cli, Err *err)
{
    Strs texts = cli_values(cli, "prefer");
    Specs preferred = {0};
    vec_each (text, &texts) {
        Spec *spec;
        if (!spec_parse(cli->arena, *text, (Loc){0}, &spec, err))
            return false;
        vec_push(cli->arena, &preferred, spec);
    }
    Map nodes = {0};
    Candidates candidates = {0};
    if (!cli_expect_operands(cli, 1, SIZE_MAX, err) ||
        !add_candidates(cli, cli->operands, false, &nodes, &candidates, err) ||
        !add_candidates(cli, cli_values(cli, "hidden"), true, &nodes, &candidates, err))
        return false;
    if (!candidates.len)
        return err_fail(err, "nothing is installed in %s",
                        strs_join(cli->arena, cli->operands, " or "));
    Hardware hardware;
    Install best;
    if (!hardware_open(cli->workspace, &hardware, err) ||
        !ranking_best_here(&hardware, preferred, candidates, &best, err))
        return false;
    puts(best.node->hash);
    return true;
}

// clang-format off
#define TREE_OPTIONS {"root", 0, "DIR", "Where the modules are (default: the set's root in config)"}, \
    {"name", 'n', "SET", "The module set in config (default: default)"}
#define YES_OPTION {"yes-to-all", 'y', NULL, "Accepted for Spack's scripts; nothing is asked"}

#define SUBCOMMANDS(kind) (const CliCommand *const[]){ \
    &(const CliCommand){ \
        .name = "refresh", \
        .operands = "[SPEC...]", \
        .summary = "Write the modules of installed packages, and remove stale ones", \
        .options = (const Option[]){ \
            TREE_OPTIONS, YES_OPTION, {"delete-tree", 0, NULL, "Remove the modules of all other installs"}, {0}}, \
        .examples = (const char *const[]){"hpcpkg module " kind " refresh", NULL}, \
        .takes_specs = true, \
        .run = run_refresh, \
    }, \
    &(const CliCommand){ \
        .name = "find", \
        .operands = "SPEC", \
        .summary = "Print the name of a package's module", \
        .options = (const Option[]){ \
            TREE_OPTIONS, {"full-path", 0, NULL, "Print the path of its file"}, {0}}, \
        .examples = (const char *const[]){"hpcpkg module " kind " find nccl cuda_arch=90", NULL}, \
        .takes_specs = true, \
        .run = run_find, \
    }, \
    &(const CliCommand){ \
        .name = "loads", \
        .operands = "SPEC...", \
        .summary = "Print the 'module load' lines for packages, or for an environment", \
        .options = (const Option[]){ \
            TREE_OPTIONS, {"dependencies", 'r', NULL, "Accepted for Spack's scripts; a module includes its dependencies"}, {0}}, \
        .examples = (const char *const[]){"hpcpkg -e gpu module " kind " loads > loads.sh", NULL}, \
        .takes_specs = true, \
        .run = run_loads, \
    }, \
    &(const CliCommand){ \
        .name = "rm", \
        .operands = "SPEC...", \
        .summary = "Remove the modules of all packages that match", \
        .options = (const Option[]){ \
            TREE_OPTIONS, YES_OPTION, {"all", 'a', NULL, "With no spec, of every package"}, {0}}, \
        .examples = (const char *const[]){"hpcpkg module " kind " rm nccl@:2.26", NULL}, \
        .takes_specs = true, \
        .run = run_rm, \
    }, \
    NULL}
// clang-format on

static const CliCommand tcl_command = {
    .name = "tcl",
    .summary = "Tcl module files, for Environment Modules",
    .examples = (const char *const[]){"hpcpkg module tcl refresh", NULL},
    .subcommands = SUBCOMMANDS("tcl"),
};

static const CliCommand lmod_command = {
    .name = "lmod",
    .summary = "Lua module files, for Lmod",
    .examples = (const char *const[]){"hpcpkg module lmod refresh", NULL},
    .subcommands = SUBCOMMANDS("lmod"),
};

static const CliCommand best_command = {
    .name = "best",
    .operands = "PREFIX...",
    .summary = "Print the hash of the best of these installs for this node",
    .description = "The modules that 'best_for_node' adds run it when they are loaded.",
    .options =
        (const Option[]){
            {"prefer", 0, "SPEC", "Prefer the builds that match; earlier specs come first"},
            {"hidden", 0, "PREFIX", "One more install, whose module is hidden"},
            {0},
        },
    .examples =
        (const char *const[]){"hpcpkg module best $(hpcpkg find --format '{prefix}' nccl)", NULL},
    .ignores_environment = true,
    .run = run_best,
};

const CliCommand module_command = {
    .name = "module",
    .summary = "Write and find module files",
    .examples = (const char *const[]){"hpcpkg module lmod refresh --root /opt/site/modules",
                                      "module load $(hpcpkg module tcl find nccl)", NULL},
    .subcommands = (const CliCommand *const[]){&tcl_command, &lmod_command, &best_command, NULL},
};

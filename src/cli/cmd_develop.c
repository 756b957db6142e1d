#include "author/develop.h"
#include "base/file.h"
#include "base/path.h"
#include "cli/build_options.h"
#include "cli/environment.h"
#include "cli/progress.h"
#include "install/machine.h"

#include <stdio.h>

/* What Spack's `develop` does. A spec with no version gets the one that the environment has. */
static bool add_to_manifest(Cli *cli, const char *path, Err *err)
{
    Specs specs;
    Node *node;
    if (!environment_require(cli, err) || !cli_specs(cli, 1, &specs, err))
        return false;
    Spec *spec = specs.items[0];
    const Recipe *recipe;
    if (specs.len > 1 || !spec->name || spec->hash)
        return err_usage(err, "develop --add takes one spec, with a name and no hash");
    if (!workspace_need(cli->workspace, NEED_REPOS, err) ||
        !repos_get(cli->workspace->repos, spec_qualified_name(cli->arena, spec), &recipe, err))
        return false;
    const char *tree = path ? path_absolute(cli->arena, path)
                            : path_join(cli->arena, cli->env->manifest.dir, spec->name);
    bool is_absent = file_is_absent(tree);
    if (!is_absent && !file_is_dir(tree))
        return err_usage(err, "%s is not a directory", tree);
    if (is_absent || !spec->versions.text) {
        if (!build_options_root(cli, &node, err))
            return false;
        InstallObserver observer = progress_observer(cli->workspace, NULL, false);
        spec->versions = range_exact(cli->arena, node->version);
        if (is_absent && !develop_check_out(cli->workspace, node, tree, &observer, err))
            return false;
    }
    return develop_declare(cli->env->workspace, spec, tree, err);
}

static bool run(Cli *cli, Err *err)
{
    const char *path = cli_value(cli, "path");
    if (cli_flag(cli, "add"))
        return add_to_manifest(cli, path, err);
    Workspace *workspace = cli->workspace;
    InstallOptions install = {.only_dependencies = true};
    Node *release, *node;
    Installation installation;
    if (!build_options_jobs(cli, &install.jobs, err) || !build_options_root(cli, &release, err) ||
        !develop_node(workspace, release, path, &node, err))
        return false;
    Graph graph = graph_of(cli->arena, node);
    if (!install_plan(workspace, &graph, &install, &installation, err) ||
        !machine_check_build(workspace, node, err))
        return false;
    InstallObserver observer = progress_observer(workspace, &installation, false);
    DevelopOptions options = {.jobs = installation.options.jobs,
                              .from_scratch = cli_flag(cli, "clean"),
                              .skip_patches = cli_flag(cli, "skip-patch")};
    if (!install_run(&installation, &observer, err))
        return false;
    observer = progress_observer(workspace, NULL, false);
    if (!develop_build(workspace, node, &options, &observer, err))
        return false;
    if (cli->env && node != release)
        notice(cli->notices,
               "The environment keeps its own %s; 'hpcpkg -E load /%.*s' loads this one",
               node->name, SHORT_HASH_LENGTH, node->hash);
    puts(store_prefix(workspace->store, node));
    return true;
}

const CliCommand develop_command = {
    .name = "develop",
    .operands = "SPEC",
    .summary = "Build and install a package from a working tree",
    .description =
        "Run it again after each edit: it compiles what has changed, and prints the "
        "prefix. The install has the variant dev_path, and is used only where its "
        "hash is given. With --add it builds nothing: the environment's package then comes from "
        "the tree, and 'install' rebuilds it and its dependents after each edit.",
    .options =
        (const Option[]){
            {"path", 'p', "DIR", "The working tree (default: the current directory)"},
            {"add", 0, NULL,
             "List the tree in the manifest (default: NAME beside it), creating it if need be"},
            {"jobs", 'j', "N", "Run at most N jobs"},
            {"clean", 0, NULL, "Build from scratch"},
            {"skip-patch", 0, NULL, "Leave out the recipe's patches"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg develop -p ~/src/nccl nccl cuda_arch=90",
                                      "hpcpkg -e . develop --add -p ~/src/nccl nccl", NULL},
    .takes_specs = true,
    .solves = true,
    .run = run,
};

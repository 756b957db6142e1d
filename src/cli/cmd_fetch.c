#include "cli/fetching.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/solve.h"
#include "install/inputs.h"
#include "spec/rewire.h"

static bool run(Cli *cli, Err *err)
{
    Graph graph;
    Plans plans = {0};
    ResolveOptions options;
    if (!solve_options(cli, &options, err) || !solve_or_find_locked(cli, &options, &graph, err))
        return false;
    Nodes nodes =
        cli_flag(cli, "dependencies") ? graph_unspliced_nodes(cli->arena, &graph) : graph.roots;
    if (!fetching_plan(cli, nodes, cli_flag(cli, "missing"), &plans, err))
        return false;
    InstallObserver observer = progress_observer(cli->workspace, NULL, false);
    inputs_fetch(cli->workspace, plans.items, plans.len, &observer);
    bool ok = true;
    vec_each (plan, &plans) {
        vec_each (input, &(*plan)->inputs) {
            if (!input->fetched.path) {
                output_error(&input->fetched.err);
                err->kind = input->fetched.err.kind;
                ok = false;
            } else if (input->source) {
                printf("%s %s\n", input->source->label, input->fetched.path);
            }
        }
    }
    return ok;
}

const CliCommand fetch_command = {
    .name = "fetch",
    .operands = "SPEC...",
    .summary = "Download and verify sources, without building",
    .options =
        (const Option[]){
            {"dependencies", 'D', NULL, "Fetch those of the dependencies too"},
            {"missing", 'm', NULL, "Skip packages that are installed"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg fetch -D nccl cuda_arch=90", NULL},
    .takes_specs = true,
    .solves = true,
    .run = run,
};

#include "cli/graph_print.h"
#include "cli/solve.h"
#include "store/install_format.h"

#include <stdio.h>

static bool print_formatted(Cli *cli, const Graph *graph, const char *format, Err *err)
{
    vec_each (root, &graph->roots) {
        const char *text;
        if (!install_format(cli->arena, format, cli->workspace->store, *root, &text, err))
            return false;
        puts(text);
    }
    return true;
}

static bool run(Cli *cli, Err *err)
{
    const char *cover = cli_flag(cli, "cover") ? cli_value(cli, "cover") : "nodes";
    if (!str_eq(cover, "nodes") && !str_eq(cover, "edges"))
        return err_usage(err, "--cover takes 'nodes' or 'edges', not '%s'", cover);
    if (cli_flag(cli, "json") + cli_flag(cli, "dot") + cli_flag(cli, "format") > 1)
        return err_usage(err, "choose one of --json, --dot and --format");
    const char *format = cli_value(cli, "format"), *unused;
    Graph graph;
    if ((format && !install_format(cli->arena, format, NULL, NULL, &unused, err)) ||
        !solve_operands(cli, &graph, err))
        return false;
    if (format)
        return print_formatted(cli, &graph, format, err);
    if (cli_flag(cli, "json")) {
        graph_print_json(cli->arena, &graph);
    } else if (cli_flag(cli, "dot")) {
        graph_print_dot(cli->arena, &graph);
    } else {
        TreeOptions options = {
            .hash_length = cli_flag(cli, "very-long") ? HASH_LENGTH
                           : cli_flag(cli, "long")    ? SHORT_HASH_LENGTH
                                                      : 0,
            .types = cli_flag(cli, "types"),
            .every_edge = str_eq(cover, "edges"),
            .omits_defaults = cli_flag(cli, "non-defaults"),
        };
        return graph_print_tree(cli->workspace, &graph, &options, err);
    }
    return true;
}

const CliCommand spec_command = {
    .name = "spec",
    .operands = "SPEC...",
    .summary = "Show what would be installed for a spec",
    .description = "Marks: [+] installed, [^] in a build cache, [e] external, - to be built.",
    .options =
        (const Option[]){
            {"long", 'l', NULL, "Show short hashes"},
            {"very-long", 'L', NULL, "Show whole hashes"},
            {"types", 't', NULL, "Show each edge's types: build, link, run, test"},
            {"cover", 'c', "WHAT", "Show each of the 'nodes' once (the default), or all 'edges'"},
            {"install-status", 'I', NULL, "Mark what is installed (always on)"},
            {"non-defaults", 0, NULL, "Show only the variants that differ from their defaults"},
            {"format", 0, "FORMAT", "Print each root in this format, such as '{name}-{hash:7}'"},
            {"json", 'j', NULL, "Print the graph as JSON"},
            {"dot", 0, NULL, "Print the graph for Graphviz"},
            {0},
        },
    .examples =
        (const char *const[]){
            "hpcpkg spec nccl cuda_arch=80,90",
            "hpcpkg spec --dot numactl | dot -Tsvg > graph.svg",
            NULL,
        },
    .takes_specs = true,
    .solves = true,
    .run = run,
};

#include "base/process.h"
#include "cli/environment.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "cli/shell_output.h"
#include "spec/distinguish.h"
#include "spec/graph_json.h"
#include "spec/match.h"
#include "store/install_format.h"
#include "store/usage.h"

typedef struct {
    Node *node;
    int depth;
    const char *description; /* what follows its version */
    bool is_installed;       /* set only for --show-concretized */
} Row;
typedef VEC(Row) Rows;

static void add_rows(Cli *cli, Rows *rows, Map *shown, Node *node, int depth)
{
    if (map_get(shown, node->hash))
        return;
    map_put(cli->arena, shown, node->hash, node);
    vec_push(cli->arena, rows, (Row){node, .depth = depth});
    if (cli_flag(cli, "deps"))
        vec_each (edge, &node->edges)
            add_rows(cli, rows, shown, edge->node, depth + 1);
}

static Rows rows_of(Cli *cli, Installs installs)
{
    Rows rows = {0};
    vec_each (install, &installs)
        add_rows(cli, &rows, &(Map){0}, install->node, 0);
    return rows;
}

static void print_json(Cli *cli, Installs installs)
{
    Graph graph = {usage_nodes(cli->arena, installs)};
    Nodes nodes = cli_flag(cli, "deps") ? graph_nodes(cli->arena, &graph) : graph.roots;
    JsonWriter json = {.buf = {.arena = cli->arena}, .pretty = true};
    json_begin_list(&json, NULL);
    for (size_t i = 0; i < nodes.len; i++) {
        json_begin_map(&json, NULL);
        node_write_json(&json, nodes.items[i]);
        json_string(&json, "prefix", store_prefix(cli->workspace->store, nodes.items[i]));
        if (i < installs.len && installs.items[i].prefix) {
            json_bool(&json, "explicit", installs.items[i].is_explicit);
            json_long(&json, "installed_at", installs.items[i].installed_at);
            json_string(&json, "upstream", installs.items[i].upstream);
        }
        json_end_map(&json);
    }
    json_end_list(&json);
    fputs(json_text(&json).ptr, stdout);
}

/* GPU architectures are always shown, since they decide where a build runs. */
static void describe_rows(Cli *cli, Rows rows)
{
    Nodes nodes = {0};
    vec_each (row, &rows)
        vec_push(cli->arena, &nodes, row->node);
    unsigned shown = SHOW_GPUS | (cli_flag(cli, "show-flags") ? SHOW_FLAGS : 0) |
                     (cli_flag(cli, "variants") ? SHOW_VARIANTS | SHOW_FLAGS : 0);
    Strs descriptions = nodes_distinguish(cli->arena, nodes, shown);
    for (size_t i = 0; i < rows.len; i++)
        rows.items[i].description = descriptions.items[i];
}

static const char *row_text(Cli *cli, const Row *row, FILE *stream)
{
    Arena *arena = cli->arena;
    const Node *node = row->node;
    int hash_length = cli_flag(cli, "very-long") ? HASH_LENGTH
                      : cli_flag(cli, "long")    ? SHORT_HASH_LENGTH
                                                 : 0;
    const char *hash = hash_length ? str_fmt(arena, "%.*s ", hash_length, node->hash) : "";
    const char *version = str_fmt(arena, "@%s", version_format(arena, node->version));
    if (stream) {
        hash = hash_length ? output_styled(arena, stream, STYLE_DIM, hash) : hash;
        version = output_styled(arena, stream, STYLE_CYAN, version);
    }
    const char *mark = !cli_flag(cli, "show-concretized") ? ""
                       : node->external                   ? "[e] "
                       : row->is_installed                ? "[+] "
                                                          : " -  ";
    return str_fmt(arena, "%s%s%*s%s%s%s", mark, hash, row->depth * 4, "", node->name, version,
                   row->description);
}

static bool print_rows(Cli *cli, Rows rows, Err *err)
{
    vec_each (row, &rows)
        if (cli_flag(cli, "show-concretized") &&
            !store_has(cli->workspace->store, row->node, &row->is_installed, err))
            return false;
    describe_rows(cli, rows);
    bool with_paths = cli_flag(cli, "paths");
    size_t width = 0;
    vec_each (row, &rows) {
        size_t len = with_paths ? strlen(row_text(cli, row, NULL)) : 0;
        width = len > width ? len : width;
    }
    vec_each (row, &rows) {
        if (!row->depth && row != rows.items && cli_flag(cli, "deps"))
            putchar('\n');
        fputs(row_text(cli, row, stdout), stdout);
        if (with_paths)
            printf("%*s  %s", (int)(width - strlen(row_text(cli, row, NULL))), "",
                   store_prefix(cli->workspace->store, row->node));
        putchar('\n');
    }
    return true;
}

static bool print_formatted(Cli *cli, Rows rows, const char *format, Err *err)
{
    vec_each (row, &rows) {
        const char *text;
        if (!install_format(cli->arena, format, cli->workspace->store, row->node, &text, err))
            return false;
        printf("%*s%s\n", row->depth * 4, "", text);
    }
    return true;
}

static Installs by_mark(Cli *cli, Installs installs)
{
    Installs kept = {0};
    vec_each (install, &installs)
        if (!cli_flag(cli, install->is_explicit ? "implicit" : "explicit"))
            vec_push(cli->arena, &kept, *install);
    return kept;
}

static Installs only_loaded(Cli *cli, Installs installs)
{
    const char *text = env_get(LOADED_VARIABLE);
    Strs loaded = str_split(cli->arena, text ? text : "", ':');
    Installs kept = {0};
    vec_each (install, &installs)
        if (strs_contain(loaded, str_fmt(cli->arena, "%s/%.*s", install->node->name,
                                         SHORT_HASH_LENGTH, install->node->hash)))
            vec_push(cli->arena, &kept, *install);
    return kept;
}

/* Adds the matches that are locked but not installed, which have no prefix. */
static bool add_missing(Cli *cli, Specs specs, Installs *installs, Err *err)
{
    Lockfile lockfile;
    if (!lockfile_read(cli->arena, cli->env->lock_path, &lockfile, err))
        return false;
    lockfile = group_chosen_part(cli->env, &lockfile);
    Graph graph = lockfile_graph(cli->arena, &lockfile);
    Nodes nodes = graph_nodes(cli->arena, &graph);
    for (size_t i = 0; i < nodes.len; i++) {
        Node *node = nodes.items[i];
        bool matches = !specs.len;
        vec_each (spec, &specs)
            matches |= node_matches(node, *spec, cli->workspace->facts);
        bool is_installed;
        if (!store_has(cli->workspace->store, node, &is_installed, err))
            return false;
        if (matches && !node->external && !is_installed)
            vec_push(cli->arena, installs,
                     (Install){.node = node, .is_explicit = i < graph.roots.len});
    }
    return true;
}

static bool run(Cli *cli, Err *err)
{
    const char *format = cli_flag(cli, "hashes") ? "{/hash}" : cli_value(cli, "format"), *unused;
    if (cli_flag(cli, "format") + cli_flag(cli, "hashes") + cli_flag(cli, "json") > 1)
        return err_usage(err, "choose one of --format, --hashes and --json");
    if (cli_flag(cli, "explicit") && cli_flag(cli, "implicit"))
        return err_usage(err, "choose one of --explicit and --implicit");
    Specs specs = {0};
    Installs matches;
    if ((format && !install_format(cli->arena, format, NULL, NULL, &unused, err)) ||
        !cli_specs(cli, 0, &specs, err) || !operands_matching(cli, specs, &matches, err) ||
        (cli->env && cli_flag(cli, "show-concretized") && !add_missing(cli, specs, &matches, err)))
        return false;
    matches = cli_flag(cli, "loaded") ? only_loaded(cli, matches) : matches;
    if (cli_flag(cli, "loaded") && specs.len && !matches.len)
        return err_fail(err, "no matching package is loaded");
    Installs installs = by_mark(cli, matches);
    bool ok = true;
    if (cli_flag(cli, "json"))
        print_json(cli, installs);
    else if (!format)
        ok = print_rows(cli, rows_of(cli, installs), err);
    else
        ok = print_formatted(cli, rows_of(cli, installs), format, err);
    if (!ok)
        return false;
    if (specs.len && !installs.len)
        return matches.len ? err_fail(err, "no matching package is marked %s",
                                      cli_flag(cli, "explicit") ? "explicit" : "implicit")
                           : operands_fail_unmatched(cli, specs, err);
    if (!format && !cli_flag(cli, "json") && output_is_terminal(stdout)) {
        fflush(stdout);
        notice(cli->notices, "%zu %spackage%s%s", installs.len,
               cli_flag(cli, "show-concretized") ? "" : "installed ", installs.len == 1 ? "" : "s",
               cli->env ? " in the environment; 'hpcpkg env status' lists its specs" : "");
    }
    return true;
}

const CliCommand find_command = {
    .name = "find",
    .operands = "[SPEC...]",
    .summary = "List installed packages",
    .description =
        "With specs, it lists the packages that match any of them, and fails if none does. "
        "Builds of one package are shown with what tells them apart.",
    .options =
        (const Option[]){
            {"long", 'l', NULL, "Show short hashes"},
            {"very-long", 'L', NULL, "Show full hashes"},
            {"paths", 'p', NULL, "Show prefixes"},
            {"variants", 'v', NULL, "Show all variants and flags"},
            {"show-flags", 'f', NULL, "Show compiler flags"},
            {"deps", 'd', NULL, "Show dependencies too"},
            {"explicit", 'x', NULL, "Only explicitly installed packages"},
            {"implicit", 'X', NULL, "Only packages that were installed as dependencies"},
            {"loaded", 0, NULL, "Only packages that 'load' has loaded"},
            {"show-concretized", 'c', NULL, "In an environment, also those not installed yet"},
            {"format", 0, "FORMAT", "Print each in this format, such as '{name}-{hash:7}'"},
            {"hashes", 'H', NULL, "Print each as /HASH"},
            {"json", 0, NULL, "Print a list of nodes, each with its prefix"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg find -lv nccl", "hpcpkg find -p cuda_arch=90",
                                      "hpcpkg find ^cuda@12", NULL},
    .takes_specs = true,
    .run = run,
};

#include "cli/generations.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "cli/solve.h"
#include "spec/graph_diff.h"
#include "spec/graph_json.h"

static bool is_graph_file(const char *word)
{
    return str_ends(word, ".json");
}

static bool read_root(Cli *cli, const char *path, const Node **out, Err *err)
{
    Doc *doc;
    Graph graph;
    if (!json_read_file(cli->arena, path, &doc, err) ||
        !graph_read_json(cli->arena, doc, NULL, &graph, err))
        return false;
    if (graph.roots.len != 1)
        return err_at(err, (Loc){.file = path},
                      "this graph has %zu roots, but diff needs exactly one", graph.roots.len);
    *out = graph.roots.items[0];
    return true;
}

/* The one install that matches, even if its recipe has changed since; or else the solver's answer.
 */
static bool find_or_solve(Cli *cli, Spec *spec, const Node **out, Err *err)
{
    Specs specs = {.items = &spec, .len = 1};
    ResolveOptions options;
    Installs installs = {0};
    Graph graph;
    if (!solve_options(cli, &options, err) || ((spec->hash || options.reuse != REUSE_NEVER) &&
                                               !operands_matching(cli, specs, &installs, err)))
        return false;
    if (installs.len > 1) {
        (void)err_usage(err, "'%s' matches %zu installed packages", spec_format(cli->arena, spec),
                        installs.len);
        err->detail = query_describe(err->arena, installs);
        return err_hint(err,
                        "choose one by its hash, as in /%.*s, or concretize it again with --fresh",
                        SHORT_HASH_LENGTH, installs.items[0].node->hash);
    }
    if (!installs.len && !resolve(cli->workspace, specs, &options, &graph, err))
        return false;
    *out = installs.len ? installs.items[0].node : graph.roots.items[0];
    return true;
}

static bool read_operands(Cli *cli, const Node *sides[2], Err *err)
{
    Strs words = {0}, files = {0};
    Specs specs = {0};
    vec_each (word, &cli->operands) {
        Strs *list = is_graph_file(*word) ? &files : &words;
        vec_push(cli->arena, list, *word);
    }
    if (!spec_parse_words(cli->arena, words, &specs, err))
        return false;
    /* Other commands read "ucx /abc" as one spec, but here it is two. */
    if (!files.len && words.len == 2 && specs.len == 1 && *words.items[1] == '/') {
        vec_push(cli->arena, &specs, NULL);
        for (size_t i = 0; i < 2; i++)
            if (!spec_parse(cli->arena, words.items[i], (Loc){0}, &specs.items[i], err))
                return false;
    }
    if (specs.len + files.len != 2) {
        (void)err_usage(err, "diff compares two specs, but got %zu", specs.len + files.len);
        return err_hint(err, "start each with a name or a hash: hpcpkg diff ucx+cuda ucx~cuda");
    }
    /* Files are read first, so they go on the right if a spec came before them. */
    size_t side = !is_graph_file(cli->operands.items[0]) && files.len;
    vec_each (file, &files) {
        if (!read_root(cli, *file, &sides[side], err))
            return false;
        side = !side;
    }
    vec_each (spec, &specs) {
        if (!find_or_solve(cli, *spec, &sides[side], err))
            return false;
        side = !side;
    }
    return sides[0] && sides[1];
}

static void print_json(Arena *arena, const Node *const sides[2], NodePairs pairs)
{
    JsonWriter json = {.buf = {.arena = arena}, .pretty = true};
    json_begin_map(&json, NULL);
    json_string(&json, "a", sides[0]->hash);
    json_string(&json, "b", sides[1]->hash);
    json_begin_list(&json, "differences");
    vec_each (pair, &pairs) {
        vec_each (difference, &pair->differences) {
            json_begin_map(&json, NULL);
            json_string(&json, "package", pair->left->name);
            json_string(&json, "what", difference->what);
            json_string(&json, "a", difference->left);
            json_string(&json, "b", difference->right);
            json_end_map(&json);
        }
    }
    json_end_list(&json);
    json_end_map(&json);
    fputs(json_text(&json).ptr, stdout);
}

static void print_side(Arena *arena, char sign, const char *text)
{
    Style style = sign == '-' ? STYLE_RED : STYLE_GREEN;
    puts(output_styled(arena, stdout, style, str_fmt(arena, "%c%s", sign, text)));
}

static void print_text(Arena *arena, const Node *const sides[2], NodePairs pairs)
{
    Strs inherited = {0};
    if (!pairs.len) {
        printf("No differences: both are %s\n", node_label(arena, sides[0]));
        return;
    }
    print_side(arena, '-', str_fmt(arena, "-- %s", node_label(arena, sides[0])));
    print_side(arena, '+', str_fmt(arena, "++ %s", node_label(arena, sides[1])));
    vec_each (pair, &pairs) {
        if (!pair->differences.len) {
            strs_add(arena, &inherited, pair->left->name);
            continue;
        }
        puts(output_styled(arena, stdout, STYLE_BOLD, pair->left->name));
        vec_each (difference, &pair->differences) {
            if (difference->left)
                print_side(arena, '-',
                           str_fmt(arena, "  %s: %s", difference->what, difference->left));
            if (difference->right)
                print_side(arena, '+',
                           str_fmt(arena, "  %s: %s", difference->what, difference->right));
        }
    }
    if (inherited.len)
        printf("Different only through dependencies: %s\n", strs_join(arena, inherited, ", "));
}

static bool names_generations(const Cli *cli)
{
    long number;
    vec_each (word, &cli->operands)
        if (!str_to_long(*word, &number))
            return false;
    return cli->env && cli->operands.len;
}

static bool run(Cli *cli, Err *err)
{
    const Node *sides[2] = {0};
    if (names_generations(cli))
        return generations_diff_command.run(cli, err);
    if (!read_operands(cli, sides, err))
        return false;
    NodePairs pairs = graph_diff(cli->arena, sides[0], sides[1]);
    (cli_flag(cli, "json") ? print_json : print_text)(cli->arena, sides, pairs);
    return true;
}

const CliCommand diff_command = {
    .name = "diff",
    .operands = "A B",
    .summary = "Show what makes two hashes differ",
    .description =
        "A spec that matches an installed package means that package; any other is concretized.\n"
        "A file NAME.json holds the output of 'hpcpkg spec --json'.\n"
        "In an environment, numbers are generations, as for 'hpcpkg env diff'.",
    .options = (const Option[]){{"json", 0, NULL, "Print the differences as JSON"}, {0}},
    .examples =
        (const char *const[]){
            "hpcpkg diff nccl cuda_arch=80 nccl cuda_arch=90",
            "hpcpkg diff /abcdefg /hijklmn",
            "hpcpkg diff --fresh /abcdefg numactl",
            NULL,
        },
    .takes_specs = true,
    .solves = true,
    .run = run,
};

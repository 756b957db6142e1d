#include "cli/graph_print.h"

#include "cli/output.h"
#include "spec/graph_json.h"

typedef struct {
    Workspace *workspace;
    const TreeOptions *options;
    const Map *marks, *variants; /* the texts for each node, by hash */
    Map shown;
} Tree;

/* A line of the tree that is being printed. */
typedef struct {
    Arena *arena;
    size_t column, indent; /* `indent` is where it continues after a break */
    size_t width;          /* 0 for no limit */
} Line;

static bool status_mark(Workspace *workspace, const Node *node, const char **out, Err *err)
{
    Arena *arena = workspace->arena;
    const Lookup *cached = NULL;
    bool is_installed = false;
    if (!node->external &&
        (!store_has(workspace->store, node, &is_installed, err) ||
         (!is_installed && workspace->caches &&
          !caches_find(workspace->caches, (CachePolicy){0}, node, &cached, err))))
        return false;
    *out = node->external ? output_styled(arena, stdout, STYLE_CYAN, "[e]")
           : is_installed ? output_styled(arena, stdout, STYLE_GREEN, "[+]")
           : cached       ? output_styled(arena, stdout, STYLE_BLUE, "[^]")
                          : " - ";
    return true;
}

static bool has_default(const VariantRule *rule, const Variant *variant, const Node *node,
                        const Facts *facts)
{
    if (rule->default_if)
        return strs_contain(variant->values, "true") == cond_holds(rule->default_if, node, facts);
    vec_each (value, &variant->values)
        if (!strs_contain(rule->defaults, *value))
            return false;
    return variant->values.len == rule->defaults.len;
}

static bool variants_text(Workspace *workspace, const Node *node, bool omits_defaults,
                          const char **out, Err *err)
{
    const Recipe *recipe = NULL;
    if (omits_defaults && !repos_find_for(workspace->repos, node, &recipe, err))
        return false;
    Node shown = {.flags = node->flags};
    vec_each (variant, &node->variants) {
        const VariantRule *rule =
            recipe ? recipe_variant(recipe, variant->name, node, workspace->facts) : NULL;
        if (!rule || !has_default(rule, variant, node, workspace->facts))
            vec_push(workspace->arena, &shown.variants, *variant);
    }
    *out = node_format_variants(workspace->arena, &shown);
    return true;
}

/* The length of the first word of a spec's text, with the spaces before it. Each of "+a~b" is a
 * word, but a value such as gfx90a:xnack+ or '-O2 -g' is never split. */
static size_t first_word_length(const char *text)
{
    size_t len = strspn(text, " ");
    if (!len)
        return 1 + strcspn(text + 1, "+~ ");
    for (char quote = 0; text[len] && (quote || text[len] != ' '); len++)
        if (quote ? text[len] == quote : text[len] == '\'' || text[len] == '"')
            quote = (char)(quote ? 0 : text[len]);
    return len;
}

static void print_wrapped(Line *line, const char *text, bool is_dim)
{
    while (*text) {
        const char *word = str_slice(line->arena, text, first_word_length(text));
        text += strlen(word);
        if (line->width && line->column + strlen(word) > line->width) {
            printf("\n%*s", (int)line->indent, "");
            line->column = line->indent;
            word += strspn(word, " ");
        }
        fputs(is_dim ? output_styled(line->arena, stdout, STYLE_DIM, word) : word, stdout);
        line->column += strlen(word);
    }
}

static void print_styled(Line *line, Style style, const char *text)
{
    fputs(output_styled(line->arena, stdout, style, text), stdout);
    line->column += strlen(text);
}

static void print_line(Tree *tree, const Edge *edge, int depth)
{
    enum { CONTINUATION = 2 };
    Arena *arena = tree->workspace->arena;
    const Node *node = edge->node;
    Line line = {.arena = arena,
                 .column = strlen("[+]  "),
                 .width = output_is_terminal(stdout) ? (size_t)output_width(stdout) : 0};
    printf("%s  ", (const char *)map_get(tree->marks, node->hash));
    if (tree->options->hash_length)
        print_styled(&line, STYLE_DIM,
                     str_fmt(arena, "%.*s  ", tree->options->hash_length, node->hash));
    if (tree->options->types)
        line.column += (size_t)printf(
            "[%c%c%c%c]  ", edge->types & DEP_BUILD ? 'b' : ' ', edge->types & DEP_LINK ? 'l' : ' ',
            edge->types & DEP_RUN ? 'r' : ' ', edge->types & DEP_TEST ? 't' : ' ');
    line.column += (size_t)printf("%*s%s", depth * 4, "", depth ? "^" : "");
    line.indent = line.column + CONTINUATION;
    print_styled(&line, STYLE_BOLD, node->name);
    print_styled(&line, STYLE_CYAN, str_fmt(arena, "@%s", version_format(arena, node->version)));
    print_wrapped(&line, map_get(tree->variants, node->hash), false);
    if (node->external)
        print_wrapped(&line, str_fmt(arena, "  (%s)", node->external), true);
    else if (!depth && node->target)
        print_wrapped(&line, str_fmt(arena, " os=%s target=%s", node->os, node->target), true);
    if (node->build_spec)
        print_wrapped(
            &line,
            str_fmt(arena, "  (spliced from /%.*s)", SHORT_HASH_LENGTH, node->build_spec->hash),
            true);
    putchar('\n');
}

/* A node's children are all marked as shown before any is printed, so that a direct dependency is
 * listed under it and not deeper down. */
static void print_below(Tree *tree, const Node *node, int depth)
{
    Arena *arena = tree->workspace->arena;
    vec_each (edge, &node->edges)
        if (!map_get(&tree->shown, edge->node->hash))
            map_put(arena, &tree->shown, edge->node->hash, edge);
    vec_each (edge, &node->edges) {
        bool is_first = map_get(&tree->shown, edge->node->hash) == edge;
        if (is_first || tree->options->every_edge)
            print_line(tree, edge, depth);
        if (is_first)
            print_below(tree, edge->node, depth + 1);
    }
}

bool graph_print_tree(Workspace *workspace, const Graph *graph, const TreeOptions *options,
                      Err *err)
{
    Nodes nodes = graph_nodes(workspace->arena, graph);
    Map marks = {0}, variants = {0};
    vec_each (node, &nodes) {
        const char *mark, *text;
        if (!status_mark(workspace, *node, &mark, err) ||
            !variants_text(workspace, *node, options->omits_defaults, &text, err))
            return false;
        map_put(workspace->arena, &variants, (*node)->hash, text);
        map_put(workspace->arena, &marks, (*node)->hash, mark);
    }
    vec_each (root, &graph->roots) {
        Tree tree = {
            .workspace = workspace, .options = options, .marks = &marks, .variants = &variants};
        if (root != graph->roots.items)
            putchar('\n');
        print_line(&tree, &(Edge){.node = *root}, 0);
        print_below(&tree, *root, 1);
    }
    return true;
}

void graph_print_dot(Arena *arena, const Graph *graph)
{
    puts("digraph hpcpkg {\n  node [shape=box];");
    Nodes nodes = graph_nodes(arena, graph);
    vec_each (item, &nodes) {
        const Node *node = *item;
        printf("  \"%s\" [label=\"%s\"%s];\n", node->hash, node_label(arena, node),
               node->external ? ", style=dashed" : "");
        vec_each (edge, &node->edges)
            printf("  \"%s\" -> \"%s\" [label=\"%s\"%s];\n", node->hash, edge->node->hash,
                   strs_join(arena, dep_type_names(arena, edge->types), ","),
                   edge->types & DEP_RUNTIME ? "" : ", style=dotted");
    }
    puts("}");
}

void graph_print_json(Arena *arena, const Graph *graph)
{
    JsonWriter json = {.buf = {.arena = arena}, .pretty = true};
    json_begin_map(&json, NULL);
    graph_write_json(&json, graph);
    json_end_map(&json);
    fputs(json_text(&json).ptr, stdout);
}

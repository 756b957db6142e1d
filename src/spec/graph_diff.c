#include "spec/graph_diff.h"

typedef struct {
    Arena *arena;
    NodePairs pairs;
    Map seen; /* both hashes of each pair */
} Differ;

static void compare(Differ *differ, NodePair *pair, const char *what, const char *left,
                    const char *right)
{
    if (!str_eq(left, right))
        vec_push(differ->arena, &pair->differences, (Difference){what, left, right});
}

static const char *values_text(Arena *arena, const Variants *variants, const char *name,
                               const char *separator)
{
    const Variant *variant = variants_find(variants, name);
    return variant ? strs_join(arena, variant->values, separator) : NULL;
}

static void compare_variants(Differ *differ, NodePair *pair, bool flags)
{
    Arena *arena = differ->arena;
    const Variants *left = flags ? &pair->left->flags : &pair->left->variants;
    const Variants *right = flags ? &pair->right->flags : &pair->right->variants;
    const char *separator = flags ? " " : ",";
    Strs names = {0};
    vec_each (variant, left)
        vec_push(arena, &names, variant->name);
    vec_each (variant, right)
        vec_push(arena, &names, variant->name);
    strs_sort_unique(&names);
    vec_each (name, &names)
        compare(differ, pair, flags ? *name : str_fmt(arena, "variant %s", *name),
                values_text(arena, left, *name, separator),
                values_text(arena, right, *name, separator));
}

static void add_pair(Differ *differ, const Node *left, const Node *right)
{
    const char *key = str_fmt(differ->arena, "%s%s", left->hash, right->hash);
    if (str_eq(left->hash, right->hash) || map_get(&differ->seen, key))
        return;
    map_put(differ->arena, &differ->seen, key, key);
    vec_push(differ->arena, &differ->pairs, (NodePair){.left = left, .right = right});
}

static const char *edge_role(Arena *arena, const Edge *edge)
{
    const char *types = strs_join(arena, dep_type_names(arena, edge->types), ", ");
    if (!edge->virtuals.len)
        return types;
    return str_fmt(arena, "%s; for %s", types, strs_join(arena, edge->virtuals, ", "));
}

static const char *edge_text(Arena *arena, const Edge *edge)
{
    if (!edge)
        return NULL;
    return str_fmt(arena, "%s@%s (%s)", edge->node->name, edge->node->version.text,
                   edge_role(arena, edge));
}

/* The ways to pair up an edge of each graph, most reliable first. */
typedef enum { SAME_NODE, SAME_NAME_AND_TYPES, SAME_NAME, SAME_VIRTUAL, LIKENESS_COUNT } Likeness;

static const char *shared_virtual(const Edge *left, const Edge *right)
{
    vec_each (name, &left->virtuals)
        if (strs_contain(right->virtuals, *name))
            return *name;
    return NULL;
}

static bool are_alike(const Edge *left, const Edge *right, Likeness likeness)
{
    if (likeness == SAME_NODE)
        return str_eq(left->node->hash, right->node->hash);
    if (likeness == SAME_VIRTUAL)
        return shared_virtual(left, right) != NULL;
    return str_eq(left->node->name, right->node->name) &&
           (likeness == SAME_NAME || left->types == right->types);
}

/* Either edge may be NULL. */
static void compare_edge(Differ *differ, NodePair *pair, const Edge *left, const Edge *right)
{
    Arena *arena = differ->arena;
    const char *name = left ? left->node->name : right->node->name;
    if (left && right && str_eq(name, right->node->name)) {
        compare(differ, pair, str_fmt(arena, "dependency %s", name), edge_role(arena, left),
                edge_role(arena, right));
        add_pair(differ, left->node, right->node);
        return;
    }
    compare(differ, pair,
            str_fmt(arena, "dependency %s", left && right ? shared_virtual(left, right) : name),
            edge_text(arena, left), edge_text(arena, right));
}

static void compare_edges(Differ *differ, NodePair *pair)
{
    const Edge *lefts = pair->left->edges.items, *rights = pair->right->edges.items;
    size_t left_count = pair->left->edges.len, right_count = pair->right->edges.len;
    const Edge **partners = arena_array(differ->arena, left_count, sizeof *partners);
    bool *taken = arena_array(differ->arena, right_count, sizeof *taken);
    for (Likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        for (size_t i = 0; i < left_count; i++) {
            for (size_t k = 0; k < right_count && !partners[i]; k++) {
                if (!taken[k] && are_alike(&lefts[i], &rights[k], likeness)) {
                    partners[i] = &rights[k];
                    taken[k] = true;
                }
            }
        }
    }
    for (size_t i = 0; i < left_count; i++)
        compare_edge(differ, pair, &lefts[i], partners[i]);
    for (size_t k = 0; k < right_count; k++)
        if (!taken[k])
            compare_edge(differ, pair, NULL, &rights[k]);
}

static const char *origin(Arena *arena, const Node *node)
{
    return node->external ? str_fmt(arena, "external in %s", node->external) : "built";
}

static void compare_nodes(Differ *differ, NodePair *pair)
{
    const Node *left = pair->left, *right = pair->right;
    compare(differ, pair, "name", left->name, right->name);
    compare(differ, pair, "version", version_format(differ->arena, left->version),
            version_format(differ->arena, right->version));
    if (!left->external != !right->external) {
        /* An external has none of the other fields, so listing them would add nothing. */
        compare(differ, pair, "origin", origin(differ->arena, left), origin(differ->arena, right));
        return;
    }
    compare_variants(differ, pair, false);
    compare_variants(differ, pair, true);
    compare(differ, pair, "platform", left->platform, right->platform);
    compare(differ, pair, "os", left->os, right->os);
    compare(differ, pair, "target", left->target, right->target);
    compare(differ, pair, "glibc", left->glibc, right->glibc);
    compare(differ, pair, "source", left->source, right->source);
    compare(differ, pair, "build rules and patches", left->rules, right->rules);
    compare(differ, pair, "spliced from", left->build_spec ? left->build_spec->hash : NULL,
            right->build_spec ? right->build_spec->hash : NULL);
    compare_edges(differ, pair);
}

NodePairs graph_diff(Arena *arena, const Node *left, const Node *right)
{
    Differ differ = {.arena = arena};
    add_pair(&differ, left, right);
    for (size_t i = 0; i < differ.pairs.len; i++) {
        NodePair pair = differ.pairs.items[i]; /* a copy, since the list grows */
        compare_nodes(&differ, &pair);
        differ.pairs.items[i] = pair;
    }
    return differ.pairs;
}

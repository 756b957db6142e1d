#include "spec/graph.h"

#include "base/pointer_set.h"
#include "base/sha256.h"
#include "spec/spec.h"

static const char *const DEP_TYPE_NAMES[] = {"build", "link", "run", "test"};

Strs dep_type_names(Arena *arena, unsigned types)
{
    Strs names = {0};
    for (size_t bit = 0; bit < COUNT_OF(DEP_TYPE_NAMES); bit++)
        if (types & 1U << bit)
            vec_push(arena, &names, DEP_TYPE_NAMES[bit]);
    return names;
}

unsigned dep_type_parse(const char *name)
{
    for (size_t bit = 0; bit < COUNT_OF(DEP_TYPE_NAMES); bit++)
        if (str_eq(name, DEP_TYPE_NAMES[bit]))
            return 1U << bit;
    return 0;
}

bool nodes_list_under(Arena *arena, Map *map, const char *name, Node *node)
{
    Nodes *nodes = map_get(map, name);
    if (!nodes) {
        nodes = arena_make(arena, Nodes);
        map_put(arena, map, name, nodes);
    }
    vec_each (known, nodes)
        if (str_eq((*known)->hash, node->hash))
            return false;
    vec_push(arena, nodes, node);
    return true;
}

typedef struct {
    PointerSet nodes;
    Map hashes;
} Seen;

/* Nodes with the same hash count as one, even if they were read from different files. */
static bool first_visit(Arena *arena, Seen *seen, const Node *node)
{
    if (!pointer_set_add(arena, &seen->nodes, node))
        return false;
    if (!node->hash)
        return true;
    size_t before = seen->hashes.entries.len;
    map_put(arena, &seen->hashes, node->hash, NULL);
    return seen->hashes.entries.len > before;
}

static void visit_below(Arena *arena, Seen *seen, const Node *node, bool children_first, Nodes *out)
{
    vec_each (edge, &node->edges) {
        if (!first_visit(arena, seen, edge->node))
            continue;
        if (!children_first)
            vec_push(arena, out, edge->node);
        visit_below(arena, seen, edge->node, children_first, out);
        if (children_first)
            vec_push(arena, out, edge->node);
    }
}

Nodes graph_nodes(Arena *arena, const Graph *graph)
{
    Seen seen = {0};
    Nodes nodes = {0};
    vec_each (root, &graph->roots)
        if (first_visit(arena, &seen, *root))
            vec_push(arena, &nodes, *root);
    vec_each (root, &graph->roots)
        visit_below(arena, &seen, *root, false, &nodes);
    return nodes;
}

Nodes graph_build_order(Arena *arena, const Graph *graph)
{
    Seen seen = {0};
    Nodes nodes = {0};
    vec_each (root, &graph->roots) {
        if (first_visit(arena, &seen, *root)) {
            visit_below(arena, &seen, *root, true, &nodes);
            vec_push(arena, &nodes, *root);
        }
    }
    return nodes;
}

Nodes graph_build_specs(Arena *arena, Nodes nodes)
{
    Nodes pending = {0}, found = {0};
    Seen seen = {0};
    vec_each (node, &nodes)
        if ((*node)->build_spec)
            vec_push(arena, &pending, (*node)->build_spec);
    for (size_t i = 0; pending.len && i < nodes.len; i++)
        first_visit(arena, &seen, nodes.items[i]);
    for (size_t i = 0; i < pending.len; i++) {
        Node *node = pending.items[i];
        if (!first_visit(arena, &seen, node))
            continue;
        vec_push(arena, &found, node);
        vec_each (edge, &node->edges)
            vec_push(arena, &pending, edge->node);
        if (node->build_spec)
            vec_push(arena, &pending, node->build_spec);
    }
    return found;
}

Graph graph_of(Arena *arena, Node *node)
{
    Graph graph = {0};
    vec_push(arena, &graph.roots, node);
    return graph;
}

Nodes node_closure(Arena *arena, const Node *node, unsigned direct, unsigned below)
{
    Seen seen = {0};
    Nodes found = {0};
    for (size_t next = 0; node; node = next < found.len ? found.items[next++] : NULL)
        vec_each (edge, &node->edges)
            if ((edge->types & (next ? below : direct)) && first_visit(arena, &seen, edge->node))
                vec_push(arena, &found, edge->node);
    return found;
}

static Node *direct_dependency(const Node *node, const char *name, unsigned types)
{
    vec_each (edge, &node->edges)
        if ((edge->types & types) &&
            (str_eq(edge->node->name, name) || strs_contain(edge->virtuals, name)))
            return edge->node;
    return NULL;
}

Node *node_dependency(Arena *arena, const Node *node, const char *name)
{
    Node *found = direct_dependency(node, name, DEP_ANY);
    if (found)
        return found;
    Nodes below = node_closure(arena, node, DEP_ANY, DEP_RUNTIME);
    for (size_t i = 0; i < below.len && !found; i++)
        found = direct_dependency(below.items[i], name, DEP_RUNTIME);
    return found;
}

const Node *node_as_built(const Node *node)
{
    return node->build_spec ? node->build_spec : node;
}

Node *node_compiler(const Node *node)
{
    Strs languages = LANGUAGE_VIRTUALS;
    vec_each (language, &languages)
        vec_each (edge, &node->edges)
            if (strs_contain(edge->virtuals, *language))
                return edge->node;
    return NULL;
}

const char *node_namespace(Arena *arena, const Node *node)
{
    const char *colon = node->rules ? strchr(node->rules, ':') : NULL;
    return colon ? str_slice(arena, node->rules, (size_t)(colon - node->rules)) : NULL;
}

bool node_is_in(const Node *node, const char *repo)
{
    return node->rules && str_starts(node->rules, repo) && node->rules[strlen(repo)] == ':';
}

const Variant *variants_find(const Variants *variants, const char *name)
{
    vec_each (variant, variants)
        if (str_eq(variant->name, name))
            return variant;
    return NULL;
}

const Variant *node_variant(const Node *node, const char *name)
{
    return variants_find(&node->variants, name);
}

bool node_enables(const Node *node, const char *variant)
{
    const Variant *found = node_variant(node, variant);
    return found && strs_contain(found->values, "true");
}

static int compare_variants(const void *a, const void *b)
{
    return strcmp(((const Variant *)a)->name, ((const Variant *)b)->name);
}

static int compare_edges(const void *a, const void *b)
{
    const Node *left = ((const Edge *)a)->node, *right = ((const Edge *)b)->node;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->hash, right->hash);
}

/* Sorts numerically: 80, 90, 100. */
static int compare_values(const void *a, const void *b)
{
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    size_t left_digits = strspn(left, "0123456789"), right_digits = strspn(right, "0123456789");
    if (left_digits != right_digits)
        return left_digits < right_digits ? -1 : 1;
    return strcmp(left, right);
}

static void hash_count(Sha256 *sha, size_t count)
{
    const unsigned char bytes[] = {count & 255, count >> 8 & 255, count >> 16 & 255,
                                   count >> 24 & 255};
    sha256_add(sha, bytes, sizeof bytes);
}

static void hash_list(Sha256 *sha, Strs list)
{
    hash_count(sha, list.len);
    vec_each (item, &list)
        sha256_add_field(sha, *item);
}

static void hash_variants(Sha256 *sha, const Variants *variants)
{
    hash_count(sha, variants->len);
    vec_each (variant, variants) {
        sha256_add_field(sha, variant->name);
        hash_list(sha, variant->values);
    }
}

static const char *base32(Arena *arena, const unsigned char *digest)
{
    char *text = arena_alloc(arena, HASH_LENGTH + 1);
    for (size_t i = 0; i < HASH_LENGTH; i++) {
        size_t bit = i * 5;
        unsigned pair = (unsigned)digest[bit / 8] << 8 | digest[bit / 8 + 1];
        text[i] = "abcdefghijklmnopqrstuvwxyz234567"[pair >> (11 - bit % 8) & 31];
    }
    return text;
}

/* Stores, lockfiles and caches hold these hashes: changing what goes in needs a new format. */
void node_seal(Arena *arena, Node *node)
{
    vec_sort(&node->variants, compare_variants);
    vec_each (variant, &node->variants)
        vec_sort(&variant->values, compare_values);
    vec_sort(&node->flags, compare_variants);
    vec_sort(&node->edges, compare_edges);

    Sha256 sha;
    sha256_start(&sha);
    hash_list(&sha,
              STRS(node->external ? "external" : "built", node->name, node->version.text,
                   node->platform, node->os, node->target, node->glibc, node->source, node->rules));
    hash_variants(&sha, &node->variants);
    hash_variants(&sha, &node->flags);
    vec_each (edge, &node->edges) {
        strs_sort_unique(&edge->virtuals);
        node->height = edge->node->height < node->height ? node->height : edge->node->height + 1;
        sha256_add_field(&sha, edge->node->hash);
        hash_count(&sha, edge->types);
        hash_list(&sha, edge->virtuals);
    }
    if (node->version.has_ref)
        hash_list(&sha, STRS("git", version_ref(node->version)));
    if (node->build_spec) {
        hash_list(&sha, STRS("spliced", node->build_spec->hash));
        node->height =
            node->build_spec->height < node->height ? node->height : node->build_spec->height + 1;
    }
    unsigned char digest[SHA256_SIZE];
    sha256_finish(&sha, digest);
    node->hash = base32(arena, digest);
}

static void format_variants(Buf *buf, const Node *node)
{
    Spec spec = {0};
    vec_each (variant, &node->variants)
        if (variant->values.len)
            vec_push(buf->arena, &spec.terms,
                     (Term){.name = variant->name, .values = variant->values});
    vec_each (flag, &node->flags)
        vec_push(buf->arena, &spec.terms,
                 (Term){.kind = TERM_FLAGS, .name = flag->name, .values = flag->values});
    const char *text = spec_format(buf->arena, &spec);
    buf_fmt(buf, "%s%s", *text && !strchr("+~", *text) ? " " : "", text);
}

const char *node_format_variants(Arena *arena, const Node *node)
{
    Buf buf = {.arena = arena};
    format_variants(&buf, node);
    return buf_text(&buf);
}

bool node_provides(const Node *node, const char *virtual_name)
{
    vec_each (provision, &node->provides)
        if (str_eq(provision->name, virtual_name))
            return true;
    return false;
}

const char *node_format(Arena *arena, const Node *node)
{
    return str_fmt(arena, "%s@%s%s", node->name, version_format(arena, node->version),
                   node_format_variants(arena, node));
}

const char *node_label(Arena *arena, const Node *node)
{
    return str_fmt(arena, "%s@%s%s%.*s", node->name, version_format(arena, node->version),
                   node->hash ? "/" : "", SHORT_HASH_LENGTH, node->hash ? node->hash : "");
}

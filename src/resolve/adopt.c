#include "resolve/adopt.h"

#include "resolve/identity.h"

static Strs copy_strs(Arena *arena, Strs strs)
{
    Strs copy = {.items = arena_array(arena, strs.len, sizeof *copy.items), .len = strs.len};
    for (size_t i = 0; i < strs.len; i++)
        copy.items[i] = str_dup(arena, strs.items[i]);
    return copy;
}

static Variants copy_variants(Arena *arena, Variants variants)
{
    Variants copy = {.items = arena_copy(arena, variants.items, variants.len * sizeof(Variant)),
                     .len = variants.len};
    vec_each (variant, &copy) {
        variant->name = str_dup(arena, variant->name);
        variant->values = copy_strs(arena, variant->values);
    }
    return copy;
}

/* The version, the facts, the attributes and the provisions' names come from recipes, config and
 * the host, which outlive the solve. */
static Node *copy_node(Arena *arena, const Node *node)
{
    Node *copy = arena_copy(arena, node, sizeof *node);
    copy->name = str_dup(arena, node->name);
    copy->target = node->target ? str_dup(arena, node->target) : NULL;
    copy->rules = node->rules ? str_dup(arena, node->rules) : NULL;
    copy->hash = NULL;
    copy->variants = copy_variants(arena, node->variants);
    copy->flags = copy_variants(arena, node->flags);
    copy->edges.items = arena_copy(arena, node->edges.items, node->edges.len * sizeof(Edge));
    copy->provides.items =
        arena_copy(arena, node->provides.items, node->provides.len * sizeof(Provision));
    copy->edges.cap = copy->provides.cap = 0;
    vec_each (edge, &copy->edges)
        edge->virtuals = copy_strs(arena, edge->virtuals);
    return copy;
}

typedef struct {
    Workspace *workspace;
    Arena *scratch;
    Map *known;  /* by the hash of a draft */
    Map adopted; /* the same, for the drafts of this graph */
} Adoption;

/* A draft is a node as the solver leaves it, with no source or rules. Those follow from the rest,
 * so equal drafts become equal nodes. */
static bool adopt(Adoption *adoption, Node **place, Err *err)
{
    Arena *arena = adoption->workspace->arena;
    Node *draft = *place;
    if (draft->hash) {
        Node *sealed = map_get(&adoption->adopted, draft->hash);
        *place = sealed ? sealed : draft;
        return true;
    }
    vec_each (edge, &draft->edges)
        if (!adopt(adoption, &edge->node, err))
            return false;
    node_seal(adoption->scratch, draft);
    /* An external's hash leaves out its prefix. */
    const char *key = draft->external
                          ? str_fmt(adoption->scratch, "%s%s", draft->hash, draft->external)
                          : draft->hash;
    if (!(*place = map_get(adoption->known, key))) {
        *place = copy_node(arena, draft);
        Graph alone = {.roots = {.items = place, .len = 1}};
        if (!identity_seal(adoption->workspace, &alone, err))
            return false;
        map_put(arena, adoption->known, str_dup(arena, key), *place);
    }
    map_put(adoption->scratch, &adoption->adopted, draft->hash, *place);
    return true;
}

bool adopt_graph(Workspace *workspace, Arena *scratch, Map *known, Graph *graph, Err *err)
{
    Adoption adoption = {.workspace = workspace, .scratch = scratch, .known = known};
    Nodes drafts = graph->roots;
    *graph = (Graph){0};
    vec_each (root, &drafts) {
        if (!adopt(&adoption, root, err))
            return false;
        vec_push(workspace->arena, &graph->roots, *root);
    }
    return true;
}

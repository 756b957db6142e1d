#include "spec/rewire.h"

const Edge *rewire_matching_edge(const Node *node, const Edge *edge)
{
    const Edge *provider = NULL;
    vec_each (each, &node->edges) {
        if (each->types != edge->types)
            continue;
        if (str_eq(each->node->name, edge->node->name))
            return each;
        if (edge->virtuals.len && strs_equal(each->virtuals, edge->virtuals))
            provider = each;
    }
    return provider;
}

static bool has_same_dependencies(const Node *a, const Node *b)
{
    vec_each (edge, &a->edges) {
        const Edge *other = rewire_matching_edge(b, edge);
        if (!other || !str_eq(other->node->hash, edge->node->hash))
            return false;
    }
    return true;
}

Node *rewire_node(Arena *arena, Node *node, Nodes dependencies)
{
    Node *copy = arena_copy(arena, node, sizeof *node);
    copy->build_spec = node->build_spec ? node->build_spec : node;
    copy->height = 0;
    copy->edges = (__typeof__(copy->edges)){0};
    for (size_t i = 0; i < node->edges.len; i++) {
        vec_push(arena, &copy->edges, node->edges.items[i]);
        copy->edges.items[i].node = dependencies.items[i];
    }
    if (has_same_dependencies(copy, copy->build_spec))
        return copy->build_spec;
    node_seal(arena, copy);
    return copy;
}

typedef struct {
    Arena *arena;
    RewireChoice *choose;
    void *context;
    Map done; /* by hash */
} Rewiring;

static Node *rewire(Rewiring *rewiring, Node *node)
{
    Node *result = map_get(&rewiring->done, node->hash);
    /* An external's files are not ours to change, even if its dependencies are known. */
    if (result || node->external)
        return result ? result : node;
    Nodes dependencies = {0};
    bool is_changed = false;
    vec_each (edge, &node->edges) {
        Node *chosen = edge->node;
        if (edge->types & DEP_RUNTIME) {
            chosen = rewiring->choose(rewiring->context, edge);
            chosen = chosen ? chosen : rewire(rewiring, edge->node);
        }
        is_changed |= !str_eq(chosen->hash, edge->node->hash);
        vec_push(rewiring->arena, &dependencies, chosen);
    }
    result = is_changed ? rewire_node(rewiring->arena, node, dependencies) : node;
    map_put(rewiring->arena, &rewiring->done, node->hash, result);
    return result;
}

Node *rewire_below(Arena *arena, Node *node, RewireChoice *choose, void *context)
{
    return rewire(&(Rewiring){arena, choose, .context = context}, node);
}

static void pair_below(Arena *arena, const Node *from, const Node *to, Map *pairs)
{
    map_put(arena, pairs, from->hash, to);
    vec_each (edge, &from->edges) {
        const Edge *other = edge->types & DEP_RUNTIME ? rewire_matching_edge(to, edge) : NULL;
        if (other && !map_get(pairs, edge->node->hash))
            pair_below(arena, edge->node, other->node, pairs);
    }
}

Map rewire_counterparts(Arena *arena, const Node *from, const Node *to)
{
    Map pairs = {0}, by_name = {0};
    pair_below(arena, from, to, &pairs);
    Nodes old = node_closure(arena, from, DEP_RUNTIME, DEP_RUNTIME),
          new = node_closure(arena, to, DEP_RUNTIME, DEP_RUNTIME);
    vec_each (node, &new)
        map_put(arena, &by_name, (*node)->name, *node);
    /* A replacement may reach a package by other edges than the old library did. */
    vec_each (node, &old)
        if (!map_get(&pairs, (*node)->hash))
            map_put(arena, &pairs, (*node)->hash, map_get(&by_name, (*node)->name));
    return pairs;
}

GpuArchs node_gpus(Arena *arena, const Node *node, GpuKind kind)
{
    GpuArchs gpus = {0};
    Err not_an_architecture = err_new(arena);
    GpuArch arch;
    vec_each (variant, &node->variants)
        vec_each (value, &variant->values)
            if (gpu_variant_kind(variant->name) == kind &&
                gpu_arch_parse(arena, kind, *value, &arch, &not_an_architecture))
                vec_push(arena, &gpus, arch);
    return gpus;
}

GpuArchs rewire_needed_gpus(Arena *arena, const Node *user, const Node *old, GpuKind kind)
{
    GpuArchs own = node_gpus(arena, user, kind);
    return own.len ? own : node_gpus(arena, old, kind);
}

bool rewire_replaces(const Node *counterpart, const Node *old)
{
    return counterpart && !str_eq(node_as_built(counterpart)->hash, node_as_built(old)->hash);
}

Strs rewire_built_against(Arena *arena, const Node *node)
{
    Strs replaced = {0};
    Map counterparts = rewire_counterparts(arena, node->build_spec, node);
    Nodes below = node_closure(arena, node->build_spec, DEP_RUNTIME, DEP_RUNTIME);
    vec_each (old, &below)
        if (rewire_replaces(map_get(&counterparts, (*old)->hash), *old))
            vec_push(arena, &replaced,
                     str_fmt(arena, "%s@%s/%s", (*old)->name, (*old)->version.text, (*old)->hash));
    return replaced;
}

Nodes graph_unspliced_nodes(Arena *arena, const Graph *graph)
{
    Nodes all = graph_nodes(arena, graph), others = graph_build_specs(arena, all), kept = {0};
    vec_extend(arena, &all, &others);
    vec_each (node, &all)
        if (!(*node)->build_spec)
            vec_push(arena, &kept, *node);
    return kept;
}

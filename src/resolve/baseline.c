#include "resolve/baseline.h"

#include "spec/interconnect.h"

/* Adds to `hashes` every node that reaches one of them by edges of these types. */
static void add_dependents(Arena *arena, Nodes build_order, unsigned types, Map *hashes)
{
    vec_each (node, &build_order)
        vec_each (edge, &(*node)->edges)
            if ((edge->types & types) && map_get(hashes, edge->node->hash))
                map_put(arena, hashes, (*node)->hash, *node);
}

static Map moving_and_above(Arena *arena, const Baseline *baseline, Nodes build_order)
{
    Map hashes = {0};
    vec_each (node, &build_order)
        if (map_get(&baseline->moves, (*node)->name) ||
            map_get(&baseline->superseded, (*node)->hash))
            map_put(arena, &hashes, (*node)->hash, *node);
    add_dependents(arena, build_order, DEP_ANY, &hashes);
    return hashes;
}

Map baseline_affected(Arena *arena, const Baseline *baseline, const Graph *graph)
{
    Nodes order = graph_build_order(arena, graph);
    Map hashes = moving_and_above(arena, baseline, order);
    vec_each (node, &order)
        if (map_find(&baseline->stale, (*node)->hash))
            map_put(arena, &hashes, (*node)->hash, *node);
    add_dependents(arena, order, DEP_RUNTIME, &hashes);
    return hashes;
}

static Precedent *add_precedent(Arena *arena, Precedents *precedents, const char *name, Node *node)
{
    Precedent *precedent = precedent_of(precedents, name);
    if (!precedent) {
        precedent = arena_make(arena, Precedent);
        map_put(arena, &precedents->by_name, name, precedent);
    }
    vec_push(arena, &precedent->nodes, node);
    return precedent;
}

/* What the roots link or run comes first, so that it wins over a build tool of the same name. */
static Nodes nodes_by_importance(Arena *arena, const Graph *graph)
{
    Nodes all = {0}, everything = graph_nodes(arena, graph), unique = {0};
    Map seen = {0};
    vec_extend(arena, &all, &graph->roots);
    vec_each (root, &graph->roots) {
        Nodes below = node_closure(arena, *root, DEP_RUNTIME, DEP_RUNTIME);
        vec_extend(arena, &all, &below);
    }
    vec_extend(arena, &all, &everything);
    vec_each (node, &all) {
        if (!map_get(&seen, (*node)->hash))
            vec_push(arena, &unique, *node);
        map_put(arena, &seen, (*node)->hash, *node);
    }
    return unique;
}

/* Installs for older CPUs may have been reused, so the graph's target is the most specific one. */
static void keep_target(Nodes nodes, Facts *facts)
{
    const Target *best = NULL;
    vec_each (node, &nodes) {
        const Target *target = (*node)->target ? map_get(&facts->targets, (*node)->target) : NULL;
        if (target && (!best || target->ancestors.len > best->ancestors.len))
            best = target;
    }
    if (best && str_eq(facts_family(facts, best->name), facts_family(facts, facts->target)))
        facts->target = best->name;
}

static void describe(Arena *arena, const Baseline *baseline, const Node *node, Precedent *out)
{
    const Range *range = map_get(&baseline->moves, node->name);
    out->moves = range != NULL;
    out->range = range ? *range : (Range){0};
    if (out->nodes.len == 1 && !node->external)
        vec_each (variant, &node->variants)
            vec_push(
                arena, &out->values.terms,
                (Term){.kind = TERM_VARIANT, .name = variant->name, .values = variant->values});
}

Precedents *baseline_precedents(Arena *arena, const Baseline *baseline, Specs requests,
                                Facts *facts)
{
    Precedents *precedents = arena_make(arena, Precedents);
    Graph graph = {0};
    bool has_new = false;
    vec_each (request, &requests) {
        Node *root = map_get(&baseline->roots, spec_format(arena, *request));
        has_new |= !root && !(*request)->hash;
        if (root)
            vec_push(arena, &graph.roots, root);
        if (root && (*request)->name && !str_eq(root->name, (*request)->name))
            add_precedent(arena, precedents, (*request)->name, root);
    }
    /* A spec that was added or edited since takes after the whole environment. */
    if (has_new)
        map_each (entry, &baseline->roots)
            vec_push(arena, &graph.roots, entry->value);
    Nodes nodes = nodes_by_importance(arena, &graph);
    Map affected = baseline_affected(arena, baseline, &graph);
    Map above = moving_and_above(arena, baseline, graph_build_order(arena, &graph));
    precedents->interconnect = has_new ? NULL : ETHERNET;
    vec_each (node, &nodes) {
        if (map_get(&baseline->superseded, (*node)->hash))
            continue;
        Precedent *precedent = add_precedent(arena, precedents, (*node)->name, *node);
        describe(arena, baseline, *node, precedent);
        precedent->is_dependent |= map_get(&above, (*node)->hash) != NULL;
        if ((*node)->external ? !map_find(&baseline->stale, (*node)->hash)
                              : !map_get(&affected, (*node)->hash))
            vec_push(arena, &precedent->kept, *node);
        if (interconnect_of_node(*node))
            precedents->interconnect = interconnect_of_node(*node);
    }
    keep_target(nodes, facts);
    return precedents;
}

void baseline_add_kept(Arena *arena, const Precedent *precedent, Nodes *candidates)
{
    vec_each (kept, &precedent->kept) {
        bool is_there = false;
        vec_each (candidate, candidates)
            is_there |= str_eq((*candidate)->hash, (*kept)->hash);
        if (!is_there)
            vec_push(arena, candidates, *kept);
    }
}

Node *baseline_by_hash(const Precedents *precedents, const char *prefix)
{
    map_each (entry, &precedents->by_name)
        vec_each (node, &((const Precedent *)entry->value)->nodes)
            if (str_starts((*node)->hash, prefix))
                return *node;
    return NULL;
}

Nodes baseline_filter(Arena *arena, const Precedents *precedents, Nodes installs)
{
    Nodes fitting = {0};
    vec_each (install, &installs) {
        Nodes below = node_closure(arena, *install, DEP_ANY, DEP_ANY);
        bool has_moving = false;
        vec_each (node, &below) {
            const Precedent *precedent = precedent_of(precedents, (*node)->name);
            has_moving |= precedent && precedent->moves;
        }
        if (!has_moving)
            vec_push(arena, &fitting, *install);
    }
    return fitting;
}

void baseline_keep_commits(Arena *arena, const Precedents *precedents, const Graph *graph)
{
    Nodes nodes = precedents ? graph_nodes(arena, graph) : (Nodes){0};
    vec_each (node, &nodes) {
        const Precedent *precedent = precedent_of(precedents, (*node)->name);
        if ((*node)->hash || (*node)->external || !precedent || precedent->moves)
            continue;
        vec_each (old, &precedent->nodes)
            if (version_compare((*old)->version, (*node)->version) == 0 && (*old)->source &&
                str_starts((*old)->source, "commit:"))
                (*node)->source = (*old)->source;
    }
}

#include "concretize/extract.h"

#include "concretize/knob.h"
#include "concretize/rules.h"
#include "concretize/unit.h"

static Node *node_of(Solver *solver, Unit *unit, Node **nodes);

static Strs chosen_values(Solver *solver, const Knob *knob)
{
    Strs values = {0};
    vec_each (value, &knob->values)
        if (sat_holds(solver->sat, (*value)->lit))
            vec_push(solver->arena, &values, (*value)->name);
    strs_sort_unique(&values);
    return values;
}

typedef struct {
    int rank;
    const char *text;
    Strs flags;
} FlagList;

static int compare_flag_lists(const void *left, const void *right)
{
    const FlagList *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank : strcmp(a->text, b->text);
}

/* Each list keeps its order and its repeats. The request's comes last, where it wins. */
static Strs chosen_flags(Solver *solver, const Knob *knob)
{
    Arena *arena = solver->arena;
    VEC(FlagList) lists = {0};
    vec_each (value, &knob->values) {
        vec_each (setter, &(*value)->setters)
            if (sat_holds(solver->sat, setter->when))
                vec_push(arena, &lists, (FlagList){(int)setter->by, "", setter->term->values});
        vec_each (broadcast, &solver->broadcasts)
            if (sat_holds(solver->sat, (*value)->forced) &&
                sat_holds(solver->sat, broadcast->when) &&
                str_eq(broadcast->term->name, knob->name) &&
                strs_contain(broadcast->term->values, (*value)->name))
                vec_push(arena, &lists, (FlagList){-1, "", broadcast->term->values});
    }
    vec_each (list, &lists)
        list->text = strs_join(arena, list->flags, " ");
    vec_sort(&lists, compare_flag_lists);
    Strs flags = {0}, used = {0}, chosen = chosen_values(solver, knob);
    vec_each (list, &lists) {
        bool applies = !strs_contain(used, list->text);
        vec_each (flag, &list->flags)
            applies &= strs_contain(chosen, *flag);
        if (applies) {
            vec_push(arena, &used, list->text);
            vec_extend(arena, &flags, &list->flags);
        }
    }
    return flags;
}

static void add_variants(Solver *solver, const Unit *unit, Node *node)
{
    vec_each (at, &unit->knobs) {
        const Knob *knob = *at;
        Strs flags = knob->is_flags ? chosen_flags(solver, knob) : (Strs){0};
        if (flags.len)
            vec_push(solver->arena, &node->flags, (Variant){knob->name, VARIANT_MULTI, flags});
        for (size_t i = 0; i < knob->defines.len; i++)
            if (sat_holds(solver->sat, knob->defines.items[i]))
                vec_push(
                    solver->arena, &node->variants,
                    (Variant){knob->name, knob->rules.items[i]->kind, chosen_values(solver, knob)});
    }
}

static void add_edge(Solver *solver, const Unit *unit, const Link *link, Node *node, Node **nodes)
{
    unsigned types = 0;
    vec_each (use, &link->uses)
        if (sat_holds(solver->sat, use->when))
            types |= rule_types(solver, unit, use->rule);
    if (!types)
        return;
    Unit *to = link->to[sat_holds(solver->sat, link->via[0]) ? 0 : 1];
    Node *child = node_of(solver, to, nodes);
    size_t at = 0;
    while (at < node->edges.len && node->edges.items[at].node != child)
        at++;
    if (at == node->edges.len)
        vec_push(solver->arena, &node->edges, (Edge){.node = child});
    node->edges.items[at].types |= types;
    if (to->is_virtual)
        strs_add(solver->arena, &node->edges.items[at].virtuals, to->name);
}

static void add_provisions(Solver *solver, const Recipe *recipe, Node *node)
{
    if (recipe)
        vec_each (rule, &recipe->provides)
            if (cond_holds(rule->when, node, solver->facts))
                vec_push(solver->arena, &node->provides,
                         (Provision){rule->spec->name, rule->spec->versions});
    Strs languages = STRS("c", "cxx", "fortran");
    vec_each (language, &languages) {
        bool known = !external_compiles(&node->attributes, *language);
        vec_each (provision, &node->provides)
            known |= str_eq(provision->name, *language);
        if (!known)
            vec_push(solver->arena, &node->provides, (Provision){.name = *language});
    }
}

static Node *node_of(Solver *solver, Unit *unit, Node **nodes)
{
    unit = unit_resolved(solver, unit);
    if (nodes[unit->id])
        return nodes[unit->id];
    const Candidate *candidate = unit_candidate(solver, unit);
    if (candidate && candidate->node->hash)
        return nodes[unit->id] = candidate->node;
    Node *node = nodes[unit->id] = arena_make(solver->arena, Node);
    if (candidate) {
        *node = *candidate->node;
    } else {
        const Facts *facts = solver->facts;
        *node = (Node){.name = unit->name,
                       .version = unit->versions.items[unit_version_index(solver, unit)],
                       .platform = facts->platform,
                       .os = facts->os,
                       .target = facts->target,
                       .glibc = facts->glibc};
        add_variants(solver, unit, node);
        vec_each (link, &unit->links)
            add_edge(solver, unit, *link, node, nodes);
    }
    add_provisions(solver, unit->package->recipe, node);
    return node;
}

Graph extract_graph(Solver *solver, Node ***by_unit)
{
    Node **nodes = arena_array(solver->arena, solver->units.len, sizeof *nodes);
    Graph graph = {0};
    vec_each (root, &solver->roots)
        vec_push(solver->arena, &graph.roots, node_of(solver, *root, nodes));
    if (by_unit)
        *by_unit = nodes;
    return graph;
}

#include "concretize/walk.h"

#include "concretize/installs.h"
#include "concretize/knob.h"
#include "concretize/rules.h"
#include "concretize/site.h"
#include "concretize/unit.h"

static int compare_by_name(const void *left, const void *right)
{
    const Unit *a = *(Unit *const *)left, *b = *(Unit *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : a->slot - b->slot;
}

static int compare_by_depth(const void *left, const void *right)
{
    const Unit *a = *(Unit *const *)left, *b = *(Unit *const *)right;
    return a->depth != b->depth ? a->depth - b->depth : compare_by_name(left, right);
}

static bool add_child(Solver *solver, Unit *parent, Unit *child)
{
    vec_each (known, &parent->children)
        if (*known == child)
            return false;
    vec_push(solver->arena, &parent->children, child);
    return true;
}

static void list_children_first(Solver *solver, Unit *unit, size_t *place, Units *out)
{
    if (place[unit->id])
        return;
    place[unit->id] = SIZE_MAX;
    vec_sort(&unit->children, compare_by_name);
    vec_each (child, &unit->children)
        list_children_first(solver, *child, place, out);
    vec_push(solver->arena, out, unit);
    place[unit->id] = out->len;
    unit->depth = 0;
}

/* By the longest path from a root, then by name. An edge that closes a cycle does not count. */
static void order_units(Solver *solver)
{
    size_t *place = arena_array(solver->arena, solver->units.len, sizeof *place);
    Units *order = &solver->order;
    order->len = 0;
    vec_each (root, &solver->roots)
        list_children_first(solver, *root, place, order);
    for (size_t i = order->len; i--;) {
        const Unit *unit = order->items[i];
        vec_each (child, &unit->children)
            if (place[(*child)->id] < place[unit->id] && (*child)->depth <= unit->depth)
                (*child)->depth = unit->depth + 1;
    }
    vec_each (unit, order) {
        const Unit *first = unit_find(solver, (*unit)->package, 0);
        if (first->depth > (*unit)->depth)
            (*unit)->depth = first->depth;
    }
    vec_sort(order, compare_by_depth);
}

/* Whether the node's version and variants are as wished. */
static bool grants(const Solver *solver, const Node *node, const Spec *wish, bool with_terms)
{
    Spec local = {.versions = wish->versions};
    if (with_terms) {
        local.terms = wish->terms;
        local.hash = wish->hash;
    }
    return node_meets(node, &local, solver->facts);
}

static bool grants_all(const Solver *solver, const Unit *unit, const Node *node, bool with_terms)
{
    vec_each (wish, &unit->wishes)
        if (sat_holds(solver->sat, wish->when) && !grants(solver, node, wish->spec, with_terms))
            return false;
    return true;
}

static Strs guess_values(Solver *solver, const Unit *unit, const VariantRule *rule)
{
    Strs wished = {0};
    vec_each (wish, &unit->wishes) {
        const Term *term = spec_term(wish->spec, rule->name);
        if (term && sat_holds(solver->sat, wish->when))
            vec_extend(solver->arena, &wished, &term->values);
    }
    Strs defaults = knob_defaults(solver, unit, rule);
    if (wished.len && rule->kind == VARIANT_MULTI && !rule->groups.len)
        vec_extend(solver->arena, &wished, &defaults);
    return wished.len ? wished : defaults;
}

static Node *guess_build(Solver *solver, const Unit *unit)
{
    Node *node = arena_make(solver->arena, Node);
    node->name = unit->name;
    size_t rank = 0;
    do
        node->version = unit->versions.items[unit->version_order.items[rank]];
    while (!grants_all(solver, unit, node, false) && ++rank < unit->version_order.len);
    if (rank == unit->version_order.len)
        return NULL;
    /* A variant may exist only under one that is defined after it. */
    for (size_t before = SIZE_MAX; node->variants.len != before;) {
        before = node->variants.len;
        vec_each (knob, &unit->knobs) {
            size_t last = node_variant(node, (*knob)->name) ? 0 : (*knob)->rules.len;
            while (last && !cond_holds((*knob)->rules.items[last - 1]->when, node, solver->facts))
                last--;
            const VariantRule *rule = last ? (*knob)->rules.items[last - 1] : NULL;
            if (rule)
                vec_push(solver->arena, &node->variants,
                         (Variant){rule->name, rule->kind, guess_values(solver, unit, rule)});
        }
    }
    return node;
}

static Unit *unit_of(Solver *solver, const Node *node)
{
    return unit_named(solver, node->name, 0);
}

/* Whether what the install links is what the walk has taken those packages to be. */
static bool needs_agree(Solver *solver, const Node *install)
{
    vec_each (edge, &install->edges) {
        if (!(edge->types & DEP_RUNTIME) || edge->node->external)
            continue;
        const Unit *unit = unit_of(solver, edge->node);
        const Node *taken = unit->guess ? unit->guess : unit->needed_as;
        if (taken ? !str_eq(taken->hash, edge->node->hash)
                  : !grants_all(solver, unit, edge->node, true))
            return false;
    }
    return true;
}

static void note_needs(Solver *solver, const Node *install)
{
    vec_each (edge, &install->edges) {
        Unit *unit = edge->types & DEP_RUNTIME ? unit_of(solver, edge->node) : NULL;
        if (unit && !unit->needed_as) {
            unit->needed_as = edge->node;
            note_needs(solver, edge->node);
        }
    }
}

static Node *guess_node(Solver *solver, const Unit *unit, bool *is_built)
{
    Loc ignored;
    if (unit->needed_as && grants_all(solver, unit, unit->needed_as, true))
        return unit->needed_as;
    vec_each (candidate, &unit->package->candidates)
        if (grants_all(solver, unit, candidate->node, true) && needs_agree(solver, candidate->node))
            return candidate->node;
    *is_built = true;
    if (package_unbuildable(solver->catalog, unit->package, &ignored) || !unit->version_order.len)
        return NULL;
    return guess_build(solver, unit);
}

typedef struct {
    Units queue;
    VEC(unsigned char) visits; /* by id */
} Walk;

static void wish_for(Solver *solver, Walk *walk, Unit *parent, Unit *child, const Spec *spec)
{
    add_child(solver, parent, child);
    bool is_news = spec && (spec->versions.intervals.len || spec->terms.len);
    if (is_news)
        vec_push(solver->arena, &child->wishes, (Wish){spec, LIT_TRUE});
    if (!child->seen || (is_news && child->guess && !grants(solver, child->guess, spec, true))) {
        child->seen = true;
        child->guess = NULL;
        vec_push(solver->arena, &walk->queue, child);
    }
}

static void visit_virtual(Solver *solver, Walk *walk, Unit *unit)
{
    Loc ignored;
    ProviderOptions options = site_provider_options(solver, unit);
    vec_each (option, &options)
        if (option->existing ||
            !package_unbuildable(solver->catalog, option->arc.to->package, &ignored)) {
            wish_for(solver, walk, unit, option->arc.to, NULL);
            return;
        }
}

static void visit(Solver *solver, Walk *walk, Unit *unit)
{
    enum { MOST_VISITS = 3 };
    while (walk->visits.len <= unit->id)
        vec_push(solver->arena, &walk->visits, 0);
    if (walk->visits.items[unit->id]++ >= MOST_VISITS)
        return;
    if (unit->is_virtual) {
        visit_virtual(solver, walk, unit);
        return;
    }
    unit_open(solver, unit);
    bool is_built = false;
    const Node *node = unit->guess = guess_node(solver, unit, &is_built);
    if (!node)
        return;
    note_needs(solver, node);
    vec_each (edge, &node->edges)
        if (edge->types & DEP_RUNTIME)
            wish_for(solver, walk, unit, unit_of(solver, edge->node), NULL);
    if (is_built)
        vec_each (rule, &unit->package->recipe->depends)
            if (rule_types(solver, unit, rule) && cond_holds(rule->when, node, solver->facts))
                wish_for(solver, walk, unit, unit_named(solver, rule->spec->name, 0), rule->spec);
}

void walk_from(Solver *solver, Units starts)
{
    Walk walk = {0};
    vec_each (unit, &starts) {
        (*unit)->seen = true;
        vec_push(solver->arena, &walk.queue, *unit);
    }
    /* Level by level and by name, so that the order of a recipe's rules does not matter. */
    while (walk.queue.len) {
        Units level = walk.queue;
        walk.queue = (Units){0};
        vec_sort(&level, compare_by_name);
        vec_each (unit, &level)
            visit(solver, &walk, *unit);
    }
    order_units(solver);
}

typedef struct {
    bool *reached;
    Units unseen;
} Trace;

static void trace_model(Solver *solver, Unit *unit, Trace *trace)
{
    if (trace->reached[unit->id])
        return;
    trace->reached[unit->id] = true;
    if (!unit->seen) {
        vec_push(solver->arena, &trace->unseen, unit);
        return;
    }
    vec_each (arc, &unit->out) {
        if (!sat_holds(solver->sat, arc->on))
            continue;
        if (add_child(solver, unit, arc->to))
            solver->order_is_doubtful |= arc->to->depth <= unit->depth;
        trace_model(solver, arc->to, trace);
    }
}

bool walk_follow_model(Solver *solver)
{
    Trace trace = {.reached = arena_array(solver->arena, solver->units.len, sizeof(bool))};
    vec_each (root, &solver->roots)
        trace_model(solver, *root, &trace);
    if (!trace.unseen.len)
        return false;
    vec_each (unit, &solver->units)
        (*unit)->needed_as = installs_needed_as(solver, *unit);
    walk_from(solver, trace.unseen);
    solver->order_is_doubtful = false;
    return true;
}

bool walk_mend_order(Solver *solver)
{
    if (!solver->order_is_doubtful)
        return false;
    solver->order_is_doubtful = false;
    order_units(solver);
    return true;
}

#include "concretize/search/expand.h"

#include "concretize/encode/installs.h"
#include "concretize/encode/open.h"
#include "concretize/encode/package.h"
#include "concretize/encode/recipe_rules.h"
#include "concretize/encode/variant.h"
#include "concretize/search/providers.h"

static int compare_by_name(const void *left, const void *right)
{
    const Package *a = *(Package *const *)left, *b = *(Package *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : a->copy - b->copy;
}

static int compare_by_depth(const void *left, const void *right)
{
    const Package *a = *(Package *const *)left, *b = *(Package *const *)right;
    return a->depth != b->depth ? a->depth - b->depth : compare_by_name(left, right);
}

static bool add_child(Solver *solver, Package *parent, Package *child)
{
    vec_each (known, &parent->children)
        if (*known == child)
            return false;
    vec_push(solver->arena, &parent->children, child);
    return true;
}

static void list_children_first(Solver *solver, Package *package, size_t *place, Packages *out)
{
    if (place[package->id])
        return;
    place[package->id] = SIZE_MAX;
    vec_sort(&package->children, compare_by_name);
    vec_each (child, &package->children)
        list_children_first(solver, *child, place, out);
    vec_push(solver->arena, out, package);
    place[package->id] = out->len;
    package->depth = 0;
}

/* Sorts the packages by their longest path from a root, then by name. An edge that closes a cycle
 * does not count. */
static void order_packages(Solver *solver)
{
    size_t *place = arena_array(solver->arena, solver->packages.len, sizeof *place);
    Packages *order = &solver->order;
    order->len = 0;
    vec_each (root, &solver->roots)
        list_children_first(solver, *root, place, order);
    for (size_t i = order->len; i--;) {
        const Package *package = order->items[i];
        vec_each (child, &package->children)
            if (place[(*child)->id] < place[package->id] && (*child)->depth <= package->depth)
                (*child)->depth = package->depth + 1;
    }
    vec_each (package, order) {
        const Package *first = package_find(solver, (*package)->info, 0);
        if (first->depth > (*package)->depth)
            (*package)->depth = first->depth;
    }
    vec_sort(order, compare_by_depth);
}

/* Says whether the node's version, and with `with_terms` its variants, meet the constraint. */
static bool satisfies(const Solver *solver, const Node *node, const Spec *constraint,
                      bool with_terms)
{
    Spec local = {.versions = constraint->versions};
    if (with_terms) {
        local.terms = constraint->terms;
        local.hash = constraint->hash;
    }
    return node_meets(node, &local, solver->facts);
}

static bool satisfies_all(const Solver *solver, const Package *package, const Node *node,
                          bool with_terms)
{
    vec_each (constraint, &package->constraints)
        if (sat_holds(solver->sat, constraint->when) &&
            !satisfies(solver, node, constraint->spec, with_terms))
            return false;
    return true;
}

static Strs guess_values(Solver *solver, const Package *package, const VariantRule *rule)
{
    Strs required = {0};
    vec_each (constraint, &package->constraints) {
        const Term *term = spec_term(constraint->spec, rule->name);
        if (term && sat_holds(solver->sat, constraint->when))
            vec_extend(solver->arena, &required, &term->values);
    }
    Strs defaults = variant_defaults(solver, package, rule);
    if (required.len && rule->kind == VARIANT_MULTI && !rule->groups.len)
        vec_extend(solver->arena, &required, &defaults);
    return required.len ? required : defaults;
}

static Node *guess_build(Solver *solver, const Package *package)
{
    Node *node = arena_make(solver->arena, Node);
    node->name = package->name;
    size_t rank = 0;
    do
        node->version = package->versions.items[package->version_order.items[rank]];
    while (!satisfies_all(solver, package, node, false) && ++rank < package->version_order.len);
    if (rank == package->version_order.len)
        return NULL;
    /* A variant may exist only under one that is defined after it. */
    for (size_t before = SIZE_MAX; node->variants.len != before;) {
        before = node->variants.len;
        vec_each (variant, &package->variants) {
            size_t last = node_variant(node, (*variant)->name) ? 0 : (*variant)->rules.len;
            while (last &&
                   !cond_holds((*variant)->rules.items[last - 1]->when, node, solver->facts))
                last--;
            const VariantRule *rule = last ? (*variant)->rules.items[last - 1] : NULL;
            if (rule)
                vec_push(solver->arena, &node->variants,
                         (Variant){rule->name, rule->kind, guess_values(solver, package, rule)});
        }
    }
    return node;
}

static Package *package_of(Solver *solver, const Node *node)
{
    return package_named(solver, node->name, 0);
}

/* Says whether the install's dependencies agree with the guesses for those packages. */
static bool needs_agree(Solver *solver, const Node *install)
{
    vec_each (edge, &install->edges) {
        if (!(edge->types & DEP_RUNTIME) || edge->node->external)
            continue;
        const Package *package = package_of(solver, edge->node);
        const Node *taken = package->guess ? package->guess : package->needed_as;
        if (taken ? !str_eq(taken->hash, edge->node->hash)
                  : !satisfies_all(solver, package, edge->node, true))
            return false;
    }
    return true;
}

static void note_needs(Solver *solver, const Node *install)
{
    vec_each (edge, &install->edges) {
        Package *package = edge->types & DEP_RUNTIME ? package_of(solver, edge->node) : NULL;
        if (package && !package->needed_as) {
            package->needed_as = edge->node;
            note_needs(solver, edge->node);
        }
    }
}

static Node *guess_node(Solver *solver, const Package *package, bool *is_built)
{
    Loc ignored;
    if (package->needed_as && satisfies_all(solver, package, package->needed_as, true))
        return package->needed_as;
    vec_each (candidate, &package->info->candidates)
        if (satisfies_all(solver, package, candidate->node, true) &&
            needs_agree(solver, candidate->node))
            return candidate->node;
    *is_built = true;
    if (catalog_unbuildable(solver->catalog, package->info, &ignored) ||
        !package->version_order.len)
        return NULL;
    return guess_build(solver, package);
}

typedef struct {
    Packages queue;
    VEC(unsigned char) visits; /* by id */
} Expansion;

static void reach_child(Solver *solver, Expansion *expansion, Package *parent, Package *child,
                        const Spec *spec)
{
    add_child(solver, parent, child);
    bool is_constrained = spec && (spec->versions.intervals.len || spec->terms.len);
    if (is_constrained)
        vec_push(solver->arena, &child->constraints, (Constraint){spec, LIT_TRUE});
    if (!child->is_expanded ||
        (is_constrained && child->guess && !satisfies(solver, child->guess, spec, true))) {
        child->is_expanded = true;
        child->guess = NULL;
        vec_push(solver->arena, &expansion->queue, child);
    }
}

static void visit_virtual(Solver *solver, Expansion *expansion, Package *package)
{
    Loc ignored;
    ProviderOptions options = providers_ranked(solver, package);
    vec_each (option, &options)
        if (option->existing ||
            !catalog_unbuildable(solver->catalog, option->arc.to->info, &ignored)) {
            reach_child(solver, expansion, package, option->arc.to, NULL);
            return;
        }
}

static void visit(Solver *solver, Expansion *expansion, Package *package)
{
    enum { MOST_VISITS = 3 };
    while (expansion->visits.len <= package->id)
        vec_push(solver->arena, &expansion->visits, 0);
    if (expansion->visits.items[package->id]++ >= MOST_VISITS)
        return;
    if (package->is_virtual) {
        visit_virtual(solver, expansion, package);
        return;
    }
    package_open(solver, package);
    bool is_built = false;
    const Node *node = package->guess = guess_node(solver, package, &is_built);
    if (!node)
        return;
    note_needs(solver, node);
    vec_each (edge, &node->edges)
        if (edge->types & DEP_RUNTIME)
            reach_child(solver, expansion, package, package_of(solver, edge->node), NULL);
    if (is_built)
        vec_each (rule, &package->info->recipe->depends)
            if (recipe_rules_types(solver, package, rule) &&
                cond_holds(rule->when, node, solver->facts))
                reach_child(solver, expansion, package, package_named(solver, rule->spec->name, 0),
                            rule->spec);
}

void expand_from(Solver *solver, Packages starts)
{
    Expansion expansion = {0};
    vec_each (package, &starts) {
        (*package)->is_expanded = true;
        vec_push(solver->arena, &expansion.queue, *package);
    }
    /* Level by level and by name, so that the order of a recipe's rules does not matter. */
    while (expansion.queue.len) {
        Packages level = expansion.queue;
        expansion.queue = (Packages){0};
        vec_sort(&level, compare_by_name);
        vec_each (package, &level)
            visit(solver, &expansion, *package);
    }
    order_packages(solver);
}

typedef struct {
    bool *reached;
    Packages unexpanded;
} Trace;

static void trace_model(Solver *solver, Package *package, Trace *trace)
{
    if (trace->reached[package->id])
        return;
    trace->reached[package->id] = true;
    if (!package->is_expanded) {
        vec_push(solver->arena, &trace->unexpanded, package);
        return;
    }
    vec_each (arc, &package->out) {
        if (!sat_holds(solver->sat, arc->on))
            continue;
        if (add_child(solver, package, arc->to))
            solver->order_is_stale |= arc->to->depth <= package->depth;
        trace_model(solver, arc->to, trace);
    }
}

static bool reaches_placeholder(const Solver *solver, const Package *package, bool *reached)
{
    if (reached[package->id] || !package->is_expanded)
        return package->info->is_placeholder;
    reached[package->id] = true;
    vec_each (arc, &package->out)
        if (sat_holds(solver->sat, arc->on) && reaches_placeholder(solver, arc->to, reached))
            return true;
    return false;
}

/*
 * If the model uses a placeholder, the real providers have to be known, and then for each:
 *
 *   !present(placeholder)
 *
 * Such a model must leave no trace in the order of preference, so that the answer is the same with
 * a recipe index that was checked beforehand.
 */
static bool dismiss_placeholders(Solver *solver)
{
    bool *reached = arena_array(solver->arena, solver->packages.len, sizeof(bool));
    bool is_used = false;
    vec_each (root, &solver->roots)
        is_used = is_used || reaches_placeholder(solver, *root, reached);
    if (!is_used)
        return false;
    repos_need_all_providers(solver->catalog->problem->repos);
    vec_each (placeholder, &solver->placeholders)
        CLAUSE(solver->sat, -(*placeholder)->present);
    solver->placeholders.len = 0;
    return true;
}

bool expand_from_model(Solver *solver)
{
    if (solver->placeholders.len && dismiss_placeholders(solver))
        return true;
    Trace trace = {.reached = arena_array(solver->arena, solver->packages.len, sizeof(bool))};
    vec_each (root, &solver->roots)
        trace_model(solver, *root, &trace);
    if (!trace.unexpanded.len)
        return false;
    vec_each (package, &solver->packages)
        (*package)->needed_as = installs_needed_as(solver, *package);
    expand_from(solver, trace.unexpanded);
    solver->order_is_stale = false;
    return true;
}

bool expand_fix_order(Solver *solver)
{
    if (!solver->order_is_stale)
        return false;
    solver->order_is_stale = false;
    order_packages(solver);
    return true;
}

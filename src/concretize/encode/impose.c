#include "concretize/encode/impose.h"

#include "concretize/encode/condition.h"
#include "concretize/encode/package.h"
#include "concretize/encode/variant.h"
#include "concretize/input/arch.h"
#include "concretize/input/stand_in.h"

static void note_term(Solver *solver, Package *package, const Term *term, Demand demand,
                      bool is_implied);

static bool cond_demands(const Cond *cond, const Term *term)
{
    for (; cond; cond = cond->parent) {
        const Term *own =
            cond->any.len == 1 && !cond->negated ? spec_term(cond->any.items[0], term->name) : NULL;
        if (own && strs_equal(own->values, term->values))
            return true;
    }
    return false;
}

static bool all_definitions_demand(const SolverVariant *variant, const Term *term)
{
    vec_each (rule, &variant->rules)
        if (!cond_demands((*rule)->when, term))
            return false;
    return true;
}

/* Asking for cuda_arch=90 also sets +cuda, without which that variant does not exist. What only
 * some of its definitions need is left to the order of preference. */
static void note_preconditions(Solver *solver, Package *package, const SolverVariant *variant,
                               Demand demand)
{
    const Cond *cond = variant->rules.len ? variant->rules.items[0]->when : NULL;
    for (; cond; cond = cond->parent)
        vec_each (term, &cond->any.items[0]->terms)
            if (all_definitions_demand(variant, term))
                note_term(solver, package, term, demand, true);
}

static void note_term(Solver *solver, Package *package, const Term *term, Demand demand,
                      bool is_implied)
{
    if (term->propagate && !is_implied)
        vec_push(solver->arena, &solver->propagated_terms,
                 (PropagatedTerm){package, term, demand.when});
    solver->is_stale = true;
    SolverVariant *variant = variant_for_term(solver, package, term);
    if (!variant)
        return;
    Strs values = arch_term_values(solver->catalog, variant->architectures, term);
    vec_each (name, &values) {
        Value *value = variant_value_to_set(solver, package, variant, *name);
        if (!value)
            continue;
        value->is_settable = true;
        vec_push(
            solver->arena, &value->setters,
            (Setter){demand.when, demand.by, demand.circular, term, demand.condition, demand.when});
        package->sets_own_values |= demand.condition != NULL;
    }
    if (demand.by == SET_BY_REQUEST && !is_implied)
        note_preconditions(solver, package, variant, demand);
}

static void note_on_providers(Solver *solver, Package *package, const Spec *spec, Demand demand)
{
    bool names_provider = spec->name && !str_eq(spec->name, package->name);
    vec_each (arc, &package->out) {
        if (names_provider && !str_eq(spec->name, arc->to->name))
            continue;
        Demand through = demand;
        through.when = AND(solver->sat, demand.when, arc->on);
        note_settings(solver, arc->to, spec, through);
    }
}

static void note_on_named(Solver *solver, const Spec *spec, Demand demand)
{
    if (!spec->name || (!spec->terms.len && !spec->edges.len))
        return;
    demand.condition = NULL; /* It is about another package. */
    PackageInfo *info = catalog_lookup(solver->catalog, spec->name);
    int copies = package_may_repeat(solver, info) ? MAX_COPIES : 1;
    for (int copy = 0; copy < copies; copy++)
        note_settings(solver, package_get(solver, info, copy), spec, demand);
}

void note_settings(Solver *solver, Package *package, const Spec *spec, Demand demand)
{
    if (demand.when == LIT_FALSE || (!spec->terms.len && !spec->edges.len))
        return;
    if (package->is_virtual) {
        note_on_providers(solver, package, spec, demand);
    } else if (package->state == PACKAGE_STUB) {
        vec_push(solver->arena, &package->pending,
                 (Pending){PENDING_SET, spec, demand.when, demand.by, demand.circular});
    } else {
        vec_each (term, &spec->terms)
            note_term(solver, package, term, demand, false);
        vec_each (edge, &spec->edges) {
            Demand through = demand;
            if (edge->when)
                through.when =
                    AND(solver->sat, demand.when, condition_lit(solver, package, edge->when));
            note_on_named(solver, edge->spec, through);
        }
    }
}

/*
 * Adds one clause for each conjunct of the spec:
 *
 *   when -> meets(p, spec)
 *
 * If only a stand-in could meet it, that holds just where p is an external.
 */
static void enforce(Solver *solver, Package *package, const Spec *spec, Demand demand)
{
    if (package->state == PACKAGE_STUB) {
        vec_push(solver->arena, &package->pending,
                 (Pending){PENDING_IMPOSE, spec, demand.when, demand.by, demand.circular});
        return;
    }
    StandIn choice;
    if (!package->is_virtual && demand.by == SET_BY_RULE &&
        stand_in_needed(solver->catalog, package->info, spec, &choice)) {
        Lit is_external = package_is_external(solver, package);
        vec_push(solver->arena, &solver->stand_in_calls,
                 (StandInCall){AND(solver->sat, demand.when, -is_external), choice});
        demand.when = AND(solver->sat, demand.when, is_external);
    }
    Conjunction all = {0};
    spec_conjoin(solver, package, spec, &all);
    if (all.is_false)
        CLAUSE(solver->sat, -demand.when);
    for (size_t i = 0; i < all.len && !all.is_false; i++)
        CLAUSE(solver->sat, -demand.when, all.items[i]);
    note_settings(solver, package, spec, demand);
}

void impose(Solver *solver, Package *package, const Spec *spec, Demand demand)
{
    if (demand.when == LIT_FALSE)
        return;
    if (!package->is_expanded)
        vec_push(solver->arena, &package->constraints, (Constraint){spec, demand.when});
    enforce(solver, package, spec, demand);
}

void settle_pending(Solver *solver, Package *package)
{
    for (size_t i = 0; i < package->pending.len; i++) {
        Pending pending = package->pending.items[i];
        Demand demand = {pending.lit, pending.by, .circular = pending.circular};
        if (pending.kind == PENDING_QUERY)
            sat_equal(solver->sat, LIT_TRUE, pending.lit, spec_lit(solver, package, pending.spec));
        else if (pending.kind == PENDING_PROVIDES)
            sat_equal(solver->sat, LIT_TRUE, pending.lit,
                      provides_lit(solver, package, pending.spec));
        else if (pending.kind == PENDING_IMPOSE)
            enforce(solver, package, pending.spec, demand);
        else
            note_settings(solver, package, pending.spec, demand);
    }
    package->pending.len = 0;
}

static void note_condition(Solver *solver, Package *package, const Spec *spec, Demand demand)
{
    if (spec->name && !package->is_virtual && !str_eq(spec->name, package->name))
        note_on_named(solver, spec, demand);
    else
        note_settings(solver, package, spec, demand);
}

/*
 * Of the specs that hold, only the first is a setter.
 *
 *   when -> meets(p, spec1) | meets(p, spec2) | ...
 *   when -> at most one of them                       with `exactly_one`
 */
void require_one(Solver *solver, Package *package, Specs specs, bool exactly_one, bool is_optional,
                 Demand demand, Rankings *rankings)
{
    Sat *sat = solver->sat;
    bool is_choice = is_optional || specs.len > 1;
    Lits holds = {0}, ranking = {0};
    Lit earlier = LIT_FALSE;
    vec_each (spec, &specs) {
        Lit lit = condition_lit(solver, package, *spec);
        Demand setting = demand;
        if (is_choice) {
            setting.when = AND(sat, demand.when, lit, -earlier);
            setting.by = demand.by == SET_BY_REQUEST ? SET_BY_RULE : SET_BY_ALTERNATIVE;
            vec_push(solver->arena, &ranking, OR(sat, -demand.when, lit));
        }
        note_condition(solver, package, *spec, setting);
        vec_push(solver->arena, &holds, lit);
        earlier = OR(sat, earlier, lit);
    }
    if (is_choice)
        vec_push(solver->arena, rankings, ranking);
    if (is_optional)
        return;
    CLAUSE(sat, -demand.when, earlier);
    if (exactly_one)
        sat_at_most_one(sat, demand.when, holds);
}

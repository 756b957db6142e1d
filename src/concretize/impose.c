#include "concretize/impose.h"

#include "concretize/arch.h"
#include "concretize/condition.h"
#include "concretize/knob.h"
#include "concretize/unit.h"

static void note_term(Solver *solver, Unit *unit, const Term *term, Demand demand, bool is_implied);

/* Who asks for cuda_arch=90 asks for the +cuda under which alone it exists. */
static void note_preconditions(Solver *solver, Unit *unit, const Knob *knob, Demand demand)
{
    vec_each (rule, &knob->rules)
        if (!(*rule)->when)
            return;
    vec_each (rule, &knob->rules)
        for (const Cond *cond = (*rule)->when; cond; cond = cond->parent)
            if (cond->any.len == 1 && !cond->negated)
                vec_each (term, &cond->any.items[0]->terms)
                    note_term(solver, unit, term, demand, true);
}

static void note_term(Solver *solver, Unit *unit, const Term *term, Demand demand, bool is_implied)
{
    if (term->propagate && !is_implied)
        vec_push(solver->arena, &solver->broadcasts, (Broadcast){unit, term, demand.when});
    solver->is_stale = true;
    Knob *knob = knob_for_term(solver, unit, term);
    if (!knob)
        return;
    Strs values = arch_term_values(solver->catalog, knob->architectures, term);
    vec_each (name, &values) {
        Value *value = knob_value_to_set(solver, unit, knob, *name);
        if (!value)
            continue;
        value->live = true;
        vec_push(solver->arena, &value->setters,
                 (Setter){demand.when, demand.by, demand.circular, term});
    }
    if (demand.by == SET_BY_REQUEST && !is_implied)
        note_preconditions(solver, unit, knob, demand);
}

static void note_on_providers(Solver *solver, Unit *unit, const Spec *spec, Demand demand)
{
    bool names_provider = spec->name && !str_eq(spec->name, unit->name);
    vec_each (arc, &unit->out) {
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
    Package *package = catalog_package(solver->catalog, spec->name);
    int slots = package_may_repeat(solver, package) ? SLOT_COUNT : 1;
    for (int slot = 0; slot < slots; slot++)
        note_settings(solver, unit_get(solver, package, slot), spec, demand);
}

void note_settings(Solver *solver, Unit *unit, const Spec *spec, Demand demand)
{
    if (demand.when == LIT_FALSE || (!spec->terms.len && !spec->edges.len))
        return;
    if (unit->is_virtual) {
        note_on_providers(solver, unit, spec, demand);
    } else if (unit->state == UNIT_STUB) {
        vec_push(solver->arena, &unit->pending,
                 (Pending){PENDING_SET, spec, demand.when, demand.by, demand.circular});
    } else {
        vec_each (term, &spec->terms)
            note_term(solver, unit, term, demand, false);
        vec_each (edge, &spec->edges)
            note_on_named(solver, edge->spec, demand);
    }
}

static void enforce(Solver *solver, Unit *unit, const Spec *spec, Demand demand)
{
    if (unit->state == UNIT_STUB) {
        vec_push(solver->arena, &unit->pending,
                 (Pending){PENDING_IMPOSE, spec, demand.when, demand.by, demand.circular});
        return;
    }
    Conjunction all = {0};
    spec_conjoin(solver, unit, spec, &all);
    if (all.is_false)
        CLAUSE(solver->sat, -demand.when);
    for (size_t i = 0; i < all.len && !all.is_false; i++)
        CLAUSE(solver->sat, -demand.when, all.items[i]);
    note_settings(solver, unit, spec, demand);
}

void impose(Solver *solver, Unit *unit, const Spec *spec, Demand demand)
{
    if (demand.when == LIT_FALSE)
        return;
    if (!unit->seen)
        vec_push(solver->arena, &unit->wishes, (Wish){spec, demand.when});
    enforce(solver, unit, spec, demand);
}

void settle_pending(Solver *solver, Unit *unit)
{
    for (size_t i = 0; i < unit->pending.len; i++) {
        Pending pending = unit->pending.items[i];
        Demand demand = {pending.lit, pending.by, pending.circular};
        if (pending.kind == PENDING_QUERY)
            sat_equal(solver->sat, LIT_TRUE, pending.lit, spec_lit(solver, unit, pending.spec));
        else if (pending.kind == PENDING_OFFER)
            sat_equal(solver->sat, LIT_TRUE, pending.lit, offer_lit(solver, unit, pending.spec));
        else if (pending.kind == PENDING_IMPOSE)
            enforce(solver, unit, pending.spec, demand);
        else
            note_settings(solver, unit, pending.spec, demand);
    }
    unit->pending.len = 0;
}

static void note_condition(Solver *solver, Unit *unit, const Spec *spec, Demand demand)
{
    if (spec->name && !unit->is_virtual && !str_eq(spec->name, unit->name))
        note_on_named(solver, spec, demand);
    else
        note_settings(solver, unit, spec, demand);
}

void require_one(Solver *solver, Unit *unit, Specs specs, bool exactly_one, bool is_optional,
                 Demand demand, Rankings *rankings)
{
    Sat *sat = solver->sat;
    bool is_choice = is_optional || specs.len > 1;
    Lits holds = {0}, ranking = {0};
    Lit earlier = LIT_FALSE;
    vec_each (spec, &specs) {
        Lit lit = condition_lit(solver, unit, *spec);
        Demand setting = demand;
        if (is_choice) {
            setting.when = AND(sat, demand.when, lit, -earlier);
            setting.by = demand.by == SET_BY_REQUEST ? SET_BY_RULE : SET_BY_ALTERNATIVE;
            vec_push(solver->arena, &ranking, OR(sat, -demand.when, lit));
        }
        note_condition(solver, unit, *spec, setting);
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

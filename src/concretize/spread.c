#include "concretize/spread.h"

#include "concretize/arch.h"
#include "concretize/impose.h"
#include "concretize/knob.h"
#include "concretize/reason.h"

bool value_is_forwarded(const char *value)
{
    return !str_eq(value, "none") && !str_eq(value, "auto");
}

static bool value_propagates(const Knob *knob, const Value *value)
{
    return (value->live || !knob->architectures) && !str_eq(value->name, "false") &&
           value_is_forwarded(value->name);
}

/* Names of propagating variants, each to the values that some unit may have. */
static Map propagating_values(Solver *solver)
{
    Map found = {0};
    vec_each (unit, &solver->units)
        vec_each (knob, &(*unit)->knobs) {
            if (!knob_propagates(*knob))
                continue;
            Strs *values = map_get(&found, (*knob)->name);
            if (!values) {
                values = arena_make(solver->arena, Strs);
                map_put(solver->arena, &found, (*knob)->name, values);
            }
            vec_each (value, &(*knob)->values)
                if (value_propagates(*knob, *value))
                    strs_add(solver->arena, values, (*value)->name);
        }
    return found;
}

static bool make_live(Solver *solver, Unit *unit, Knob *knob, Strs names)
{
    bool changed = false;
    for (size_t i = 0; knob && i < names.len; i++) {
        Value *value = knob_value_to_set(solver, unit, knob, names.items[i]);
        if (value && !value->live)
            value->live = changed = true;
    }
    return changed;
}

static bool forward_values(Solver *solver, Forwarding *forwarding)
{
    Arena *arena = solver->arena;
    const Knob *knob = knob_find(forwarding->from, forwarding->forward.from);
    size_t done_before = forwarding->done.len;
    for (size_t i = 0; knob && i < knob->values.len; i++) {
        const Value *value = knob->values.items[i];
        if ((knob->architectures && !value->live) || !value_is_forwarded(value->name) ||
            strs_contain(forwarding->done, value->name))
            continue;
        vec_push(arena, &forwarding->done, value->name);
        Term term = {.name = forwarding->forward.to};
        vec_push(arena, &term.values, value->name);
        Spec *spec = arena_make(arena, Spec);
        vec_push(arena, &spec->terms, term);
        impose(solver, forwarding->to, spec,
               (Demand){.when = AND(solver->sat, forwarding->when, value->lit), .by = SET_BY_RULE});
    }
    return forwarding->done.len > done_before;
}

static Strs broadcast_values(Solver *solver, const Knob *knob, const Term *term)
{
    return knob ? arch_term_values(solver->catalog, knob->architectures, term) : (Strs){0};
}

bool spread_values(Solver *solver)
{
    bool changed = false;
    for (size_t i = 0; i < solver->forwardings.len; i++)
        changed |= forward_values(solver, &solver->forwardings.items[i]);
    Map propagating = propagating_values(solver);
    vec_each (at, &solver->units) {
        Unit *unit = *at;
        if (unit->state == UNIT_STUB || unit->is_virtual)
            continue;
        map_each (entry, &propagating)
            changed |= make_live(solver, unit, knob_find(unit, entry->key), *(Strs *)entry->value);
        vec_each (broadcast, &solver->broadcasts) {
            Knob *knob = knob_for_term(solver, unit, broadcast->term);
            changed |=
                make_live(solver, unit, knob, broadcast_values(solver, knob, broadcast->term));
        }
        vec_each (knob, &unit->knobs)
            if ((*knob)->architectures)
                changed |= make_live(solver, unit, *knob, arch_fallback(solver, unit, *knob));
    }
    return changed;
}

static Lit arc_lit(const Arc *arc, bool runtime_only)
{
    return runtime_only ? arc->runtime : arc->on;
}

static void mark_reached(Solver *solver, const Unit *unit, bool runtime_only, Lit *below)
{
    vec_each (arc, &unit->out) {
        if (arc_lit(arc, runtime_only) == LIT_FALSE || arc->to->state == UNIT_STUB ||
            below[arc->to->id] != LIT_FALSE)
            continue;
        below[arc->to->id] = sat_var(solver->sat);
        mark_reached(solver, arc->to, runtime_only, below);
    }
}

static Lit *lit_for_each_unit(Solver *solver)
{
    Lit *lits = arena_array(solver->arena, solver->units.len, sizeof *lits);
    for (size_t i = 0; i < solver->units.len; i++)
        lits[i] = LIT_FALSE;
    return lits;
}

/* For each unit: it lies below one whose literal in `sources` holds. */
static Lit *below_sources(Solver *solver, const Lit *sources, bool runtime_only)
{
    Sat *sat = solver->sat;
    Lit *below = lit_for_each_unit(solver);
    vec_each (unit, &solver->units)
        if (sources[(*unit)->id] != LIT_FALSE)
            mark_reached(solver, *unit, runtime_only, below);
    vec_each (unit, &solver->units) {
        Lit reached = below[(*unit)->id];
        if (reached == LIT_FALSE)
            continue;
        Lits ways = {0};
        vec_each (arc, &(*unit)->in) {
            size_t from = arc->from->id;
            Lit way = AND(sat, arc_lit(arc, runtime_only), OR(sat, sources[from], below[from]));
            CLAUSE(sat, -way, reached);
            vec_push(solver->arena, &ways, way);
        }
        vec_push(solver->arena, &ways, -reached);
        sat_clause(sat, ways);
    }
    return below;
}

static void close_inheritance(Solver *solver, const char *variant, const char *name)
{
    Sat *sat = solver->sat;
    Lit *sources = lit_for_each_unit(solver);
    vec_each (unit, &solver->units) {
        const Knob *knob = knob_find(*unit, variant);
        const Value *value = knob && knob_propagates(knob) ? knob_find_value(knob, name) : NULL;
        /* An install that is merely reused has settled long ago what lies below it. */
        if (value)
            sources[(*unit)->id] = AND(
                sat, value->lit, OR(sat, (*unit)->fresh, value_is_set(solver, value, SET_BY_RULE)));
    }
    const Lit *below = below_sources(solver, sources, true);
    vec_each (unit, &solver->units) {
        const Knob *knob = knob_find(*unit, variant);
        Value *value = knob && knob->rules.len ? knob_find_value(knob, name) : NULL;
        if (value)
            value->inherited = below[(*unit)->id];
    }
}

static void close_broadcast(Solver *solver, const Broadcast *broadcast)
{
    Sat *sat = solver->sat;
    const Term *term = broadcast->term;
    Lit *sources = lit_for_each_unit(solver);
    sources[broadcast->from->id] = broadcast->when;
    const Lit *below = below_sources(solver, sources, term->kind == TERM_FLAGS);
    vec_each (at, &solver->units) {
        Unit *unit = *at;
        Knob *knob = below[unit->id] == LIT_FALSE ? NULL : knob_find(unit, term->name);
        if (!knob)
            continue;
        /* What is set for the package itself comes first, and an external is as it is. */
        Conjunction applies = {0};
        conjoin(sat, &applies, AND(sat, below[unit->id], knob->exists));
        vec_each (value, &knob->values)
            vec_each (setter, &(*value)->setters)
                if (setter->by >= SET_BY_RULE && !knob->is_flags && !knob_is_multi(knob))
                    conjoin(sat, &applies, -setter->when);
        for (size_t i = 0; i < unit->origins.len; i++)
            if (unit->package->candidates.items[i].node->external)
                conjoin(sat, &applies, -unit->origins.items[i]);
        Lit forced = conjunction_lit(sat, &applies);
        Strs names = broadcast_values(solver, knob, term);
        vec_each (name, &names) {
            Value *value = knob_find_value(knob, *name);
            if (!value)
                continue;
            value->forced = OR(sat, value->forced, forced);
            CLAUSE(sat, -solver->sealed, -forced, value->lit);
        }
    }
}

static void bar_lacking_installs(Solver *solver, Unit *unit)
{
    Sat *sat = solver->sat;
    Conjunction complete = {0};
    vec_each (at, &unit->knobs) {
        const Knob *knob = *at;
        vec_each (value, &knob->values) {
            if ((*value)->inherited == LIT_FALSE)
                continue;
            SetBy overrides = knob->architectures ? SET_BY_REQUEST : SET_BY_RULE;
            conjoin(sat, &complete,
                    OR(sat, -(*value)->inherited, (*value)->lit,
                       knob_is_set(solver, knob, overrides),
                       knob->architectures ? -knob->exists : LIT_FALSE));
        }
    }
    unit->lacks_inherited = -conjunction_lit(sat, &complete);
    for (size_t i = 0; i < unit->origins.len && unit->lacks_inherited != LIT_FALSE; i++) {
        const Candidate *candidate = &unit->package->candidates.items[i];
        if (!candidate->pinned && !candidate->node->external)
            CLAUSE(sat, -solver->sealed, -unit->origins.items[i], -unit->lacks_inherited,
                   -BECAUSE(solver, REASON_CANDIDATES, unit, (Loc){0},
                            "an install of %s is reused only with the values of the packages above",
                            unit->name));
    }
}

void spread_close(Solver *solver)
{
    if (solver->broadcasts.len)
        vec_each (unit, &solver->units)
            vec_each (knob, &(*unit)->knobs)
                vec_each (value, &(*knob)->values)
                    (*value)->forced = LIT_FALSE;
    vec_each (broadcast, &solver->broadcasts)
        close_broadcast(solver, broadcast);
    Map propagating = propagating_values(solver);
    map_each (entry, &propagating)
        vec_each (name, (Strs *)entry->value)
            close_inheritance(solver, entry->key, *name);
    if (propagating.entries.len)
        vec_each (unit, &solver->units)
            if ((*unit)->origins.len)
                bar_lacking_installs(solver, *unit);
}

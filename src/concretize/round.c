#include "concretize/round.h"

#include "concretize/knob.h"
#include "concretize/rules.h"
#include "concretize/spread.h"

Lits round_guards(Solver *solver)
{
    Lits guards = {0};
    vec_push(solver->arena, &guards, solver->sealed);
    vec_each (doubt, &solver->doubts)
        vec_push(solver->arena, &guards, doubt->guard);
    return guards;
}

static void replace_guards(Solver *solver)
{
    if (solver->sealed)
        CLAUSE(solver->sat, -solver->sealed);
    vec_each (doubt, &solver->doubts)
        CLAUSE(solver->sat, -doubt->guard);
    solver->doubts.len = 0;
    solver->sealed = sat_var(solver->sat);
}

/* A unit is in the graph only if something depends on it. */
static void require_parent(Solver *solver, Unit *unit, Lits *clause)
{
    vec_each (root, &solver->roots)
        if (*root == unit)
            return;
    Lit guard = solver->sealed;
    if (unit->is_sought) {
        guard = sat_var(solver->sat);
        vec_push(solver->arena, &solver->doubts, (Doubt){.guard = guard, .unit = unit});
    }
    clause->len = 0;
    vec_push(solver->arena, clause, -guard);
    vec_push(solver->arena, clause, -unit->present);
    vec_each (arc, &unit->in)
        vec_push(solver->arena, clause, arc->on);
    sat_clause(solver->sat, *clause);
}

void round_begin(Solver *solver)
{
    Lits clause = {0};
    while (solver->is_stale) {
        do
            rules_encode(solver);
        while (spread_values(solver) || solver->unencoded.len);
        solver->is_stale = false;
        replace_guards(solver);
        spread_close(solver);
        for (size_t i = 0; i < solver->units.len; i++) {
            Unit *unit = solver->units.items[i];
            if (unit->state != UNIT_STUB || unit->is_sought)
                require_parent(solver, unit, &clause);
            for (size_t k = 0; k < unit->knobs.len; k++)
                knob_close(solver, unit, unit->knobs.items[k]);
        }
    }
}

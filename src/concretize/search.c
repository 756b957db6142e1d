#include "concretize/search.h"

#include "concretize/arch.h"
#include "concretize/lemma.h"
#include "concretize/reason.h"
#include "concretize/request.h"
#include "concretize/round.h"
#include "concretize/unit.h"
#include "concretize/walk.h"
#include "concretize/widen.h"

/* What a request names with `^` may lie where the defaults do not lead. */
static void widen_to_requested(Solver *solver)
{
    VEC(Doubt) missing = {0};
    vec_each (unit, &solver->units)
        if ((*unit)->is_sought && !(*unit)->seen)
            vec_push(solver->arena, &missing, (Doubt){.unit = *unit});
    if (missing.len)
        widen(solver, missing.items, missing.len, true);
}

Solver *solver_new(Catalog *catalog, Specs requests, bool explaining)
{
    Solver *solver = arena_make(catalog->arena, Solver);
    *solver = (Solver){.arena = catalog->arena,
                       .catalog = catalog,
                       .facts = &catalog->facts,
                       .sat = sat_new(catalog->arena, &catalog->budget),
                       .requests = requests,
                       .explaining = explaining};
    request_encode(solver);
    walk_from(solver, solver->roots);
    widen_to_requested(solver);
    return solver;
}

Solver *solver_explaining(const Solver *plain)
{
    catalog_hide_installs(plain->catalog);
    Solver *solver = solver_new(plain->catalog, plain->requests, true);
    memcpy(solver->wants_fallback, plain->wants_fallback, sizeof plain->wants_fallback);
    vec_each (unit, &plain->units)
        if ((*unit)->state != UNIT_STUB)
            unit_open(solver, unit_get(solver, (*unit)->package, (*unit)->slot));
    round_begin(solver);
    return solver;
}

void solver_free(Solver *solver)
{
    if (solver)
        sat_free(solver->sat);
}

static Lits hard_assumptions(Solver *solver)
{
    Lits hard = round_guards(solver);
    vec_each (reason, &solver->reasons)
        vec_push(solver->arena, &hard, (*reason)->selector);
    return hard;
}

/* Whether the failure rests on a doubt that more packages could settle. */
static bool widen_after_failure(Solver *solver)
{
    VEC(Doubt) blamed = {0};
    vec_each (doubt, &solver->doubts)
        if (sat_blames(solver->sat, doubt->guard))
            vec_push(solver->arena, &blamed, *doubt);
    return blamed.len && widen(solver, blamed.items, blamed.len, false);
}

/* Whether a default gave way to reach a requested package, and another way may lead there. */
static bool widen_after_yielding(Solver *solver)
{
    VEC(Doubt) costly = {0};
    vec_each (doubt, &solver->doubts)
        if (doubt->costs_a_preference && package_is_named(solver, doubt->unit->package))
            vec_push(solver->arena, &costly, *doubt);
    return costly.len && widen(solver, costly.items, costly.len, true);
}

bool search(Solver *solver, Pins *pins)
{
    Pass *pass = NULL;
    size_t assumed_reasons = 0;
    while (!solver->catalog->failed) {
        /* When explaining, a lemma comes with a selector, which has to be assumed. */
        while (solver->is_stale || !pass || solver->reasons.len != assumed_reasons) {
            round_begin(solver);
            Choices choices = prefer_choices(solver);
            pass = optimize_begin(solver, hard_assumptions(solver), choices);
            assumed_reasons = solver->reasons.len;
        }
        if (solver->must_restart)
            return false;
        if (!optimize(pass, pins)) {
            if (!widen_after_failure(solver))
                return false;
            pass = NULL;
        } else if (walk_follow_model(solver)) {
            pass = NULL;
        } else if (!lemmas_learn(solver) && !arch_learn_fallback(solver) &&
                   !widen_after_yielding(solver)) {
            if (!walk_mend_order(solver))
                return !solver->catalog->failed;
            pass = NULL;
        }
    }
    return false;
}

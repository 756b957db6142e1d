#include "concretize/search/search.h"

#include "concretize/encode/arch_rules.h"
#include "concretize/encode/open.h"
#include "concretize/encode/package.h"
#include "concretize/encode/reason.h"
#include "concretize/encode/request.h"
#include "concretize/encode/round.h"
#include "concretize/input/candidates.h"
#include "concretize/search/expand.h"
#include "concretize/search/expand_paths.h"
#include "concretize/search/lazy_clauses.h"

/* A package that a request names with `^` may not be in the default graph. */
static void expand_to_requested(Solver *solver)
{
    VEC(ClosedWorldAssumption) missing = {0};
    vec_each (package, &solver->packages)
        if ((*package)->is_caret_target && !(*package)->is_expanded)
            vec_push(solver->arena, &missing, (ClosedWorldAssumption){.package = *package});
    if (missing.len)
        expand_paths(solver, missing.items, missing.len, true);
}

static Solver *encode_requests(Catalog *catalog, Specs requests, bool explaining)
{
    Solver *solver = arena_make(catalog->arena, Solver);
    *solver = (Solver){.arena = catalog->arena,
                       .catalog = catalog,
                       .facts = &catalog->facts,
                       .sat = sat_new(&catalog->budget),
                       .requests = requests,
                       .explaining = explaining};
    request_encode(solver);
    return solver;
}

Solver *solver_new(Catalog *catalog, Specs requests, bool explaining)
{
    Solver *solver = encode_requests(catalog, requests, explaining);
    expand_from(solver, solver->roots);
    expand_to_requested(solver);
    return solver;
}

Solver *solver_explaining(const Solver *plain)
{
    candidates_hide_installs(plain->catalog);
    Solver *solver = solver_new(plain->catalog, plain->requests, true);
    memcpy(solver->wants_fallback, plain->wants_fallback, sizeof plain->wants_fallback);
    vec_each (package, &plain->packages)
        if ((*package)->state != PACKAGE_STUB)
            package_open(solver, package_get(solver, (*package)->info, (*package)->copy));
    round_begin(solver);
    return solver;
}

Solver *solver_explaining_near(const Solver *plain, const Package *top)
{
    Specs requests = {0};
    vec_each (request, &plain->requests)
        if (str_eq((*request)->name, top->name))
            vec_push(plain->arena, &requests, *request);
    if (!requests.len)
        vec_push(plain->arena, &requests,
                 arena_copy(plain->arena, &(Spec){.name = top->name}, sizeof(Spec)));
    candidates_hide_installs(plain->catalog);
    Solver *solver = encode_requests(plain->catalog, requests, true);
    memcpy(solver->wants_fallback, plain->wants_fallback, sizeof plain->wants_fallback);
    package_open(solver, package_get(solver, top->info, 0));
    vec_each (arc, &top->out)
        if (sat_holds(plain->sat, arc->on))
            package_open(solver, package_get(solver, package_resolved(plain, arc->to)->info, 0));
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

bool search_widen(Solver *solver)
{
    VEC(ClosedWorldAssumption) blamed = {0};
    vec_each (assumption, &solver->closed_world)
        if (sat_in_core(solver->sat, assumption->guard))
            vec_push(solver->arena, &blamed, *assumption);
    return blamed.len && expand_paths(solver, blamed.items, blamed.len, false);
}

/* If a default was given up to reach a requested package, opens the other paths to it, if any. */
static bool expand_after_lost_preference(Solver *solver)
{
    VEC(ClosedWorldAssumption) costly = {0};
    vec_each (assumption, &solver->closed_world)
        if (assumption->costs_a_preference && package_is_named(solver, assumption->package->info))
            vec_push(solver->arena, &costly, *assumption);
    return costly.len && expand_paths(solver, costly.items, costly.len, true);
}

bool search(Solver *solver, Decisions *decisions)
{
    Optimizer *optimizer = NULL;
    size_t assumed_reasons = 0;
    while (!solver->catalog->failed) {
        /* When explaining, a lazy clause brings a selector, which has to be assumed. */
        while (solver->is_stale || !optimizer || solver->reasons.len != assumed_reasons) {
            round_begin(solver);
            if (solver->must_restart)
                return false;
            Choices choices = prefer_choices(solver);
            optimizer = optimize_begin(solver, hard_assumptions(solver), choices);
            assumed_reasons = solver->reasons.len;
        }
        if (!optimize(optimizer, decisions)) {
            if (!search_widen(solver))
                return false;
            optimizer = NULL;
        } else if (expand_from_model(solver)) {
            optimizer = NULL;
        } else if (!lazy_clauses_add(solver) && !arch_rules_learn_fallback(solver) &&
                   !expand_after_lost_preference(solver)) {
            /* The order of preference has no bearing on which requests fit. */
            if (solver->catalog->is_selecting || !expand_fix_order(solver))
                return !solver->catalog->failed;
            optimizer = NULL;
        }
    }
    return false;
}

#include "concretize/search/select.h"

#include "concretize/encode/round.h"
#include "concretize/input/check_request.h"
#include "concretize/search/search.h"
#include "concretize/search/solve.h"

static bool begin(Arena *arena, const Problem *problem, Solve *out, Err *err)
{
    Map users;
    return solve_begin(arena, problem, &users, out, err) &&
           check_request_all(&out->catalog, problem->requests, &out->requests, err);
}

static bool can_begin(const Problem *problem)
{
    Arena *arena = arena_new();
    Err ignored = err_new(arena);
    Solve solve;
    bool ok = begin(arena, problem, &solve, &ignored);
    arena_free(arena);
    return ok;
}

/* Some requests fail before there is a formula: one has an unknown variant, or two name different
 * networks. Returns the others, and marks them as fitting. */
static Specs admissible(Arena *arena, const Problem *problem, Verdict *verdicts)
{
    bool all_are = can_begin(problem);
    Problem some = *problem;
    some.requests = (Specs){0};
    for (size_t i = 0; i < problem->requests.len; i++) {
        vec_push(arena, &some.requests, problem->requests.items[i]);
        verdicts[i] = (Verdict){.fits = all_are || can_begin(&some)};
        some.requests.len -= !verdicts[i].fits;
    }
    return some.requests;
}

/* Gives the verdict on one request, from the model. It returns false if it has opened more
 * packages, with which the request may fit after all. */
static bool judge(Solver *solver, const Problem *problem, size_t index, Verdict *out)
{
    const Lit *wanted = solver->wanted.items;
    *out = (Verdict){.fits = sat_holds(solver->sat, wanted[index])};
    if (out->fits)
        return true;
    Lits assumed = round_guards(solver);
    vec_push(solver->arena, &assumed, wanted[index]);
    for (size_t i = 0; i < index; i++)
        if (sat_holds(solver->sat, wanted[i]))
            vec_push(solver->arena, &assumed, wanted[i]);
    if (sat_is_possible(solver->sat, assumed))
        return true;
    for (size_t i = 0; i < index; i++)
        if (sat_holds(solver->sat, wanted[i]) && sat_in_core(solver->sat, wanted[i]))
            vec_push(problem->arena, &out->rivals, problem->requests.items[i]);
    return !search_widen(solver);
}

/* No closed-world assumption is made, so what this refutes, no further package could mend. */
static bool judge_by_propagation(Solve *solve, Verdict *out)
{
    do {
        solve_close(solve);
        solve->solver = solver_new(&solve->catalog, solve->requests, false);
        round_begin(solve->solver);
    } while (solve->solver->must_restart && !solve->catalog.failed);
    UnitPropagation *propagator = sat_propagator(solve->solver->sat);
    unit_propagation_restart(propagator);
    unit_propagation_assume(propagator, solve->solver->round_guard);
    vec_each (wanted, &solve->solver->wanted)
        *out++ = (Verdict){.fits = unit_propagation_assume(propagator, *wanted)};
    return !solve->catalog.failed;
}

static bool judge_all(Solve *solve, Verdict *out, Err *err)
{
    Catalog *catalog = &solve->catalog;
    const Problem *problem = catalog->problem;
    catalog->is_selecting = true;
    if (problem->selects_hopefully)
        return judge_by_propagation(solve, out);
    for (size_t judged = 0; judged < problem->requests.len && !catalog->failed;) {
        Decisions decisions;
        if (!solve->solver || solve->solver->must_restart) {
            solve_close(solve);
            solve->solver = solver_new(catalog, solve->requests, false);
        }
        bool found = search(solve->solver, &decisions);
        if (!found && !solve->solver->must_restart && !catalog->failed)
            return solve_gives_up(catalog, ERR_FAILED, "solving", err);
        for (judged = 0; found && judged < problem->requests.len; judged++)
            if (!judge(solve->solver, problem, judged, &out[judged]))
                break;
    }
    return !catalog->failed;
}

bool select_requests(Arena *arena, const Problem *problem, Verdict *out, Err *err)
{
    Problem admitted = *problem;
    admitted.requests = admissible(arena, problem, out);
    if (!admitted.requests.len)
        return true;
    Verdict *verdicts = arena_array(arena, admitted.requests.len, sizeof *verdicts);
    Solve solve;
    bool ok = begin(arena, &admitted, &solve, err) && judge_all(&solve, verdicts, err);
    for (size_t i = 0; ok && i < problem->requests.len; i++)
        if (out[i].fits)
            out[i] = *verdicts++;
    if (problem->sticky_values)
        sticky_values_merge(problem->arena, &solve.catalog.sticky_values, problem->sticky_values);
    solve_close(&solve);
    return ok;
}

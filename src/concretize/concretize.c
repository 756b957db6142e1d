#include "concretize/concretize.h"

#include "concretize/explain/config_faults.h"
#include "concretize/explain/notices.h"
#include "concretize/explain/refusal.h"
#include "concretize/input/check_request.h"
#include "concretize/input/stand_in.h"
#include "concretize/search/solve.h"
#include "concretize/search/verify.h"

bool concretize(Arena *arena, const Problem *problem, Graph *out, Err *err)
{
    Solve solve;
    bool ok = solve_run(arena, problem, &solve, err);
    if (ok || solve.is_refused)
        check_request_warn_providers(&solve.catalog);
    if (solve.is_refused && problem->skips_explanation)
        err_record(err, ERR_NO_SOLUTION, (Loc){0}, "there is no solution");
    else if (solve.is_refused)
        refusal_explain(&solve, err);
    ok = config_faults_check(&solve, ok, err);
    if (ok && solve.solver) {
        stand_in_report(&solve.catalog, &solve.graph);
        check_request_warn_preferences(&solve.catalog, &solve.graph);
        notices_report(solve.solver, solve.nodes);
    }
    *out = solve.graph;
    solve_close(&solve);
    return ok;
}

bool concretize_select(Arena *arena, const Problem *problem, Verdict *out, Err *err)
{
    return select_requests(arena, problem, out, err);
}

bool concretize_check_install(Arena *arena, const Problem *problem, const Node *node,
                              const char **fault, Err *err)
{
    Catalog catalog = {.arena = arena, .problem = problem, .facts = *problem->facts, .err = err};
    Fault found;
    *fault = verify_sealed(&catalog, node, &found) ? NULL : found.text;
    return !catalog.failed;
}

bool concretize_check_config(Arena *arena, const Problem *problem, const Node *node,
                             const char **fault, Err *err)
{
    Catalog catalog = {.arena = arena,
                       .problem = problem,
                       .facts = *problem->facts,
                       .all = config_package(problem->config, "all"),
                       .err = err};
    Fault found;
    *fault = verify_sealed_config(&catalog, node, &found) ? NULL : fault_text(arena, &found);
    return !catalog.failed;
}

bool concretize_why(Arena *arena, const Problem *problem, const char *package, Explanations *out,
                    Err *err)
{
    return why_explain(arena, problem, package, out, err);
}

#include "concretize/concretize.h"

#include "concretize/arch.h"
#include "concretize/extract.h"
#include "concretize/refusal.h"
#include "concretize/remark.h"
#include "concretize/search.h"
#include "concretize/verify.h"
#include "concretize/vet.h"

static bool check_answer(Catalog *catalog, Specs requests, const Graph *graph, Err *err)
{
    Fault fault;
    if (!vet_broadcasts(catalog, requests, graph, err) || !arch_check_graph(catalog, graph, err))
        return false;
    if (verify_graph(catalog, requests, graph, &fault))
        return true;
    err_record(err, ERR_FAILED, fault.loc, "the solver's answer breaks a rule: %s", fault.text);
    return err_hint(err, "this is a bug in hpcpkg; please report it with the request and config");
}

static bool solve(Catalog *catalog, Specs requests, Graph *out, bool *again, Err *err)
{
    Solver *solver = solver_new(catalog, requests, false);
    Pins pins;
    Node **nodes;
    bool ok = search(solver, (Lits){0}, &pins);
    if (!ok) {
        solver_free(solver);
        return !catalog->failed && refusal_explain(catalog, requests, err);
    }
    *out = extract_graph(solver, &nodes);
    ok = arch_resolve_all(catalog, out, again, err);
    if (ok && !*again && (ok = check_answer(catalog, requests, out, err)))
        remark_on_answer(solver, nodes, catalog->problem->notices);
    solver_free(solver);
    return ok;
}

bool concretize(Arena *arena, const Problem *problem, Graph *out, Err *err)
{
    Catalog catalog = {.arena = arena,
                       .problem = problem,
                       .facts = *problem->facts,
                       .all = config_package(problem->config, "all"),
                       .err = err};
    Specs requests;
    *out = (Graph){0};
    if (!vet_requests(&catalog, problem->requests, &requests, err))
        return false;
    for (bool again = requests.len > 0; again;)
        if (!solve(&catalog, requests, out, &again, err))
            return false;
    return true;
}

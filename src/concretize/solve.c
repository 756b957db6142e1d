#include "concretize/solve.h"

#include "concretize/arch.h"
#include "concretize/extract.h"
#include "concretize/search.h"
#include "concretize/verify.h"
#include "concretize/vet.h"

static bool check_answer(Solve *solve, Err *err)
{
    Catalog *catalog = &solve->catalog;
    Fault fault;
    if (!vet_broadcasts(catalog, solve->requests, &solve->graph, err) ||
        !arch_check_graph(catalog, &solve->graph, err))
        return false;
    if (verify_graph(catalog, solve->requests, &solve->graph, &fault))
        return true;
    err_record(err, ERR_FAILED, fault.loc, "the solver's answer breaks a rule: %s", fault.text);
    return err_hint(err, "this is a bug in hpcpkg; please report it with the request and config");
}

bool solve_run(Arena *arena, const Problem *problem, Solve *out, Err *err)
{
    *out = (Solve){.catalog = {.arena = arena,
                               .problem = problem,
                               .facts = *problem->facts,
                               .all = config_package(problem->config, "all"),
                               .err = err}};
    Catalog *catalog = &out->catalog;
    if (!vet_requests(catalog, problem->requests, &out->requests, err))
        return false;
    for (bool again = out->requests.len > 0; again;) {
        solve_close(out);
        out->solver = solver_new(catalog, out->requests, false);
        Pins pins;
        bool found = search(out->solver, &pins);
        if (!found && out->solver->must_restart && !catalog->failed)
            continue;
        if (!found) {
            out->is_refused = !catalog->failed;
            return false;
        }
        out->graph = extract_graph(out->solver, &out->nodes);
        if (!arch_resolve_all(catalog, &out->graph, &again, err))
            return false;
    }
    return check_answer(out, err);
}

void solve_close(Solve *solve)
{
    solver_free(solve->solver);
    solve->solver = NULL;
}

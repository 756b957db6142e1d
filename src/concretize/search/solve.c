#include "concretize/search/solve.h"

#include "concretize/input/arch.h"
#include "concretize/input/candidates.h"
#include "concretize/input/check_request.h"
#include "concretize/input/stand_in.h"
#include "concretize/search/extract.h"
#include "concretize/search/search.h"
#include "concretize/search/verify.h"

static bool check_answer(Solve *solve, Err *err)
{
    Catalog *catalog = &solve->catalog;
    Fault fault;
    if (!check_request_propagated(catalog, solve->requests, &solve->graph, err))
        return false;
    solve->lacks_architecture = !arch_check_graph(catalog, &solve->graph, err);
    if (solve->lacks_architecture)
        return false;
    if (verify_graph(catalog, solve->requests, &solve->graph, &fault))
        return true;
    err_record(err, ERR_FAILED, fault.loc, "the solver's answer breaks a rule: %s", fault.text);
    return err_hint(err, "this is a bug in hpcpkg; please report it with the request and config");
}

bool solve_gives_up(const Catalog *catalog, ErrKind kind, const char *what, Err *err)
{
    err_record(err, kind, (Loc){0}, "%s takes longer than the limit of %ld s", what,
               catalog->problem->config->solve_timeout);
    return err_hint(
        err,
        "give more versions and variants in the request, or raise the limit with `hpcpkg config "
        "add concretizer:timeout:SECONDS`");
}

static bool root_is_installed(Catalog *catalog, Specs requests)
{
    if (requests.len != 1)
        return false;
    const Spec *request = requests.items[0];
    Candidates candidates = candidates_of(catalog, catalog_lookup(catalog, request->name));
    request = arch_rewrite(catalog, request);
    vec_each (candidate, &candidates)
        if (candidate->node->hash && node_matches(candidate->node, request, &catalog->facts))
            return true;
    return false;
}

/* An install of the root brings the whole graph, and only config's preferences for the root rank
 * above it. So where those are met, no recipe's rules need encoding. */
static bool solve_without_building(Solve *solve)
{
    Catalog *catalog = &solve->catalog;
    Decisions decisions;
    catalog->builds_nothing = true;
    solve->solver = solver_new(catalog, solve->requests, false);
    bool found = search(solve->solver, &decisions);
    catalog->builds_nothing = false;
    vec_each (ranking, &solve->solver->roots.items[0]->config_rankings)
        found = found && sat_holds(solve->solver->sat, ranking->items[0]);
    if (found)
        solve->graph = extract_graph(solve->solver, &solve->nodes);
    return found;
}

/* Returns false if the model leaves no call for a stand-in. */
static bool answer_stand_in_calls(Solve *solve)
{
    bool is_called = false;
    vec_each (call, &solve->solver->stand_in_calls) {
        if (!sat_holds(solve->solver->sat, call->when))
            continue;
        is_called = true;
        if (!map_get(&solve->catalog.stand_ins, call->choice.recipe->name))
            stand_in_choose(&solve->catalog, call->choice);
    }
    return is_called;
}

/* Sets `*is_outdated` if it has chosen a stand-in, for which it needs a new catalog. */
static bool solve_once(Solve *out, bool *is_outdated, Err *err)
{
    Catalog *catalog = &out->catalog;
    const Problem *problem = catalog->problem;
    if (!check_request_all(catalog, problem->requests, &out->requests, err))
        return false;
    if (root_is_installed(catalog, out->requests) && solve_without_building(out))
        return check_answer(out, err);
    for (bool again = out->requests.len > 0; again;) {
        solve_close(out);
        out->solver = solver_new(catalog, out->requests, false);
        Decisions decisions;
        bool found = search(out->solver, &decisions);
        if (!found && catalog->budget.is_spent && !catalog->failed)
            return solve_gives_up(catalog, ERR_FAILED, "solving", err);
        if (!found && out->solver->must_restart && !catalog->failed)
            continue;
        if (!found) {
            out->is_refused = !catalog->failed;
            return false;
        }
        if ((*is_outdated = answer_stand_in_calls(out)))
            return false;
        out->graph = extract_graph(out->solver, &out->nodes);
        if (!arch_resolve_all(catalog, &out->graph, &again, err))
            return false;
    }
    return check_answer(out, err);
}

/* Starts afresh, with a copy of the stand-ins that are chosen, less the one named `except`. */
static void solve_start(Arena *arena, const Problem *problem, Map stand_ins, const char *except,
                        Solve *out, Err *err)
{
    *out =
        (Solve){.catalog = {.arena = arena,
                            .problem = problem,
                            .facts = *problem->facts,
                            .all = config_package(problem->config, "all"),
                            .budget = budget_of(problem->config->solve_timeout, problem->progress),
                            .err = err}};
    if (problem->sticky_values)
        sticky_values_merge(arena, problem->sticky_values, &out->catalog.sticky_values);
    map_each (entry, &stand_ins)
        if (!str_eq(entry->key, except))
            map_put(arena, &out->catalog.stand_ins, entry->key, entry->value);
}

static bool solve_until_settled(Solve *solve, Err *err)
{
    for (;;) {
        bool is_outdated = false, ok = solve_once(solve, &is_outdated, err);
        if (!is_outdated)
            return ok;
        Catalog old = solve->catalog;
        solve_close(solve);
        solve_start(old.arena, old.problem, old.stand_ins, NULL, solve, err);
        solve->catalog.budget = old.budget;
        solve->has_answered_calls = true;
    }
}

/* Says whether there is a solution with just these stand-ins, and if so gives it. */
static bool solves_with(const Catalog *like, Map *stand_ins, const char *except, Graph *out)
{
    Err ignored = err_new(like->arena);
    Solve trial;
    solve_start(like->arena, like->problem, *stand_ins, except, &trial, &ignored);
    trial.catalog.keeps_choices = true;
    bool ok = solve_until_settled(&trial, &ignored);
    solve_close(&trial);
    if (ok) {
        *stand_ins = trial.catalog.stand_ins;
        *out = trial.graph;
    }
    return ok;
}

/* Says whether the request solves once these stand-ins join the user's. If so, `*out` has the
 * user's and those others that are in the graph. */
static bool solves_with_more(const Catalog *refused, Map users, StandInSet set, Map *out)
{
    Err ignored = err_new(refused->arena);
    Graph graph;
    Solve all;
    solve_start(refused->arena, refused->problem, users, NULL, &all, &ignored);
    Map *chosen = &all.catalog.stand_ins;
    if (!stand_in_choose_set(&all.catalog, set) || chosen->entries.len == users.entries.len ||
        !solves_with(refused, chosen, NULL, &graph))
        return false;
    *out = (Map){0};
    map_each (entry, &users)
        map_put(refused->arena, out, entry->key, entry->value);
    Nodes nodes = graph_nodes(refused->arena, &graph);
    vec_each (node, &nodes)
        if (map_get(chosen, (*node)->name))
            map_put(refused->arena, out, (*node)->name, map_get(chosen, (*node)->name));
    return true;
}

/* After a refusal, looks for other stand-ins with which the request solves, so that mixing the two
 * kinds loses no solution. The last resort is all of them, less each that it can do without. */
static bool find_other_stand_ins(const Solve *solve, Map users, Map *out)
{
    const Catalog *refused = &solve->catalog;
    Graph graph;
    *out = users;
    if ((solve->has_answered_calls && solves_with(refused, out, NULL, &graph)) ||
        solves_with_more(refused, users, STAND_INS_FOR_EXTERNALS, out))
        return true;
    if (!solves_with_more(refused, users, STAND_INS_ALL, out))
        return false;
    Strs names = map_keys(refused->arena, out);
    vec_each (name, &names)
        if (!map_get(&users, *name))
            (void)solves_with(refused, out, *name, &graph);
    return true;
}

bool solve_begin(Arena *arena, const Problem *problem, Map *users, Solve *out, Err *err)
{
    solve_start(arena, problem, (Map){0}, NULL, out, err);
    if (!stand_in_choose_for_user(&out->catalog))
        return false;
    *users = out->catalog.stand_ins;
    solve_start(arena, problem, *users, NULL, out, err);
    return true;
}

bool solve_run(Arena *arena, const Problem *problem, Solve *out, Err *err)
{
    Map users, others;
    if (!solve_begin(arena, problem, &users, out, err))
        return false;
    bool ok = solve_until_settled(out, err);
    if (!ok)
        repos_need_all_providers(problem->repos);
    if (!(out->is_refused || out->lacks_architecture) || !find_other_stand_ins(out, users, &others))
        return ok;
    *err = err_new(err->arena);
    solve_close(out);
    solve_start(arena, problem, others, NULL, out, err);
    out->catalog.keeps_choices = true;
    return solve_until_settled(out, err);
}

void solve_close(Solve *solve)
{
    solver_free(solve->solver);
    solve->solver = NULL;
}

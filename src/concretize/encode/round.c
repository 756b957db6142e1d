#include "concretize/encode/round.h"

#include "concretize/encode/gpu_aware.h"
#include "concretize/encode/loops.h"
#include "concretize/encode/network_rules.h"
#include "concretize/encode/propagation.h"
#include "concretize/encode/recipe_rules.h"
#include "concretize/encode/variant_rules.h"

Lits round_guards(Solver *solver)
{
    Lits guards = {0};
    vec_push(solver->arena, &guards, solver->round_guard);
    vec_each (assumption, &solver->closed_world)
        vec_push(solver->arena, &guards, assumption->guard);
    return guards;
}

/*
 * Retires the clauses of the last round, by adding for each of its guards:
 *
 *   !guard
 */
static void replace_guards(Solver *solver)
{
    if (solver->round_guard)
        CLAUSE(solver->sat, -solver->round_guard);
    vec_each (assumption, &solver->closed_world)
        CLAUSE(solver->sat, -assumption->guard);
    solver->closed_world.len = 0;
    solver->round_guard = sat_var(solver->sat);
}

/*
 * A package other than a root is in the graph only if something depends on it:
 *
 *   guard & present(q) -> as_root(q) | arc(p1, q) | arc(p2, q) | ...
 *
 * If a `^` asks about q, a stub may be its missing parent, so the guard is a closed-world
 * assumption. Otherwise it is the round's.
 */
static void require_parent(Solver *solver, Package *package, Lits *clause)
{
    if (package->as_root == LIT_TRUE)
        return;
    Lit guard = solver->round_guard;
    if (package->is_caret_target) {
        guard = sat_var(solver->sat);
        vec_push(solver->arena, &solver->closed_world,
                 (ClosedWorldAssumption){.guard = guard, .package = package});
    }
    clause->len = 0;
    vec_push(solver->arena, clause, -guard);
    vec_push(solver->arena, clause, -package->present);
    vec_push(solver->arena, clause, package->as_root);
    vec_each (arc, &package->in)
        vec_push(solver->arena, clause, arc->on);
    sat_clause(solver->sat, *clause);
}

void round_begin(Solver *solver)
{
    Lits clause = {0};
    while (solver->is_stale) {
        do
            recipe_rules_encode(solver);
        while (propagation_add_values(solver) || solver->unencoded.len);
        solver->is_stale = false;
        replace_guards(solver);
        propagation_encode_round(solver);
        for (size_t i = 0; i < solver->packages.len; i++) {
            Package *package = solver->packages.items[i];
            if (package->state != PACKAGE_STUB || package->is_caret_target)
                require_parent(solver, package, &clause);
            loops_encode_round(solver, package);
            for (size_t k = 0; k < package->variants.len; k++)
                variant_rules_encode_round(solver, package, package->variants.items[k]);
            gpu_aware_encode_round(solver, package);
            network_rules_encode_round(solver, package);
        }
    }
}

#include "concretize/encode/locked.h"

#include "concretize/encode/condition.h"
#include "concretize/encode/installs.h"
#include "concretize/encode/package.h"
#include "concretize/encode/reason.h"

static const Nodes *locked_nodes(const Solver *solver, const Package *package)
{
    return package->copy ? NULL : map_get(&solver->catalog->locked, package->name);
}

bool locked_is_never_built(const Solver *solver, const Package *package)
{
    return !solver->explaining && locked_nodes(solver, package);
}

/*
 * The locked roots count as being in the graph, and they have the first copy of each name. A second
 * copy, which only builds something, stays free.
 *
 *   present(p) -> is(p, node1) | is(p, node2) | ...
 *   present(virtual) -> arc(virtual, provider1) | arc(virtual, provider2) | ...
 */
void locked_encode(Solver *solver, Package *package)
{
    const Nodes *nodes = locked_nodes(solver, package);
    if (!nodes)
        return;
    Lit agrees = LIT_FALSE;
    vec_each (node, nodes)
        if (package->is_virtual)
            agrees = OR(solver->sat, agrees,
                        provider_lit(solver, package, &(Spec){.name = (*node)->name}));
        else if (str_eq((*node)->name, package->name))
            agrees = OR(solver->sat, agrees, installs_identity_lit(solver, *node));
    const Node *first = nodes->items[0];
    CLAUSE(
        solver->sat, -package->present, agrees,
        -BECAUSE(solver, REASON_CANDIDATES, package, (Loc){0}, "the lockfile has %s%s%s",
                 node_label(solver->arena, first), package->is_virtual ? " for " : "",
                 package->is_virtual ? package->name : node_format_variants(solver->arena, first)));
}

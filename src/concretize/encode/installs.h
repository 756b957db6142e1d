/* The clauses for reusing installs. An install brings exactly its link and run dependencies. Those
 * are known without their recipes, so they stay stubs until the install is chosen. */
#pragma once

#include "concretize/encode/solver.h"

/* Ties each install of an open package to its dependencies. */
void installs_encode(Solver *solver, Package *package);
/* Returns is(q, node), where q is the first copy of the sealed node's name. */
Lit installs_identity_lit(Solver *solver, Node *node);
/* Returns the sealed node that the package is in the model, even if it is a stub; or NULL. */
Node *installs_needed_as(const Solver *solver, const Package *package);

/* What installs need, as clauses. An install brings exactly what it links and runs, and that is
 * known without the recipes, so the packages below it stay stubs until it is chosen. */
#pragma once

#include "concretize/solver.h"

/* The literal for a sealed candidate of a unit that is being opened. */
Lit installs_origin(Solver *solver, Unit *unit, Node *install);
/* Ties the installs of an open unit to their dependencies. */
void installs_encode(Solver *solver, Unit *unit);
/* The sealed node that the model takes the unit to be, even if that is a stub; or NULL. */
Node *installs_needed_as(const Solver *solver, const Unit *unit);

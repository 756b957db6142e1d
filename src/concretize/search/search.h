/* The loop of a solve: find the best model, add what it shows to be missing, and repeat. */
#pragma once

#include "concretize/search/optimize.h"

/* Returns a solver with the requests encoded and the roots expanded. Release it with solver_free.
 */
Solver *solver_new(Catalog *catalog, Specs requests, bool explaining);
/* Returns a new, explaining solver with the same packages open and encoded. It may hide the
 * catalog's installs, so `plain` must not search again. */
Solver *solver_explaining(const Solver *plain);
/* Does the same with one package as the only root, and only it and its direct dependencies in the
 * saved model open. Whatever that solver refutes is impossible in `plain` too. */
Solver *solver_explaining_near(const Solver *plain, const Package *top);
/* Releases a solver, which may be NULL. */
void solver_free(Solver *solver);

/* After a call of the SAT solver has failed, opens the packages that might disprove a closed-world
 * assumption in its core. Says whether there were any. */
bool search_widen(Solver *solver);
/* Says whether there is a graph. If so, the saved model is the best one, and `decisions` led to it.
 * If not, and the solver's `must_restart` is set, a new solver may still find one. */
bool search(Solver *solver, Decisions *decisions);

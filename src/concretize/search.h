/* The loop of a solve: find the best model, add what it shows to be missing, and repeat. */
#pragma once

#include "concretize/optimize.h"

/* A solver with the requests encoded. Release it with solver_free. */
Solver *solver_new(Catalog *catalog, Specs requests, bool explaining);
void solver_free(Solver *solver);

/* The guards of the round and, when explaining, the selector of every rule. */
Lits search_hard_assumptions(Solver *solver);
/* Whether there is a graph in which `extra` holds too. If so, the model is the best such graph,
 * and `pins` say why. If not, sat_blames tells which assumptions clash. */
bool search(Solver *solver, Lits extra, Pins *pins);

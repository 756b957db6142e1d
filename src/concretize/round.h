/* Bringing the formula up to date with the units that are open. */
#pragma once

#include "concretize/solver.h"

/* Encodes what is new, and replaces the guards. It does nothing unless the solver is stale. */
void round_begin(Solver *solver);
Lits round_guards(Solver *solver);

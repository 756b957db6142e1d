/* Deciding which units to open, and the order in which their preferences count. */
#pragma once

#include "concretize/solver.h"

/* Opens these units, and all that a guess at their defaults leads to. */
void walk_from(Solver *solver, Units starts);
/* Opens what the model uses and the walk had not seen. Returns whether there was any. */
bool walk_follow_model(Solver *solver);
/* Whether the model has a child that comes before its parent in the order, which is then mended. */
bool walk_mend_order(Solver *solver);

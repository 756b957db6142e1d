/* Values that travel down the graph: by `propagate`, by `++` and `==`, and by `${variant}`. */
#pragma once

#include "concretize/solver.h"

/* Gives every knob the values that may reach it. Returns whether it found any new ones. */
bool spread_values(Solver *solver);
/* Defines, for this round, where each value is inherited or forced. */
void spread_close(Solver *solver);
/* Whether a forward passes this value on. */
bool value_is_forwarded(const char *value);

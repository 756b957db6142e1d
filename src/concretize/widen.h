/* Looking beyond the defaults, for packages that could lead to a unit or set one of its knobs. */
#pragma once

#include "concretize/solver.h"

/* Opens every package that bears on these doubts, and those between it and the roots. Returns
 * whether any was still a stub. */
bool widen(Solver *solver, const Doubt *doubts, size_t count);

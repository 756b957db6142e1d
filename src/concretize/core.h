/* The smallest set of rules that cannot hold together. */
#pragma once

#include "concretize/reason.h"

typedef VEC(Reason *) Reasons;

/* Of the reasons that the failure just now blames, a subset from which none can be dropped.
 * `fixed` is assumed throughout. */
Reasons core_minimal(Solver *solver, Lits fixed);

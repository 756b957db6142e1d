/* The clauses that make a graph agree with the problem's locked roots. They are added package by
 * package, so a solve costs what its own graph does, however large the lockfile is. */
#pragma once

#include "concretize/encode/solver.h"

/* Binds a package or a virtual that the locked roots link or run to what it is there. */
void locked_encode(Solver *solver, Package *package);
/* Says whether those clauses leave no build of the package, so that its rules need no encoding. */
bool locked_is_never_built(const Solver *solver, const Package *package);

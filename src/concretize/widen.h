/*
 * Looking beyond the defaults, for packages that could lead to a unit or set one of its knobs.
 *
 * In a small repository that is all of them. In a large one nearly anything can lead to anything,
 * through graphs that nobody wants, so only the shortest ways count, and only a few dozen packages.
 */
#pragma once

#include "concretize/solver.h"

/* Opens packages that bear on these doubts, and returns whether there were any left to open. With
 * `only_if_few`, it opens all of them or none. */
bool widen(Solver *solver, const Doubt *doubts, size_t count, bool only_if_few);

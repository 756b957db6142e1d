/* A graph has no cycle. Few models have one, so the clauses against them are lazy. */
#pragma once

#include "concretize/encode/solver.h"

/* Adds clauses against the cycles of the model. Returns false if it has none. */
bool cycles_forbid(Solver *solver);

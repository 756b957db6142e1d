/* The nodes that the concretizer would make of a package's externals, without a solve. */
#pragma once

#include "concretize/input/problem.h"

/* They are sealed, and the best comes first. Of the problem, this needs only the repositories,
 * config and the facts. */
bool concretize_externals(Arena *arena, const Problem *problem, const char *name, Nodes *out,
                          Err *err);

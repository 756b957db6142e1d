/* The packages that would outrank a solver's placeholder, had an edit made one of them a provider:
 * those that config prefers, and those with a build on record as a provider. */
#pragma once

#include "concretize/input/problem.h"
#include "resolve/reuse.h"

/* Calls repos_suspect with them or, if they cannot be listed quickly, repos_need_all_providers. */
void suspects_declare(Arena *arena, const Reuse *reuse, const Problem *problem);

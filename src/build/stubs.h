/* Driver stubs stand in for libraries, such as libcuda.so.1, that only a machine with a GPU has. */
#pragma once

#include "build/plan.h"

/* A library that links a stub needs it by its SONAME, and toolkits have no file of that name. This
 * makes those names in the stage, for the linker alone. */
bool stubs_link(Arena *arena, const Plan *plan, Err *err);

/* Places a Spack package's resources, by the rules in docs/spack-api.md. */
#pragma once

#include "build/plan.h"

/* Nothing is written outside the source directory, and nothing that is in it is replaced. */
bool resources_place(Arena *arena, const Plan *plan, const PlanInput *input, Err *err);
/* The directory in which it stays unpacked, which a package sees as `stage[N].source_path`. */
const char *resources_stage(Arena *arena, const Plan *plan, const PlanInput *input);

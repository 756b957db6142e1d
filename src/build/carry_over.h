/*
 * Keeps the compiled files of one build for the next. Each build starts from a fresh stage, so
 * patches always apply to a clean source. The previous source and build directories are then moved
 * in, and the files whose content has changed are overwritten.
 */
#pragma once

#include "build/plan.h"

/* Before the stage is made: moves an earlier one out of the way or, with `discard`, removes it. */
bool carry_over_set_aside(Arena *arena, const Plan *plan, bool discard, Err *err);
/* Moves the previous build back in. Call it once the fresh source is patched. */
bool carry_over_restore(Arena *arena, const Plan *plan, const Notices *notices, Err *err);

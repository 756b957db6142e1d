/* The steps that hpcpkg carries out itself: every action but `run`. */
#pragma once

#include "build/plan.h"

bool action_perform(Arena *arena, const PlanStep *step, Err *err);
/* Gives a file new content, keeping its mode and its other names, even if it is read-only. */
bool action_rewrite(const char *path, Str content, Err *err);

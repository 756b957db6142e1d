/* The filters of a placeholder. Each turns a list of strings into another. */
#pragma once

#include "base/err.h"

/* Checks a filter's name and arguments. The errors of both functions have no place. */
bool filter_check(const char *name, Strs args, Err *err);
/* The filter must have passed filter_check. */
bool filter_apply(Arena *arena, const char *name, Strs args, Strs *list, Err *err);

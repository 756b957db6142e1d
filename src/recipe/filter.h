/* The filters of a placeholder. Each turns a list of strings into another. */
#pragma once

#include "base/err.h"

/* Fails if `size` bytes are more than a template may expand to. */
bool filter_check_size(size_t size, Err *err);
/* The length of the items, with `gap` bytes after each. */
size_t filter_list_size(Strs list, size_t gap);

/* Checks a filter's name and arguments. The errors of these functions have no place. */
bool filter_check(const char *name, Strs args, Err *err);
/* The filter must have passed filter_check. */
bool filter_apply(Arena *arena, const char *name, Strs args, Strs *list, Err *err);

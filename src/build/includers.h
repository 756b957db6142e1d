/* Finds what has to be recompiled after an edit, since many makefiles do not list their headers. */
#pragma once

#include "base/err.h"

/* Gives the current time to each source file below `directories` that includes a file with one of
 * these base names, directly or not. */
bool includers_touch(Arena *arena, Strs directories, Strs names, Err *err);

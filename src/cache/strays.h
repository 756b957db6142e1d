/* Finds the paths in a prefix that another machine may lack, since relocation cannot move them. */
#pragma once

#include "base/err.h"

/* Looks at links, RPATHs, scripts, and libtool, pkg-config and CMake files. Gives "FILE: PATH" for
 * each file with a path that is neither the system's nor below one of `known`. */
bool strays_find(Arena *arena, const char *prefix, Strs known, Strs *out, Err *err);

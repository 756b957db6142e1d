/* The stubs in some directories: libraries that stand in for a driver's while linking. */
#pragma once

#include "base/err.h"
#include "base/map.h"

/* Maps each soname to the first stub that has it. A stub with no soname goes by its file's name. */
bool stubs_list(Arena *arena, Strs directories, Map *out, Err *err);

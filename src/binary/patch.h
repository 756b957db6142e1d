/* Overwrites parts of an installed file, which may be read-only. */
#pragma once

#include "base/err.h"

typedef struct {
    uint64_t offset;
    Str bytes;
} Patch;
typedef VEC(Patch) Patches;

#define PATCH_SAME_SIZE UINT64_MAX

/* Writes in place, which keeps hard links, and then gives the file the size `size`. The mode is
 * kept, and so are the times, because caches of compiled scripts depend on them. */
bool patches_write(const char *path, Patches patches, uint64_t size, Err *err);
/* The same for one patch that lies within the file. */
bool patch_write(const char *path, uint64_t offset, Str bytes, Err *err);

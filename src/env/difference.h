/* How two lockfiles differ, package by package. */
#pragma once

#include "env/lockfile.h"

typedef struct {
    const char *name;
    const char *group;          /* NULL if neither lockfile has groups */
    const Node *before, *after; /* one is NULL for a package that is added or removed */
    Strs details; /* what differs besides the version; none if only its dependencies do */
} PackageChange;

typedef struct {
    VEC(PackageChange) packages; /* by group; in each, dependencies first and removals last */
    Strs added_specs, removed_specs;
} LockDifference;

LockDifference difference_between(Arena *arena, const Lockfile *before, const Lockfile *after);
/* Whether it is the same package as before, on other dependencies. */
bool difference_is_inherited(const PackageChange *change);
/* One line, such as "lib 1.0 -> 2.0, 3 with a new hash". */
const char *difference_summary(Arena *arena, const LockDifference *difference);

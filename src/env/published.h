/* The installs that an environment shows in its views, and protects from gc. */
#pragma once

#include "env/membership.h"

typedef struct {
    Nodes nodes;
    size_t missing; /* the number of roots that are not installed */
} InstalledRoots;

/* Appends a group's installed roots, and its external ones. They are the store's nodes rather than
 * the lockfile's, since those record where their externals were at build time. */
bool published_roots(Env *env, const EnvGroup *group, const Lockfile *lockfile, InstalledRoots *out,
                     Err *err);
/* Updates the views and the store's record of the environment. The caller holds the write lock. */
bool published_update(Env *env, const Lockfile *lockfile, Err *err);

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

/* Works out what a new generation shows: see Generation. `earlier` is that of the one in force. */
bool published_choose(Env *env, const Lockfile *lockfile, const Map *earlier, Map *out, Err *err);

/* What the views show of one group. */
typedef struct {
    const EnvGroup *group;
    InstalledRoots roots;
    bool is_here;
} Shown;
typedef VEC(Shown) Publication;

/* Finds the roots that a generation shows in the store. */
bool published_open(Env *env, const Lockfile *lockfile, const Map *shown, Publication *out,
                    Err *err);
/* Maps the hash of each node that the groups have in use to that node. These are the lockfile's,
 * except for a group that still shows roots which the lockfile has replaced. */
bool published_in_use(Env *env, const Lockfile *lockfile, const Map *shown, Map *out, Err *err);
/* The packages to protect from gc, externals among them. */
Nodes published_packages(const Env *env, Publication publication);
/* These do as view_prepare and view_update do, for every view. */
bool published_prepare_views(Env *env, Publication publication, Err *err);
bool published_update_views(Env *env, Publication publication, Err *err);

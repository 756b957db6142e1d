/* Concretizes an environment again so that some packages move, and all else stays if it can. */
#pragma once

#include "env/env.h"

typedef struct Upgrade {
    Map moves; /* as in Baseline; with none, it follows whatever has changed on this machine */
    const char *cause; /* for the history */
} Upgrade;

/* Checks the packages that the user has named against the lockfile. A virtual stands for its
 * providers. */
bool upgrade_begin(Env *env, const Lockfile *lockfile, Specs packages, Upgrade *out, Err *err);

typedef struct {
    Env *part; /* from group_open */
    Specs requests;
    const Lockfile *old;
    Nodes needed; /* what the groups that it needs had before */
} UpgradeGroup;

/* Takes the place of unify_solve for one group, and says why packages change or stay. */
bool upgrade_solve(const Upgrade *upgrade, const UpgradeGroup *group, const ResolveOptions *options,
                   Lockfile *out, Err *err);
/* Adds to the groups that the command names those that need them, since they have changed too and
 * must be installed. Unless `is_anywhere`, only those of this machine are added. */
bool upgrade_choose_dependents(Env *env, const Lockfile *lockfile, bool is_anywhere, Err *err);
/* Puts `after` in force once it is installed. It fails if the lockfile is no longer `before`. */
bool upgrade_commit(Env *env, const Upgrade *upgrade, const Lockfile *before, const Lockfile *after,
                    Err *err);

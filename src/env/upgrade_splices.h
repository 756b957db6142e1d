/* Turns the builds of an upgrade into splices of what the environment had before. */
#pragma once

#include "env/env.h"

typedef struct {
    CachePolicy caches;
    Map refused; /* by hash: the builds that a proof has found unfit for splicing */
} UpgradeSplices;

/* Splices the nodes of `lockfile` where the graph and the recipes allow it. */
bool upgrade_splices_apply(Env *env, const UpgradeSplices *splices, const Lockfile *before,
                           Lockfile *lockfile, Err *err);
/* Lists what has to be installed before a spliced node can be proved. */
bool upgrade_splices_missing(Workspace *workspace, Node *node, Nodes *out, Err *err);
/* If the proof fails, it clears `*is_sound` and says why. The next upgrade_splices_apply then
 * leaves that package to be built. */
bool upgrade_splices_prove(UpgradeSplices *splices, Workspace *workspace, Node *node,
                           bool *is_sound, Err *err);

/* Computes the variables that make installed packages usable, without concretizing. */
#pragma once

#include "modules/change.h"
#include "workspace/workspace.h"

/* Returns the roots and their link and run dependencies, lowest priority first: externals, then
 * dependencies, then the roots. */
Nodes runtime_nodes(Arena *arena, Nodes roots);

/*
 * The search paths and the `run_env` of those nodes, and the `modules` and `environment` of the
 * externals among them. A `view` (or NULL) takes the place
 * of the built packages' prefixes. It fails if one of the nodes is missing. Directories of driver
 * stubs are left out.
 */
bool runtime_changes(Workspace *workspace, Nodes roots, const char *view, Changes *out, Err *err);

/* What each package adds, for a caller that asks about many: `RuntimeCache cache = {workspace}`. */
typedef struct {
    Workspace *workspace;
    const Map *listed; /* prefixes that are known to be installed; or NULL */
    Map packages;      /* by hash, and for an external also by prefix */
    Map effects;       /* of the modules of a list of externals */
} RuntimeCache;

/* The changes that `root` needs once the packages `loaded` have made theirs. `nodes` gets the
 * packages that those do not cover. Both lists are in `arena`. */
bool runtime_changes_beside(Arena *arena, RuntimeCache *cache, Node *root, Nodes loaded,
                            Changes *out, Nodes *nodes, Err *err);

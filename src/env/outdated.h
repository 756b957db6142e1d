/* Finds the packages of a lockfile that their recipes would now build differently, or that config
 * now forbids. */
#pragma once

#include "env/lockfile.h"
#include "workspace/workspace.h"

/* Lists such packages, each with what has changed, among some of the lockfile's roots and their
 * link and run dependencies. It leaves out what the manifest pins by hash, and builds of working
 * trees. */
bool outdated_list(Workspace *workspace, const Lockfile *lockfile, const Graph *part, Strs *out,
                   Err *err);
/* Fails if there are any. */
bool outdated_check(Workspace *workspace, const Lockfile *lockfile, const Graph *part, Err *err);
/* Maps the hash of each node that an upgrade cannot keep to the reason. Besides those above, they
 * are the externals that are gone and, with `follows_host`, what was made for other host facts. The
 * lockfile's externals must be bound. */
bool outdated_find_stale(Workspace *workspace, const Lockfile *lockfile, bool follows_host,
                         Map *out, Err *err);

/* Tells the user where an upgrade falls short of the newest versions. */
#pragma once

#include "env/lockfile.h"
#include "workspace/workspace.h"

/* `moves` is that of the Baseline, and `lockfile` one group's result. It fails if a package is not
 * at the version that was asked for. With no moves, it points out newer externals instead, which
 * nothing forces the environment to take. */
bool upgrade_report(Workspace *workspace, const Map *moves, Specs requests,
                    const Lockfile *lockfile, Err *err);

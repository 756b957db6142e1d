/* Fits a graph that was solved elsewhere, or earlier, to this machine. No hash changes. */
#pragma once

#include "install/workspace.h"

/* Gives each external the prefix and attributes that the same version and variants have here.
 * One that has no match stays as it is. */
bool machine_bind_externals(Workspace *workspace, const Graph *graph, Err *err);
/* Fails if an install would need such an external, or would build for another operating system. */
bool machine_check(Workspace *workspace, const Graph *graph, Err *err);

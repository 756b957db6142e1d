/* The order in which builds of one version are offered for reuse, as docs/solver.md states it. */
#pragma once

#include "workspace/workspace.h"

/* Sorts each run of builds that have the same version. `costs` starts empty, and saves work between
 * calls. */
void reuse_order_sort(Workspace *workspace, Map *costs, Node **builds, size_t count);

/* Installs and cached builds that were made on another operating system. */
#pragma once

#include "workspace/workspace.h"

/* Moves them behind the others, so that the solver takes a native build where it has the choice.
 * It drops an install that needs a file of the system which this machine lacks, as one may in a
 * store that different systems share. A cached build gets the linkage check when it is installed.
 */
void foreign_sift(const Workspace *workspace, Nodes *candidates);

/* Pushes what a command has built to the mirrors that have `autopush: true`. */
#pragma once

#include "workspace/workspace.h"

/* Tries each such mirror, and fails if any has refused. Needs the store. */
bool autopush(Workspace *workspace, Err *err);

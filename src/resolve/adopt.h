/* Takes the solver's answer out of the solver's arena, so that the memory of a solve is released
 * when it ends, and seals it. */
#pragma once

#include "workspace/workspace.h"

/* Replaces each node that is not sealed with a sealed one in the workspace's arena. `known` keeps
 * those, so that a node that several solves arrive at is copied and hashed once. It starts empty,
 * and serves for as long as the recipes and config stay as they are. */
bool adopt_graph(Workspace *workspace, Arena *scratch, Map *known, Graph *graph, Err *err);

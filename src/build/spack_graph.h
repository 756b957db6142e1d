/* The file that tells the Python driver what to build. docs/spack-api.md has its keys. */
#pragma once

#include "build/plan.h"

/* The plan's inputs need not have been fetched. */
bool spack_graph_write(Arena *arena, const Plan *plan, Err *err);
/* The same with only the nodes, for a question that comes before any stage. */
Str spack_graph_of_nodes(Arena *arena, const BuildSite *site, Node *root);

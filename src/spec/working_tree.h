/* Nodes that are built from a directory that someone is editing. The hash of one covers the path
 * and not what is there, so its prefix and its stage stay the same from edit to edit. */
#pragma once

#include "spec/graph.h"

/* Its path, or NULL for any other node. */
const char *node_working_tree(const Node *node);
/* Sets the source of a node that is not sealed yet, and gives it the variant dev_path. */
void node_set_working_tree(Arena *arena, Node *node, const char *path);

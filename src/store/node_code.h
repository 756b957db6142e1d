/* A node as a few bytes for the index, in which its dependencies are numbers. Reading one takes a
 * twentieth of the time that its JSON does. */
#pragma once

#include "spec/graph.h"

typedef VEC(int64_t) NodeIds;

/* `dependencies` has a number for each edge and then, if the node is spliced, for its build spec.
 */
Str node_pack(Arena *arena, const Node *node, NodeIds dependencies);
/* NULL if the bytes are damaged. The node points into them, and neither its edges nor its
 * build spec lead anywhere yet. */
Node *node_unpack(Arena *arena, Str bytes, NodeIds *dependencies);

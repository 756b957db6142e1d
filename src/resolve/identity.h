/* The part of a node's hash that comes from its recipe: its source and its build rules. */
#pragma once

#include "workspace/workspace.h"

/* Whether the node is from the working tree that config's `develop` gives its package. One from any
 * other tree counts as changed, so that it is neither reused nor built by `install`. */
bool identity_is_developed(const Config *config, const Node *node);

/* Pins the sources of the graph's new nodes, digests their rules, and seals them. */
bool identity_seal(Workspace *workspace, const Graph *graph, Err *err);

/* Fails for a node that was built from a working tree, or on top of one. Its hash then says nothing
 * of what the tree held. */
bool identity_check_shareable(Arena *arena, Node *node, Err *err);

/* Whether its recipe would still build a sealed node the same way; unknown if no recipe has that
 * version any more. */
typedef enum { IDENTITY_SAME, IDENTITY_CHANGED, IDENTITY_UNKNOWN } IdentityState;
bool identity_compare(Workspace *workspace, const Node *node, IdentityState *out, Err *err);
/* The `source` that the node's recipe gives it now. A node with no hash is pinned afresh. */
bool identity_source(Workspace *workspace, const Node *node, const char **out, Err *err);
/* Compares only the source. The recipe must have the node's version. */
bool identity_same_source(Workspace *workspace, const Node *node, bool *out, Err *err);
/* Fails if a node of the graph has a git source for which identity_seal found no commit. */
bool identity_check_pinned(Workspace *workspace, Nodes nodes, Err *err);

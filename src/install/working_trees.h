/* A package from a working tree keeps its hash when the tree is edited, and so does all that is
 * built on it. Each such prefix therefore records what the trees held, and is stale once that
 * differs. Only the trees that config lists under `develop` count. */
#pragma once

#include "workspace/workspace.h"

/* Each tree is read once, so that an edit during an installation leaves all of it stale. */
typedef struct {
    Workspace *workspace;
    Map states; /* hash to TreeState */
} WorkingTrees;

/* Lines of "DIGEST PATH". Each is "" if there is no such tree. */
typedef struct {
    const char *own;
    const char *below; /* of its dependencies, however indirect */
} TreeState;

bool working_trees_state(WorkingTrees *trees, const Node *node, TreeState *out, Err *err);
static inline bool tree_state_is_empty(TreeState state)
{
    return !*state.own && !*state.below;
}
/* The node must be installed. */
bool working_trees_have_changed(WorkingTrees *trees, const Node *node, bool *out, Err *err);
bool working_trees_record(Arena *arena, const char *prefix, TreeState state, Err *err);
/* Fails for a path that cannot be a working tree. */
bool working_tree_check(Arena *arena, const Config *config, const char *path, Err *err);

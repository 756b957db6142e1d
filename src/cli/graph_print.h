/* A graph on stdout: for people, for Graphviz and for scripts. */
#pragma once

#include "workspace/workspace.h"

typedef struct {
    int hash_length;     /* 0 shows none */
    bool types;          /* of each edge */
    bool every_edge;     /* a node under each of its parents, not only the first */
    bool omits_defaults; /* variants that have their recipe's default value */
} TreeOptions;

/* Needs the workspace's store, to mark what is installed, and its caches to mark what they have.
 * On a terminal, lines wrap between words. */
bool graph_print_tree(Workspace *workspace, const Graph *graph, const TreeOptions *options,
                      Err *err);
void graph_print_dot(Arena *arena, const Graph *graph);
void graph_print_json(Arena *arena, const Graph *graph);

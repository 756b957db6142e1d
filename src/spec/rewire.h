/* The graph's side of splicing: nodes that keep their build, and get other dependencies. */
#pragma once

#include "spec/gpu_arch.h"
#include "spec/graph.h"

/* Chooses the node that is to take the place of an edge's, or returns NULL to keep it. */
typedef Node *RewireChoice(void *context, const Edge *edge);

/* Follows the link and run edges from a sealed node, and returns it with every choice made. It and
 * each node on the way to a choice are spliced; a node with no choice below it stays as it is. */
Node *rewire_below(Arena *arena, Node *node, RewireChoice *choose, void *context);
/* The build of `node`, with `dependencies` in place of the nodes of its edges, in order. That is
 * the build spec itself if they are the ones that it was built against. */
Node *rewire_node(Arena *arena, Node *node, Nodes dependencies);

/* The edge of `node` that plays the part of `edge`, which is another node's; or NULL. */
const Edge *rewire_matching_edge(const Node *node, const Edge *edge);
/* For two nodes that share a build: maps the hash of `from`, and of all that it links or runs, to
 * the node in that place under `to`. The value is NULL for one that `to` does without. */
Map rewire_counterparts(Arena *arena, const Node *from, const Node *to);
/* The GPU architectures that whatever replaces `old` under `user` has to have code for. */
typedef VEC(GpuArch) GpuArchs;
GpuArchs rewire_needed_gpus(Arena *arena, const Node *user, const Node *old, GpuKind kind);
/* Those that a node's variants name. */
GpuArchs node_gpus(Arena *arena, const Node *node, GpuKind kind);
/* Whether a counterpart (or NULL) is other code than `old`, and not just a splice of its build. */
bool rewire_replaces(const Node *counterpart, const Node *old);
/* The packages that a spliced node was built against and has had replaced, as NAME@VERSION/HASH. */
Strs rewire_built_against(Arena *arena, const Node *node);
/* All that it takes to make a graph from source: its nodes, with build specs for the splices. */
Nodes graph_unspliced_nodes(Arena *arena, const Graph *graph);

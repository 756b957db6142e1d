/* The one JSON form of a Graph: {"nodes": [...]}, roots first, edges by hash. */
#pragma once

#include "doc/json.h"
#include "spec/graph.h"

/* Writes a node's keys into the open map, so that the caller can add its own. */
void node_write_json(JsonWriter *json, const Node *node);
/* Whether one is spliced or has a git ref, which the first format of a file cannot hold. */
bool nodes_need_second_format(Nodes nodes);
/* Writes the key "build_specs" into the open map, if the build specs of `nodes` lead to others. */
void graph_write_build_specs(JsonWriter *json, Nodes nodes);
/* Writes the keys "roots", "nodes" and "build_specs" into the open map. */
void graph_write_json(JsonWriter *json, const Graph *graph);

/* Reads those keys, and checks every hash against its node. `known` maps hashes to nodes that were
 * read before; they are shared and not read again, and new ones are added. It may be NULL. The
 * nodes do not point into `doc`. */
bool graph_read_json(Arena *arena, const Doc *doc, Map *known, Graph *out, Err *err);

/* Copies entries from one cache to another. They keep their signatures, so no key is needed. */
#pragma once

#include "publish/entries.h"

typedef struct {
    Cache *from, *to;
    bool force; /* replace entries that are there and whole */
} Sync;

/* Copies the entries that match one of the prepared specs (with none, all), and those that they
 * need to run. */
bool sync_matching(Workspace *workspace, const Sync *sync, Specs specs, Err *err);
/* Copies the entries of a graph. Only those that its roots do not need to run may be absent. */
bool sync_graph(Workspace *workspace, const Sync *sync, const Graph *graph, Err *err);

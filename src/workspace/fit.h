/* Whether, and how well, this machine can run an install. Config's `host:` plays no part, since it
 * says what to build for and not what is here. */
#pragma once

#include "host/driver.h"
#include "host/host.h"
#include "spec/graph.h"
#include "workspace/workspace.h"

/* The machine, as far as it has been asked about. */
typedef struct {
    Arena *arena;
    const char *data_root;
    Host *host;
    const Driver *driver; /* NULL until it is needed */
} Hardware;

typedef struct {
    const char *objection; /* why the machine cannot run it; or NULL */
    /* Higher is better. It is 0 for a build that has nothing to do with GPUs, and -1 for one that
     * supports only a vendor whose GPUs are not here. */
    int gpu_use;
    int gpu_gap;       /* how far its device code is from being made for just these GPUs */
    bool uses_network; /* it was made for a fast network that the machine has */
} Fit;

bool hardware_open(const Workspace *workspace, Hardware *out, Err *err);
/* Judges the node together with all that it links or runs. */
bool fit_judge(Hardware *hardware, Node *node, Fit *out, Err *err);

/* The options that sbatch gets for a node: from `slurm:` in config, and from the command line. */
#pragma once

#include "workspace/workspace.h"

/* A layer maps an option's name to its word, such as "--mem=8G", or to NULL to take it away. */
typedef struct {
    Specs match; /* none: every node */
    Map words;
} SlurmLayer;

typedef struct {
    const Workspace *workspace;
    VEC(SlurmLayer) layers; /* lowest first */
    long poll_interval;     /* the seconds between two calls of squeue */
} SlurmOptions;

/* `typed` has words such as "--time=30". `jobs`, unless it is 0, is the CPUs of each job. */
bool slurm_options_read(Workspace *workspace, Strs typed, long jobs, SlurmOptions *out, Err *err);
Strs slurm_options_for(const SlurmOptions *options, const Node *node);

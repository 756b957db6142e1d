/* Runs a plan and seals the result. A package from a working tree keeps its stage, and next time
 * compiles only what has changed. The caller holds the node's CHANGE lock and its stage. */
#pragma once

#include "build/run.h"
#include "install/working_trees.h"

typedef struct {
    RunOptions run;
    TreeState trees;
    long jobs;
    bool is_explicit, with_checks;
    bool from_scratch, skip_patches; /* for a working tree */
} BuilderOptions;

/* Leaves a sealed prefix in the workspace's store, for the caller to sync and record. */
bool builder_run(Workspace *workspace, const Plan *plan, const BuilderOptions *options, Err *err);
/* Builds in a draft, so that an install stays as it is until its successor has passed every check.
 * `fetched` is the node's plan for the real store. The caller then indexes the install. */
bool builder_replace(Workspace *workspace, const Plan *fetched, const BuilderOptions *options,
                     Err *err);

/* Carries out `concretizer: splice:`, before a solve and after it. */
#pragma once

#include "concretize/input/problem.h"
#include "config/splices.h"
#include "workspace/workspace.h"

typedef struct {
    Workspace *workspace;
    CachePolicy caches;
    SpliceSettings settings;
    Node **replacements; /* for each rule; NULL until its target is met */
} Splicer;

/* `*out` is NULL if config asks for no splice. */
bool splicer_open(Workspace *workspace, CachePolicy caches, Splicer **out, Err *err);
/* What the explicit rules make of an install or a cached build: the node itself if none applies, or
 * if one is refused. The solver is offered this too, since the build may be of no use here as it
 * is. */
Node *splicer_offer(Splicer *splicer, Node *node);
/* Splices the sealed answer to a problem. It fails if an explicit rule is refused. */
bool splicer_apply(Splicer *splicer, const Problem *problem, Graph *graph, Err *err);

/* Which installs and cached builds the concretizer may reuse. */
#pragma once

#include "resolve/baseline.h"
#include "resolve/splicer.h"

typedef struct {
    Workspace *workspace;
    CachePolicy caches;
    Splicer *splicer;        /* or NULL */
    const ReuseRules *rules; /* or NULL */
    Specs roots;
    Map verdicts, cached_verdicts; /* hash to bool: whether it is current */
    Map costs;                     /* for reuse_order_sort */
    /* Until reuse_confirm, the store's index is trusted and dependencies are not compared with the
     * recipes. Doing both only for the installs in the answer saves most of their cost. */
    bool is_hopeful;
    Map unconfirmed;              /* by hash: the installs that were offered meanwhile */
    const Precedents *precedents; /* NULL except in an upgrade */
    bool only_precedents;         /* nothing else is reused */
} Reuse;

/* Installs of a package and then its cached builds, less those that their recipe would now build
 * otherwise, and those that link an external which is gone or has changed. */
bool reuse_candidates(Reuse *reuse, const char *name, Nodes *out, Err *err);
/* Whether the graph's installs are really there, and have the dependencies that their recipes now
 * give. From then on, reuse_candidates checks that of every candidate. */
bool reuse_confirm(Reuse *reuse, const Graph *graph);
/* The one install, or else cached build, whose hash starts like this. */
bool reuse_by_hash(Reuse *reuse, const char *prefix, Node **out, Err *err);

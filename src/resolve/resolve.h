/* From requests to a sealed graph: solves against the workspace, pins sources, and hashes. */
#pragma once

#include "concretize/concretize.h"
#include "resolve/baseline.h"

typedef struct {
    enum { REUSE_AS_CONFIGURED, REUSE_NEVER, REUSE_ALWAYS } reuse;
    bool allow_deprecated;
    bool test_roots;
    CachePolicy caches;
    const Baseline *baseline; /* NULL except in an upgrade */
    /* Called often while solving, with what is being done, and with NULL at the end; or NULL. */
    void (*progress)(const char *stage);
} ResolveOptions;

/* The question as the concretizer gets it, for those who want to ask it more. */
bool resolve_problem(Workspace *workspace, Specs requests, const ResolveOptions *options,
                     Problem *out, Err *err);
/* Solves and seals a problem from resolve_problem, in which all but the world may be changed.
 * `sealed` starts empty, and lets several solves share the nodes that they have in common. */
bool resolve_solve(const Problem *problem, Map *sealed, Graph *out, Err *err);
/* Gives a verdict for each request of such a problem, as concretize_select does. */
bool resolve_select(const Problem *problem, Verdict *out, Err *err);
/* Follows the last of a series of calls to those two. */
void resolve_end_progress(const ResolveOptions *options);

/* Solves the requests together. */
bool resolve(Workspace *workspace, Specs requests, const ResolveOptions *options, Graph *out,
             Err *err);
/* Solves each request by itself, as the commands do. Equal nodes have equal hashes. */
bool resolve_each(Workspace *workspace, Specs requests, const ResolveOptions *options, Graph *out,
                  Err *err);

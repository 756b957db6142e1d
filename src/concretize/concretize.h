/*
 * The concretizer turns a Problem into a Graph, or explains why there is none. It never touches
 * the store, the network or the host: it asks about them through callbacks, when it needs to.
 *
 * Each directory includes only those listed after it. encode/solver.h defines the terms.
 *
 *   explain/  says why a request has no solution, or why a graph is as it is
 *   search/   finds the best model, and turns it into a verified graph
 *   encode/   turns recipes, config and the request into clauses
 *   input/    looks packages up, and checks the request
 *   sat/      wraps CaDiCaL, and knows nothing of packages
 */
#pragma once

#include "concretize/explain/why.h"
#include "concretize/input/problem.h"
#include "concretize/search/select.h"

/*
 * Finds the best graph. Reused nodes come back as they are, with all their dependencies. New ones,
 * externals included, are not yet sealed, and have no `source` or `rules`. If there is no solution,
 * the error is ERR_NO_SOLUTION, with the unsatisfiable core as its detail and the nearest requests
 * that solve as its hint.
 */
bool concretize(Arena *arena, const Problem *problem, Graph *out, Err *err);

/* Says of each request whether it fits into one graph with the earlier ones that do. */
bool concretize_select(Arena *arena, const Problem *problem, Verdict *out, Err *err);

/* Sets `*fault` to a rule of today's recipe that a sealed node breaks, or to NULL. Of the problem,
 * it needs only the repositories, config and the facts. */
bool concretize_check_install(Arena *arena, const Problem *problem, const Node *node,
                              const char **fault, Err *err);
/* Does the same for config's `require` and `conflict`. */
bool concretize_check_config(Arena *arena, const Problem *problem, const Node *node,
                             const char **fault, Err *err);

/* Solves, and says why a package is in the graph, why it is not at a newer version, and why it does
 * not have its default variants. */
bool concretize_why(Arena *arena, const Problem *problem, const char *package, Explanations *out,
                    Err *err);

/* One whole solve, from the request to a verified graph. It gives no explanations or notices. */
#pragma once

#include "concretize/encode/solver.h"

typedef struct {
    Catalog catalog;
    Specs requests;  /* as check_request_all returned them */
    Solver *solver;  /* NULL if the requests failed before the search */
    bool is_refused; /* the formula is unsatisfiable, and `err` is left for refusal_explain */
    bool lacks_architecture; /* its graph has a GPU build for no GPU */
    bool has_answered_calls; /* some stand-in was chosen for a dependent */
    Graph graph;
    Node **nodes; /* by package id */
} Solve;

/* Makes the catalog, and no solver. It has the stand-ins that the requests and config call for, and
 * `users` keeps those apart from any that it chooses later. */
bool solve_begin(Arena *arena, const Problem *problem, Map *users, Solve *out, Err *err);
/* Solves the problem. Whether or not it succeeds, release `out` with solve_close. */
bool solve_run(Arena *arena, const Problem *problem, Solve *out, Err *err);
/* Records that `what` took longer than concretizer:timeout allows, and returns false. */
bool solve_gives_up(const Catalog *catalog, ErrKind kind, const char *what, Err *err);
/* Releases the solver. The graph stays valid. */
void solve_close(Solve *solve);

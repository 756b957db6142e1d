/* The rule that picks one of several builds of a package, as docs/modules.md states it. */
#pragma once

#include "store/holds.h"
#include "workspace/fit.h"
#include "workspace/workspace.h"

typedef struct {
    Install install;
    bool is_hidden; /* from `module avail` */
    Fit fit;        /* zeroed if the choice is to hold for every machine */
} Candidate;
typedef VEC(Candidate) Candidates;

/* `preferred` has the site's own choices, best first. */
bool ranking_is_better(Arena *arena, const Facts *facts, Specs preferred,
                       const Candidate *candidate, const Candidate *other);
/* Whether only generations that are not in force have it, and `preferred` does not name its
 * version. */
bool ranking_is_retired(const Holds *holds, const Facts *facts, Specs preferred, const Node *node);
/* The installs that compete: all but the retired ones, unless there is no other. */
bool ranking_candidates(Workspace *workspace, Installs installs, Specs preferred, Candidates *out,
                        Err *err);
/* Returns the best of those that the machine can run. If it can run none, the error says why for
 * each. There has to be a candidate. */
bool ranking_best_here(Hardware *hardware, Specs preferred, Candidates candidates, Install *out,
                       Err *err);

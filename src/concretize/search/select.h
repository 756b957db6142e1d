/*
 * Selecting finds the requests that fit into one graph. It takes them in order, and leaves out each
 * that clashes with those it has taken. One solver serves for all: each request is a choice, ahead
 * of all others. Those others cannot change the outcome, but they keep the models close to the
 * defaults, so that few packages have to be opened.
 *
 * It leaves aside what only a finished graph shows, such as a GPU build for no GPU, so those that
 * it takes may yet be refused together.
 *
 * A hopeful selection looks for no model, and leaves out only what unit propagation refutes. It may
 * so take too many, but what it leaves out does clash with those that it took. So if those
 * concretize together, it was right. It names no rivals.
 */
#pragma once

#include "concretize/input/problem.h"

typedef struct {
    bool fits;
    /* If not: the earlier requests that it clashes with. There are none if it fails by itself, or
     * against the locked roots. */
    Specs rivals;
} Verdict;

/* Gives a verdict for each request. It fails only for what is no request's fault. */
bool select_requests(Arena *arena, const Problem *problem, Verdict *out, Err *err);

/* The smallest set of rules that cannot hold together. The solver must be explaining. */
#pragma once

#include "concretize/reason.h"

typedef VEC(Reason *) Reasons;

typedef struct {
    Reasons reasons; /* the request's words first, then from the roots down */
    Lits extras;
} Core;

/* False if all the rules can hold with `fixed` and `extras`. Otherwise, finds among the rules and
 * `extras` a set that cannot, and from which nothing can be dropped. */
bool core_find(Solver *solver, Lits fixed, Lits extras, Core *out);
/* Each member costs a solve, so this leaves `out` empty once it needs more than `most`. */
bool core_find_within(Solver *solver, Lits fixed, Lits extras, size_t most, Core *out);
/* The reason in words, with its place. */
const char *reason_line(Arena *arena, Reason *reason);

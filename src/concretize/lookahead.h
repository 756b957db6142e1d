/*
 * Unit propagation over a copy of the clauses. CaDiCaL starts each call from nothing, so trying a
 * thousand options there costs a thousand passes over the formula; here they share one. This only
 * ever refutes: what it lets through is still for CaDiCaL to decide.
 */
#pragma once

#include "concretize/sat.h"

Lookahead *lookahead_new(Arena *arena);
/* At any time. */
void lookahead_add_clause(Lookahead *look, Lits clause);

/* Takes back all assumptions. */
void lookahead_restart(Lookahead *look);
/* False, with nothing assumed, if the literal clashes with what is assumed already. */
bool lookahead_assume(Lookahead *look, Lit lit);
/* A point to go back to. */
size_t lookahead_mark(const Lookahead *look);
void lookahead_undo(Lookahead *look, size_t mark);
/* Whether a literal that still holds had a part in any clash. */
bool lookahead_blames(const Lookahead *look, Lit lit);

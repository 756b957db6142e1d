/*
 * Unit propagation with two watched literals, over a copy of the clauses.
 *
 * CaDiCaL propagates all assumptions anew in each call, so trying a thousand options there costs a
 * thousand passes over the formula. Here they share one trail. This can only refute an option:
 * what it lets through is still for CaDiCaL to decide. docs/solver.md has what it saves.
 */
#pragma once

#include "concretize/sat/literal.h"

typedef struct UnitPropagation UnitPropagation;

/* Returns a propagator without clauses. Release it with unit_propagation_free. */
UnitPropagation *unit_propagation_new(Arena *arena);
void unit_propagation_free(UnitPropagation *propagator);
/* Adds a clause. It may be called while literals are assumed. */
void unit_propagation_add_clause(UnitPropagation *propagator, Lits clause);

/* Retracts all assumptions. */
void unit_propagation_restart(UnitPropagation *propagator);
/* Assumes the literal and propagates it. On a conflict it assumes nothing and returns false. */
bool unit_propagation_assume(UnitPropagation *propagator, Lit lit);
/* Returns the current position on the trail, for unit_propagation_undo. */
size_t unit_propagation_mark(const UnitPropagation *propagator);
/* Retracts all that was assumed or implied since the mark. */
void unit_propagation_undo(UnitPropagation *propagator, size_t mark);
/* Says whether a literal that is still assigned has helped to cause a conflict. */
bool unit_propagation_in_conflict(const UnitPropagation *propagator, Lit lit);

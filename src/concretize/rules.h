/* The rules of recipes, as clauses. */
#pragma once

#include "concretize/solver.h"

/* Encodes every unit that was opened since the last call. */
void rules_encode(Solver *solver);
/* The types of a dependency that count for this unit; 0 if none does. */
unsigned rule_types(const Solver *solver, const Unit *unit, const DependRule *rule);

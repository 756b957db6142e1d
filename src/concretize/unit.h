/* Units: a package or a virtual in one slot, with its version and where it comes from. */
#pragma once

#include "concretize/solver.h"

Unit *unit_get(Solver *solver, Package *package, int slot);
Unit *unit_named(Solver *solver, const char *name, int slot);
/* NULL if nothing has mentioned it. */
Unit *unit_find(const Solver *solver, const Package *package, int slot);
/* Gives a stub its variables, and queues its rules. A virtual is never a stub. */
void unit_open(Solver *solver, Unit *unit);
void unit_add_arc(Solver *solver, Arc arc);

/* It is to be built, rather than one of its candidates. */
Lit unit_fresh(Solver *solver, Unit *unit);
bool package_may_repeat(Solver *solver, Package *package);
bool package_is_compiler(Solver *solver, Package *package);
bool package_is_named(const Solver *solver, const Package *package);

/* These need an open unit. */
Lit unit_version_in(Solver *solver, const Unit *unit, const Range *range);
/* Its version is one of `versions[first]` to `versions[last]`. */
Lit unit_version_between(Solver *solver, const Unit *unit, size_t first, size_t last);
/* It is one of the candidates that the plain matcher finds to meet the spec. */
Lit unit_candidates_meeting(Solver *solver, const Unit *unit, const Spec *spec);
Lit unit_is_external(Solver *solver, const Unit *unit);

/* In the model. */
size_t unit_version_index(const Solver *solver, const Unit *unit);
const Candidate *unit_candidate(const Solver *solver, const Unit *unit);
/* The provider of a virtual, and any other unit itself. */
Unit *unit_resolved(const Solver *solver, Unit *unit);

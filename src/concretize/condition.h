/* Specs and conditions as literals. They mean what the plain matcher says. */
#pragma once

#include "concretize/solver.h"

/* The unit meets the spec, whose name is not looked at unless the unit is a virtual. */
Lit spec_lit(Solver *solver, Unit *unit, const Spec *spec);
void spec_conjoin(Solver *solver, Unit *unit, const Spec *spec, Conjunction *all);
/* As in a recipe, where a spec that names another package is read as `^` that package. */
Lit condition_lit(Solver *solver, Unit *unit, const Spec *spec);
Lit cond_lit(Solver *solver, Unit *unit, const Cond *cond);
void cond_conjoin(Solver *solver, Unit *unit, const Cond *cond, Conjunction *all);
bool cond_looks_below(const Cond *cond, const char *package);

/* The unit can stand for the virtual that the spec names, in one of its versions. */
Lit offer_lit(Solver *solver, Unit *unit, const Spec *virtual_spec);
/* The virtual's provider is the package that the spec names, and meets it. */
Lit provider_lit(Solver *solver, Unit *virtual_unit, const Spec *spec);
Lit below_lit(Solver *solver, Unit *from, Unit *to, bool through_builds);

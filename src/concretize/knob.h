/* Variants and compiler flags of a unit: which exist, and which values they may take. */
#pragma once

#include "concretize/solver.h"

/* `candidates_hold` selects that each candidate has the values that it states, and no others. */
void knobs_open(Solver *solver, Unit *unit, Lit candidates_hold);
/* Encodes where each variant exists. The unit must have its links. */
void knobs_define(Solver *solver, Unit *unit);
/* Encodes what is new since the last round, and what holds in this round alone. */
void knob_close(Solver *solver, Unit *unit, Knob *knob);

Knob *knob_find(const Unit *unit, const char *name);
/* NULL if the unit lacks the variant. Flags are never lacking. */
Knob *knob_for_term(Solver *solver, Unit *unit, const Term *term);
Value *knob_find_value(const Knob *knob, const char *name);
/* NULL if the variant can never have it. */
Value *knob_value(Solver *solver, Unit *unit, Knob *knob, const char *name);
/* As knob_value, for a value that something may set. */
Value *knob_value_to_set(Solver *solver, Unit *unit, Knob *knob, const char *name);
/* It has no values but these. */
Lit knob_only(Solver *solver, Knob *knob, Strs values);

/* Something at least as firm as `by` sets the value; or, for a knob, any value. */
Lit value_is_set(Solver *solver, const Value *value, SetBy by);
Lit knob_is_set(Solver *solver, const Knob *knob, SetBy by);
/* The defaults of one definition, after config. */
Strs knob_defaults(Solver *solver, const Unit *unit, const VariantRule *rule);
Lit value_is_default(Solver *solver, const Unit *unit, const Knob *knob, const Value *value);
/* The value is off, or else a default, or set by something at least as firm as `by`. */
Lit value_is_free(Solver *solver, const Unit *unit, const Knob *knob, const Value *value, SetBy by);
/* The value is on, or else no default, or something sets values that it cannot stand beside. */
Lit value_is_kept(Solver *solver, const Unit *unit, const Knob *knob, const Value *value);
bool knob_is_multi(const Knob *knob);
bool knob_propagates(const Knob *knob);

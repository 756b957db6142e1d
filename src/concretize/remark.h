/* Notices about an answer: what is not as one would have expected, and why. */
#pragma once

#include "concretize/solver.h"

/* `nodes` are by unit id, as extract_graph gives them. */
void remark_on_answer(Solver *solver, Node **nodes, const Notices *notices);
/* The values that a built unit's variant would have had, if they are not the ones in the model. */
bool variant_was_flipped(Solver *solver, const Unit *unit, const Knob *knob, Strs *expected);

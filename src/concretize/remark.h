/* Notices about an answer: what is not as one would have expected, and why. */
#pragma once

#include "concretize/solver.h"

/* `nodes` are by unit id, as extract_graph gives them. */
void remark_on_answer(Solver *solver, Node **nodes);

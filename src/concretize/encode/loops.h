/*
 * Values of one package that set each other. With the rules "+a requires +b" and "+b requires +a",
 * a model could have both for no reason, and each would count as set and not as a change to the
 * default. Answer set programming calls such values unfounded.
 */
#pragma once

#include "concretize/encode/solver.h"

/* Narrows `counts` for the setters on the package's loops. Each round needs this anew, before
 * value_is_justified, since the values may have gained setters. */
void loops_encode_round(Solver *solver, const Package *package);

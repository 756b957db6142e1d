/* The parts of config whose bearing only a solve shows. */
#pragma once

#include "concretize/search/solve.h"

/* Returns `is_solved`, unless a faulty entry of config may have changed the outcome, or the graph
 * breaks a setting that the solver does not enforce. That is then the error. */
bool config_faults_check(Solve *solve, bool is_solved, Err *err);

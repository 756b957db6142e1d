/* Says why a build step failed, from its log. */
#pragma once

#include "build/plan.h"

/* Adds the lines of the log, from byte `start` on, that show the cause, and a hint where the cause
 * is the machine and not the package. `status` is the step's. */
void diagnose_failure(const Plan *plan, size_t start, int status, Err *err);
/* Adds a hint if `output` reads as if the sandbox stood in the way. */
void diagnose_sandbox(const Plan *plan, const char *output, Err *err);

/* The order of preference that docs/solver.md describes, as a list of choices. */
#pragma once

#include "concretize/search/choice.h"

/* Returns the choices, most important first. Together they determine every expanded package. */
Choices prefer_choices(Solver *solver);
/* Returns a literal for "the package is a candidate, or has one of its rank + 1 best versions". */
Lit version_option(Solver *solver, const Package *package, size_t rank);

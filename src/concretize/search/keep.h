/* The preferences of an upgrade, which come before all others. */
#pragma once

#include "concretize/search/choice.h"

/* Returns them, most important first. There are none unless the problem has precedents. */
Choices keep_choices(Solver *solver);

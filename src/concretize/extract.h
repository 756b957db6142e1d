/* From a model to a Graph. */
#pragma once

#include "concretize/solver.h"

/* `*by_unit` gets each unit's node by id, or NULL; the caller may pass NULL. */
Graph extract_graph(Solver *solver, Node ***by_unit);

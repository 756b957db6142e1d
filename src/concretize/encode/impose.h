/* Imposing a spec on a package. Unlike a condition, an imposed spec is also a setter of its
 * values: they do not count as leaving the default, and a sticky variant may take them. */
#pragma once

#include "concretize/encode/solver.h"

/* When a spec is imposed, and by whom. */
typedef struct {
    Lit when;
    SetBy by;
    bool circular; /* these two are as in a Setter */
    const Cond *condition;
} Demand;

/* Requires the package to meet the spec. The spec's name is ignored unless it is a virtual. */
void impose(Solver *solver, Package *package, const Spec *spec, Demand demand);
/* Records the spec as a setter, on the package and on those that it names, and requires nothing. */
void note_settings(Solver *solver, Package *package, const Spec *spec, Demand demand);
/* Does all the work that was waiting for the package's dependencies to be encoded. */
void settle_pending(Solver *solver, Package *package);

/* Requires the package to meet one of the specs, and adds to `rankings` a preference for the
 * earlier ones. With `is_optional`, it adds only the preference. */
void require_one(Solver *solver, Package *package, Specs specs, bool exactly_one, bool is_optional,
                 Demand demand, Rankings *rankings);

/* What config requires, prefers and forbids. */
#pragma once

#include "concretize/solver.h"

void site_encode(Solver *solver, Unit *unit);
/* False if config requires of the virtual, without a condition, only other providers. */
bool site_allows_provider(const Package *virtual_package, const Package *provider);
/* The alternatives of an entry under `all` that can apply to the package. It may lack a variant
 * that one of them sets, or use no compiler. */
Specs site_applicable(Arena *arena, const Recipe *recipe, Specs specs);

/* Whether config lists the provider for the virtual, or else lists none. */
bool site_ranks_provider(const Solver *solver, const Unit *virtual_unit, const char *name);

typedef struct {
    Arc arc;
    bool existing; /* as one of its candidates only */
} ProviderOption;
typedef VEC(ProviderOption) ProviderOptions;

/* Best first. */
ProviderOptions site_provider_options(Solver *solver, const Unit *virtual_unit);

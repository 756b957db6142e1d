/* The order of preference among the providers of a virtual. */
#pragma once

#include "concretize/encode/solver.h"

typedef struct {
    Arc arc;
    bool existing; /* the provider has to be one of its candidates, and not a build */
} ProviderOption;
typedef VEC(ProviderOption) ProviderOptions;

/* Returns the options, best first: providers that the request names, then those with candidates,
 * then those to be built. Among equals, config's order decides, and then the name. */
ProviderOptions providers_ranked(Solver *solver, const Package *virtual_package);
/* Says whether config lists the provider for the virtual. If it lists none, all count as listed. */
bool providers_is_listed(const Solver *solver, const Package *virtual_package, const char *name);
/* Says whether the provider has an install whose record names the virtual. One whose recipe has
 * gained it since may still be used, but is not preferred: to find those, a solve would have to
 * check the recipe of everything that is installed. */
bool providers_has_install(Solver *solver, const Package *virtual_package, PackageInfo *provider);

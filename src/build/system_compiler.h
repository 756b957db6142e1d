/* Spack builds a package that declares no language with whatever compiler the system has, and many
 * rely on that. No rule puts that compiler in the graph, so the node's `rules` name it instead:
 * "NAMESPACE:HEX%gcc@12.2.0". That makes it part of the hash. */
#pragma once

#include "build/plan.h"

/* What the node's rules name, or else this machine's compilers if the rules are still to be
 * digested. NULL if there are none, and for any node but a Spack package with no compiler. */
const char *system_compiler_for(const Layout *layout, const Node *node);

/* Puts the system's compilers behind the wrappers, if they are those that the node names. If they
 * are not, the wrappers refuse, so that a package that compiles nothing can be built anywhere. */
void system_compiler_configure(Arena *arena, const Layout *layout, Plan *plan);
/* Fails if the build has tried to compile and was refused for that reason, even if it went on. */
bool system_compiler_check(Arena *arena, const Plan *plan, Err *err);

/* The stage's directory of compiler wrappers, and the traces that they leave. */
#pragma once

#include "binary/elf.h"
#include "build/plan.h"

/* The library that is preloaded, beside the wrapper and in the stage. */
#define WRAPPERS_PRELOAD "long-shebang.so"

/* Lists the system's compilers once for all the plans that share `listings`. A build lists a
 * directory itself if it has changed since, or if this was not called. */
bool wrappers_list_system(Arena *arena, Plan *plan, Map *listings, Err *err);
/* These two put the wrapper in front of every compiler on the build's PATH: first the graph's and
 * the system's, and then those that the dependencies bring. */
bool wrappers_link(Arena *arena, const Plan *plan, Err *err);
bool wrappers_link_dependencies(Arena *arena, const Plan *plan, Err *err);
/* The dependencies, such as "cxx", for want of which the wrapper has refused to run. */
Strs wrappers_undeclared(Arena *arena, const Plan *plan);
/* Replaces the paths of wrappers with those of the real compilers. */
const char *wrappers_unwrap(Arena *arena, const Plan *plan, const char *text);
/* Fails if an installed file shows that the build got round the wrappers, to a compiler that is not
 * in the graph. */
bool wrappers_check_file(Arena *arena, const Plan *plan, const char *path, const ElfFile *elf,
                         ElfDynamic dynamic, Err *err);

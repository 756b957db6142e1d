/* Puts ccache behind a plan's compiler wrappers. wrapper/ccache.c decides what it is asked. */
#pragma once

#include "build/scope.h"

/* Does nothing unless config asks for ccache. The plan's compilers must be configured. */
void ccache_configure(const Scope *scope, Plan *plan);
/* Creates the cache's directory, which the sandbox could not otherwise leave writable, and the
 * wrapper's links for nvcc. */
bool ccache_prepare(Arena *arena, const Plan *plan, Err *err);

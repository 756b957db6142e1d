/* Cray MPICH can pass GPU buffers only in a program that links its GPU transport library. */
#pragma once

#include "recipe/spack/compiler.h"

/* Gives a package with the variant `back_end`, cuda or rocm, the rules for that library that the
 * mixin of this name gives a YAML recipe. */
bool cray_gtl_add(Compiler *compiler, const char *back_end);

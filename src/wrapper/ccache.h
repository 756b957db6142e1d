/* Runs compilations through ccache, so that a build under a new hash reuses the objects of an old
 * one. The functions that run a compiler return only if they leave that to the caller. */
#pragma once

#include "wrapper/command.h"

/* `args` is the whole command for the compiler of `language`, and `command` what the build gave. */
void ccache_run_compiler(Args args, const Command *command, const char *language);
/* `given` starts with the path of the real nvcc. */
void ccache_run_nvcc(Args given);

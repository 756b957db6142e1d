/* nvcc preprocesses a file once for the host and once for each architecture, but `nvcc -E` shows
 * only one of these passes. ccache would then take a change to the host's code for none. */
#pragma once

#include "wrapper/args.h"

/* Runs an `nvcc -E` command so that it writes the text of every pass. Returns its exit status. */
int nvcc_passes_run(Args args);

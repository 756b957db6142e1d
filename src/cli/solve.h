/* What the commands that solve specs have in common. */
#pragma once

#include "cli/cli.h"
#include "install/resolve.h"

extern const Option SOLVE_OPTIONS[];

bool solve_options(const Cli *cli, ResolveOptions *out, Err *err);
/* The graph of the specs on the command line or, with none, of the environment. */
bool solve_operands(const Cli *cli, Graph *out, Err *err);

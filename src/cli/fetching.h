/* What the commands that fetch without building have in common. */
#pragma once

#include "cli/cli.h"

typedef VEC(Plan *) Plans;

/* Appends a plan of the inputs of each node, except externals and, if asked, what is installed. */
bool fetching_plan(const Cli *cli, Nodes nodes, bool missing_only, Plans *out, Err *err);

/* What the commands `external` and `compiler` share. */
#pragma once

#include "cli/cli.h"

/* Prints the externals of these packages, declared and detected; as JSON with --json. */
bool externals_list(Cli *cli, Strs names, Err *err);
/* Looks for packages under `paths`, or else in the usual places, and adds those that config lacks
 * to the user's file. With `are_required`, a package that is not found is an error. */
bool externals_find(Cli *cli, Strs names, Strs paths, bool are_required, Err *err);

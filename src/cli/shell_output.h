/* How commands change the shell that called them. */
#pragma once

#include "cli/cli.h"
#include "modules/variables.h"

// clang-format off
#define SHELL_OPTIONS \
    {"sh", 0, NULL, "Print the commands for bash or zsh, for eval"}, \
    {"fish", 0, NULL, "Print the commands for fish, for source"}
// clang-format on

/* Lists what `load` has loaded, as NAME/HASH. The hash owns the package's changes. */
#define LOADED_VARIABLE "HPCPKG_LOADED"

/* Hands the changes to the shell function or, with one of SHELL_OPTIONS, prints them. */
bool shell_output(const Cli *cli, Variables *variables, Err *err);

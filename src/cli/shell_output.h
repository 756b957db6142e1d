/* How commands change the shell that called them. */
#pragma once

#include "cli/cli.h"
#include "modules/shell.h"
#include "modules/variables.h"

// clang-format off
#define SHELL_OPTIONS \
    {"sh", 0, NULL, "Print the commands for bash or zsh, for eval"}, \
    {"fish", 0, NULL, "Print the commands for fish, for source"}
// clang-format on

/* Lists what `load` has loaded, as NAME/HASH. The hash owns the package's changes. */
#define LOADED_VARIABLE "HPCPKG_LOADED"

/* The shell that is to run the script. */
bool shell_output_kind(const Cli *cli, Shell *out, Err *err);
/* Hands a script to the shell function or, with one of SHELL_OPTIONS, prints it. */
bool shell_output_script(const Cli *cli, const char *script, Err *err);
/* Both, for a script that only changes variables. */
bool shell_output(const Cli *cli, Variables *variables, Err *err);

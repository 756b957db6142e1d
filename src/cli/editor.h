#pragma once

#include "cli/cli.h"

/* Opens a file in $VISUAL, $EDITOR or vi and waits; with --print-file, only prints its path. */
bool editor_open(const Cli *cli, const char *path, Err *err);

/* What the last word of a half-typed command line could become. */
#pragma once

#include "cli/cli.h"

/* Whole words, sorted. None means that the shell should offer files. */
Strs complete_line(Workspace *workspace, const char *line);

/* Chooses the module that an incomplete name loads, and lists the hidden ones. */
#pragma once

#include "modules/tree/entry.h"

/* An rc file, or a module that chooses among the others of its directory. */
typedef struct {
    const char *package; /* whose permissions it gets; or "all" */
    const char *text;
} DirectoryFile;

/* Maps the path of each such file that these modules need to its DirectoryFile. */
Map defaults_files(const ModuleTree *tree, ModuleEntries entries);

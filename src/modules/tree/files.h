/* The files of a module tree on disk. */
#pragma once

#include "modules/tree/entry.h"

/* A file that hpcpkg wrote. */
typedef struct {
    const char *text;
    ModuleMark mark;
} MarkedFile;

/* Returns NULL for a file that is absent or someone else's. */
MarkedFile *files_read(const ModuleTree *tree, const char *path);
/* Whether the prefix that the file was written for is gone. */
bool files_is_orphan(const MarkedFile *file);
/* Maps the path of each file of the tree's kind that hpcpkg wrote to its MarkedFile. */
bool files_scan(const ModuleTree *tree, Map *out, Err *err);
/* Creates the root, with config's `permissions` for all packages. */
bool files_make_root(const ModuleTree *tree, Err *err);
/* Replaces a file atomically, unless `old` (or NULL) has the same text. The file and its directory
 * get the `permissions` of the package, which may be "all". */
bool files_write(const ModuleTree *tree, const char *package, const char *path, const char *text,
                 const MarkedFile *old, Err *err);
/* Also removes the directories below the root that this leaves empty. */
bool files_remove(const ModuleTree *tree, const char *path, Err *err);

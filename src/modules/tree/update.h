/* One update of a module tree, as its steps share it. */
#pragma once

#include "modules/tree/files.h"
#include "modules/tree/tree.h"

typedef struct {
    Arena *arena;
    const ModuleTree *tree;
    const TreeRequest *request;
    Map files;     /* from files_scan */
    Map installed; /* prefix to Install, for the whole store */
    ModulePlan plan;
    ModuleEntries composed; /* those whose text was made anew */
    ModuleEntries changed;  /* those of them whose file has another text */
    Map staying;            /* the path of each module that stays to its ModuleEntry */
    TreeOutcome *out;
    Err *err;
} Update;

/* Whether this tree wrote the file, for an install that is still there or for no install. */
bool update_is_own(const Update *update, const MarkedFile *file);
/* Whether the file at the entry's path was written for it. */
bool update_holds_file(const Update *update, const ModuleEntry *entry);
/* Warns that the entry gets no module, and records that in the outcome. */
void update_refuse(Update *update, const ModuleEntry *entry, const char *reason);

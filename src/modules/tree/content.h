/* Decides what a module loads, sets and opens. */
#pragma once

#include "env/runtime.h"
#include "modules/tree/entry.h"

/* What the modules of one update share. */
typedef struct {
    const ModuleTree *tree;
    const ModulePlan *plan;
    RuntimeCache runtime;
    Map inspected; /* a package to the Changes from its `prefix_inspections` */
} Composer;

/* Returns the text of a module, in the workspace's arena. A fault in config is an ERR_USAGE; any
 * other error is about this install alone. */
bool content_text(Composer *composer, const ModuleEntry *entry, const char **out, Err *err);

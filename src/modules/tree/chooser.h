/* A chooser is a module, NAME/auto or NAME/VERSION, that acts as the best build of a package for
 * the node that loads it. */
#pragma once

#include "modules/tree/entry.h"

#define CHOOSER_NAME "auto"

/* Whether config asks for choosers, and these modules can have one. */
bool chooser_is_wanted(const ModuleTree *tree, ModuleEntries entries);
/* `name` is the chooser's own. The entries need their texts. */
const char *chooser_text(const ModuleTree *tree, const char *name, ModuleEntries entries);

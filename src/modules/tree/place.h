/* Decides which packages get a module, under what name, and in which directory. */
#pragma once

#include "modules/tree/entry.h"

/* A NULL spec matches every node. */
bool place_matches(const ModuleTree *tree, const Node *node, const Spec *spec);
bool place_format(const ModuleTree *tree, const Node *node, const ModuleFormat *format,
                  const char **out, Err *err);

bool place_is_excluded(const ModuleTree *tree, const Install *install);
/* The place depends on config and the install alone, not on what else is installed. */
bool place_install(const ModuleTree *tree, const Install *install, ModuleEntry *out, Err *err);
/* Places the installs that are not excluded, and the externals that open their branches. */
bool place_all(const ModuleTree *tree, Installs installs, ModulePlan *out, Err *err);

/* Levels that are given in any order lead to the same branch. */
Branch place_branch(const ModuleTree *tree, const char *top, Levels levels);
bool levels_contain(Levels levels, const Level *level);

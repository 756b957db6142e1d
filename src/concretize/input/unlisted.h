/* Versions that a request or config asks for although no recipe lists them: git refs, and that of a
 * working tree. The solver gets each as one more version of its package. */
#pragma once

#include "config/config.h"
#include "recipe/recipe.h"

/* Returns a map from a package's name to the Versions with a git ref that are asked of it. */
Map unlisted_refs(Arena *arena, Specs requests, const Config *config);
bool unlisted_has(const Map *refs, const Node *node);
/* All such versions of one package. `config` may be NULL. */
Versions unlisted_of(Arena *arena, const Map *refs, const Recipe *recipe,
                     const PackageConfig *config);

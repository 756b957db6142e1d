/* Versions that a recipe does not list: a git ref that a spec names, or that of a working tree. */
#pragma once

#include "recipe/recipe.h"

/* The package's git repository, or NULL. One that the recipe does not state is taken from its
 * versions, its `update`, or the GitHub URL of its archives. */
const char *recipe_repository(Arena *arena, const Recipe *recipe);
/* Makes a copy of the recipe that lists these versions too. One with no git ref has no source. */
bool recipe_with_versions(Arena *arena, const Recipe *recipe, Versions versions,
                          const char *mixin_dir, const Recipe **out, Err *err);

/* The recipes of one repository. */
#pragma once

#include "recipe/recipe.h"

typedef struct Index Index;

Index *index_open(Arena *arena, const char *dir, const char *mixin_dir, const char *cache_dir);
bool index_has(Index *index, const char *name);
/* Where the recipe is, or would be. */
const char *index_path(Index *index, const char *name);
/* `*out` is NULL if there is no such package. */
bool index_find(Index *index, const char *name, const Recipe **out, Err *err);
/* These two append to `out`. */
bool index_names(Index *index, Strs *out, Err *err);
bool index_providers(Index *index, const char *virtual_name, Strs *out, Err *err);

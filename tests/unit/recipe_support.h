/* Recipes from text, for the tests of src/recipe. */
#pragma once

#include "recipe/recipe.h"
#include "support.h"

/* Loads the package "pkg", with the mixins in data/mixins/ below test_dir. */
bool try_recipe(const char *text, Recipe **out);
Recipe *must_load(const char *text);
/* Checks that the recipe is refused at "LINE:COLUMN", and that the error holds `part`. */
void expect_refusal(const char *text, const char *place, const char *part);
/* A node with the version and variants of a spec. */
Node *node_like(const char *spec_text);

/* A recipe's rules in words and as JSON, for people who choose what to install. */
#pragma once

#include "doc/json.h"
#include "recipe/recipe.h"

/* The version that is chosen when nothing says otherwise, or NULL. */
const VersionRule *describe_usual_version(const Recipe *recipe);
/* Where a version's files come from, as far as that is known without a solve; or NULL. */
const char *describe_source(Arena *arena, const Recipe *recipe, const VersionRule *rule);
/* With its forwards: "nccl cuda_arch=${cuda_arch}". */
const char *describe_dependency(Arena *arena, const DependRule *rule);
/* Each listed value once. */
Strs describe_values(Arena *arena, const VariantRule *rule);
/* The alternatives of a requirement, as they were written. */
Strs describe_specs(Arena *arena, Specs specs);
/* Writes the recipe's keys into the open map. Build rules are left out. */
void describe_json(JsonWriter *json, const Recipe *recipe);

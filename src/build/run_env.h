/*
 * The variables that a package sets for its users. They are recorded in its prefix, as
 * PREFIX_RUN_ENV, so that they are those of the recipe that built it, and need no recipe later.
 *
 * A recorded value names no directory of the graph. It has @{HASH} for the prefix of the node with
 * that hash, and @{HASH.NAME} for an attribute of an external. So the file holds in any store.
 */
#pragma once

#include "build/plan.h"
#include "modules/change.h"

typedef struct {
    Changes changes;
    Strs link_only; /* directories of stubs, which must stay off every search path */
} RunEnv;

/* Expands the `run_env` of today's recipe, with this machine's paths. */
bool run_env_of_recipe(Arena *arena, const BuildSite *site, const Node *node, RunEnv *out,
                       Err *err);
/* Returns the text of the file for a node that is to be built. */
bool run_env_record(Arena *arena, const BuildSite *site, Node *node, const char **out, Err *err);
/* The same, from a list of changes in the file's own form, with the paths that a build saw. They
 * follow those of `first`, which name no path. */
bool run_env_record_built(Arena *arena, const Store *store, Node *node, Changes first,
                          const Doc *changes, const char **out, Err *err);
/* Reads the file of an install, with this machine's paths. `*is_recorded` is false if there is
 * none, or if it needs an attribute that the external lacks here. */
bool run_env_read(Arena *arena, const Store *store, Node *node, RunEnv *out, bool *is_recorded,
                  Err *err);

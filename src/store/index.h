/*
 * Finds the directories of a package without listing the whole store. It may name too many, since
 * the prefixes have the last word, but never too few.
 *
 * The SQLite file is never changed, only replaced, so readers take no lock and meet no journal.
 * A prefix gets a marker in the pending directory before it changes, and readers look at those too;
 * so it does no harm when an update is skipped, fails or is killed.
 */
#pragma once

#include "store/internal.h"

Index *index_new(Store *store);
void index_close(Index *index);

/* Directories that may hold package `name`, or a hash that starts with `hash`. With neither, all.
 */
bool index_directories(Index *index, Arena *arena, const char *name, const char *hash, Strs *out,
                       Err *err);
/* As store_freeze_listing. */
void index_freeze(Index *index, bool is_frozen);
/* Appends the names of the installs that provide some virtual. False if the index alone cannot
 * tell. */
bool index_providers(Index *index, Arena *arena, Strs *out);
/* Returns the node that the index has for a directory, without reading the prefix; or NULL. */
Node *index_node(Index *index, const char *directory);

/* Both are called under the prefix's CHANGE lock: before it changes, and once it is gone. */
bool index_mark_pending(Index *index, const char *directory, Err *err);
void index_forget(Index *index, const char *directory);
/* Makes index_close add the pending prefixes that are complete, unless another process is updating
 * the index. */
void index_update_later(Index *index);
bool index_rebuild(Index *index, size_t *count, Err *err);

/* Runs the linkage check on a prefix of the store. */
#pragma once

#include "store/store.h"

/* Describes the files in `directory`, with the record that they bring, as those of `node`. */
bool prefix_linkage_subject(Arena *arena, const Store *store, Node *node, const char *directory,
                            LinkageSubject *out, Err *err);
/* Records the problems, of which there has to be one, as an error. */
void prefix_linkage_report(Strs problems, Err *err);
/* For the files of `node` in `directory`, which are about to become its prefix. It mends what it
 * can, and fails for what is left. With no `rules`, the files bring the record of their build. */
bool prefix_linkage_settle(Arena *arena, const Store *store, Node *node, const char *directory,
                           const LinkageRules *rules, LinkageResult *out, Err *err);

/* The files that make up the configuration, and how they merge. */
#pragma once

#include "config/layout.h"
#include "doc/doc.h"

/* The system's files, the user's, then `files`, of which each may be a directory; lowest first. */
bool scopes_read(Arena *arena, const Layout *layout, Strs files, Docs *out, Err *err);
/* Merges the scopes. Maps are merged, a higher scope's list goes before a lower one's, and
 * otherwise the higher value wins. A key written with "::" overrides all lower scopes. */
Doc *scopes_merge(Arena *arena, Docs scopes);
/* Whether a word of `files` is a setting, such as config:build_jobs:8. Those rank above the files.
 */
bool scopes_is_setting(const char *word);

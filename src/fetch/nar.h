/* The hash that Nix gives a tree: SHA-256 of its NAR form, which holds names, contents, link
 * targets and whether a file is executable, but no times or owners. */
#pragma once

#include "base/err.h"

/* Says whether to leave out an entry, and all below it, by its path below the root. */
typedef bool NarSkip(const char *relative);

/* `skip` may be NULL. */
bool nar_hash(Arena *arena, const char *root, NarSkip *skip, const char **hex, Err *err);

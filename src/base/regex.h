/* Perl-style regular expressions, through PCRE2, with a bound on backtracking. `^` and `$` match
 * at every line. */
#pragma once

#include "base/err.h"

bool regex_check(const char *pattern, Err *err);
/* `groups` gets the first match and then each group ("" if unset); it is empty with no match. */
bool regex_search(Arena *arena, const char *pattern, const char *text, Strs *groups, Err *err);
/* Replaces every match. `replacement` may refer to groups as $1. */
bool regex_replace(Arena *arena, const char *pattern, const char *text, const char *replacement,
                   const char **out, Err *err);

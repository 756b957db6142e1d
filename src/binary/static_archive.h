/* The members of an ar archive in memory. */
#pragma once

#include "base/err.h"

typedef VEC(Str) Members;

bool static_archive_recognise(Str bytes);
/* The content of each member, as a slice of `bytes`. Errors do not name the file. */
bool static_archive_members(Arena *arena, Str bytes, Members *out, Err *err);

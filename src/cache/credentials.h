/* Finds a remote's secrets: where its `access_pair` says, or else where the usual tools keep them.
 * Only variables and files are read. Having none is no error. */
#pragma once

#include "cache/remote.h"

/* `out->id` is NULL if there are none; the region is always set. */
bool credentials_for_s3(const Remote *remote, SigV4Key *out, Err *err);
/* NULLs if the mirror has no `access_pair`, or its variables are not set. */
bool credentials_of_mirror(const Remote *remote, const char **id, const char **secret, Err *err);
/* The path in a variable, or else the usual one below the home directory. */
const char *credentials_path(Arena *arena, const char *variable, const char *usual);

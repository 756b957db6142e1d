/* Downloads a file whose checksum is not known yet, for a recipe that is being written. */
#pragma once

#include "fetch/fetch.h"

/* From the URL itself, never from a mirror or an earlier download. `path` is in the cache. */
bool first_copy_fetch(Arena *arena, const Fetcher *fetcher, const char *url, const char **path,
                      const char **sha256, Err *err);

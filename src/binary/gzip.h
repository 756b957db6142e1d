/* Reads a file that may be gzipped. zlib is loaded only when one is. */
#pragma once

#include "base/err.h"

/* Fails if the content is longer than `limit`. */
bool gzip_read_file(Arena *arena, const char *path, size_t limit, Str *out, Err *err);

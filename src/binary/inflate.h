/* Inflates the start of a compressed stream. The libraries are loaded on first use. */
#pragma once

#include "base/err.h"

/* `*len` is the room in `buffer`, and then how much of it was filled. */
bool inflate_zlib(Str data, char *buffer, size_t *len, Err *err);
bool inflate_zstd(Str data, char *buffer, size_t *len, Err *err);

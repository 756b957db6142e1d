/* The other hashes of the SHA-2 family, which Spack's packages may give as checksums. */
#pragma once

#include "base/err.h"

/* `algorithm` is "sha224", "sha384" or "sha512". */
bool sha2_file(Arena *arena, const char *algorithm, const char *path, const char **hex, Err *err);

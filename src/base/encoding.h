/* Bytes as text, and back. */
#pragma once

#include "base/str.h"

/* With padding and no line breaks. For short strings, such as credentials. */
const char *base64_encode(Arena *arena, const char *text);
/* False unless `hex` is exactly `size` bytes in lower-case hex digits. */
bool hex_decode(const char *hex, unsigned char *out, size_t size);
/* Whether `text` is from `least` to `most` lower-case hex digits. */
bool hash_is_hex(const char *text, size_t least, size_t most);

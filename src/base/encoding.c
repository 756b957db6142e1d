#include "base/encoding.h"

#include <nettle/base64.h>

const char *base64_encode(Arena *arena, const char *text)
{
    size_t len = strlen(text);
    char *encoded = arena_alloc(arena, BASE64_ENCODE_RAW_LENGTH(len) + 1);
    base64_encode_raw(encoded, len, (const uint8_t *)text);
    return encoded;
}

bool hex_decode(const char *hex, unsigned char *out, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    if (strspn(hex, digits) != 2 * size || hex[2 * size])
        return false;
    for (size_t i = 0; i < size; i++)
        out[i] = (unsigned char)((strchr(digits, hex[2 * i]) - digits) << 4 |
                                 (strchr(digits, hex[2 * i + 1]) - digits));
    return true;
}

bool hash_is_hex(const char *text, size_t least, size_t most)
{
    size_t len = strspn(text, "0123456789abcdef");
    return !text[len] && len >= least && len <= most;
}

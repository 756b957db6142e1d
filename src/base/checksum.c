#include "base/checksum.h"

#include <string.h>

uint64_t checksum_of(uint64_t seed, const void *data, size_t size)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = (seed ^ size) * odd;
    for (const char *at = data; size;) {
        uint64_t word = 0;
        size_t len = size < sizeof word ? size : sizeof word;
        if (len == sizeof word)
            memcpy(&word, at, sizeof word);
        else
            memcpy(&word, at, len);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
        at += len;
        size -= len;
    }
    return hash;
}

/* Packs values into bytes and back. Each function goes in the direction of its Coder, so that one
 * description of a struct serves both and they cannot disagree. */
#pragma once

#include "base/map.h"

typedef struct {
    Arena *arena;
    bool reading;

    /* Writing */
    Buf numbers, strings;
    Map string_offsets, shared_ids;

    /* Reading */
    const unsigned char *at, *end;
    Str pool;
    VEC(void *) shared;
    bool damaged;
} Coder;

Coder coder_for_writing(Arena *arena);
/* All that was written. */
Str coder_bytes(Coder *coder);
/* Strings that are read point into `bytes`. */
Coder coder_for_reading(Arena *arena, Str bytes);

uint64_t coder_long_number(Coder *coder, uint64_t value);

/* Returns the number that was read, or else `value`. */
static inline uint64_t coder_number(Coder *coder, uint64_t value)
{
    if (coder->reading && coder->at < coder->end && *coder->at < 0x80)
        return *coder->at++;
    return coder_long_number(coder, value);
}

/* A string or NULL. Equal strings are stored once. */
void coder_string(Coder *coder, const char **text);
void coder_strs(Coder *coder, Strs *list);
/* Codes a vector's length and, when reading, returns room for its items. */
void *coder_items(Coder *coder, void *items, size_t *len, size_t item_size);
/* Codes a pointer, which may be NULL or shared. `*is_new` says that its target has to follow. */
void *coder_shared(Coder *coder, const void *object, size_t size, bool *is_new);

/* For any integer, boolean or enum. */
#define code_number(coder, field) \
    ((field) = (__typeof__(field))coder_number(coder, (uint64_t)(field)))

/* Loops over a vector, whose items the body has to code. */
#define code_each(coder, it, vec)                                                               \
    (vec)->items = coder_items(coder, (void *)(vec)->items, &(vec)->len, sizeof *(vec)->items); \
    vec_each (it, vec)

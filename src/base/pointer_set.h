/* A set of addresses, for walks that have to visit each object once. It starts zeroed. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef struct {
    const void **slots; /* open addressing; NULL is a free slot */
    size_t len, slot_count;
} PointerSet;

/* Returns false if the set has the pointer already. The pointer must not be NULL. */
bool pointer_set_add(Arena *arena, PointerSet *set, const void *pointer);

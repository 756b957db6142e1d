#include "base/pointer_set.h"

#include <stdint.h>

/* The slot that holds the pointer, or the free one where it belongs. */
static const void **find_slot(const PointerSet *set, const void *pointer)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15; /* 2^64 divided by the golden ratio */
    size_t mask = set->slot_count - 1, at = (size_t)((uintptr_t)pointer * multiplier >> 32) & mask;
    while (set->slots[at] && set->slots[at] != pointer)
        at = (at + 1) & mask;
    return &set->slots[at];
}

static void grow(Arena *arena, PointerSet *set)
{
    PointerSet old = *set;
    set->slot_count = old.slot_count ? old.slot_count * 4 : 16;
    set->slots = (const void **)arena_array(arena, set->slot_count, sizeof *set->slots);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i])
            *find_slot(set, old.slots[i]) = old.slots[i];
}

bool pointer_set_add(Arena *arena, PointerSet *set, const void *pointer)
{
    if (set->len * 2 >= set->slot_count)
        grow(arena, set);
    const void **slot = find_slot(set, pointer);
    if (*slot)
        return false;
    *slot = pointer;
    set->len++;
    return true;
}

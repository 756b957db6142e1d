/* Growable arrays in an arena. A zeroed one is empty. The macros evaluate `vec` several times. */
#pragma once

#include "base/arena.h"

#include <stdlib.h>

#define VEC(Type)        \
    struct {             \
        Type *items;     \
        size_t len, cap; \
    }

/* Appends a value, which may be a compound literal. */
#define vec_push(arena, vec, ...)                                                             \
    do {                                                                                      \
        if ((vec)->len >= (vec)->cap)                                                         \
            (vec)->items =                                                                    \
                vec_grow(arena, (vec)->items, (vec)->len, &(vec)->cap, sizeof *(vec)->items); \
        (vec)->items[(vec)->len] = (__VA_ARGS__);                                             \
        (vec)->len++;                                                                         \
    } while (0)

#define vec_extend(arena, vec, other)                   \
    do {                                                \
        for (size_t at_ = 0; at_ < (other)->len; at_++) \
            vec_push(arena, vec, (other)->items[at_]);  \
    } while (0)

/* Declares `it` as a pointer to each item in turn. The loop must not push to `vec`. */
// NOLINTBEGIN(bugprone-macro-parentheses): `it` is a name being declared
#define vec_each(it, vec)                              \
    for (__typeof__(*(vec)->items) *it = (vec)->items; \
         (vec)->len && it < (vec)->items + (vec)->len; it++)
// NOLINTEND(bugprone-macro-parentheses)

#define vec_sort(vec, compare)                                                               \
    ((vec)->len > 1 ? qsort((void *)(vec)->items, (vec)->len, sizeof *(vec)->items, compare) \
                    : (void)0)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

void *vec_grow(Arena *arena, const void *items, size_t len, size_t *cap, size_t item_size)
    __attribute__((returns_nonnull));

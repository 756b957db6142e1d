/* The C library's allocator: advice to it, and vectors that it holds. */
#pragma once

#include <stddef.h>

/* Prepares the heap for several megabytes of allocations, where page faults would otherwise take a
 * fifth of the time. */
void heap_expect_growth(void);
/* Undoes that, since each forked child would clear a huge page for its first few allocations. */
void heap_expect_forks(void);

/* Makes room for `more` items in a VEC that belongs to no arena, and that its owner frees. An arena
 * keeps every outgrown copy, which doubles the memory of a vector that grows to megabytes. */
#define heap_reserve(vec, more)                                                                  \
    do {                                                                                         \
        if ((vec)->cap - (vec)->len < (more))                                                    \
            (vec)->items =                                                                       \
                heap_grow((vec)->items, (vec)->len + (more), &(vec)->cap, sizeof *(vec)->items); \
    } while (0)

/* Appends a value to such a vector. */
#define heap_push(vec, ...)                         \
    do {                                            \
        heap_reserve(vec, 1);                       \
        (vec)->items[(vec)->len++] = (__VA_ARGS__); \
    } while (0)

void *heap_grow(void *items, size_t least, size_t *cap, size_t item_size)
    __attribute__((returns_nonnull));

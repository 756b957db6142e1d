#include "base/arena.h"

#include "base/vec.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Under ASan each object is a block of its own, so that overruns show. */
#ifdef __SANITIZE_ADDRESS__
static const size_t BLOCK_SIZE = 0;
#else
static const size_t BLOCK_SIZE = 65536;
#endif

static const size_t FIRST_BLOCK_SIZE = 4096;

typedef struct Block {
    struct Block *previous;
    alignas(max_align_t) char data[];
} Block;

struct Arena {
    Block *newest;
    char *next;
    size_t room;
    size_t block_size; /* of the block that `next` is in */
};

_Noreturn void arena_out_of_memory(void)
{
    fputs("error: out of memory\n", stderr);
    _Exit(1);
}

Arena *arena_new(void)
{
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        arena_out_of_memory();
    return arena;
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    while (arena->newest) {
        Block *block = arena->newest;
        arena->newest = block->previous;
        free(block);
    }
    free(arena);
}

static char *add_block(Arena *arena, size_t size)
{
    Block *block = size < SIZE_MAX / 2 ? calloc(1, sizeof *block + size) : NULL;
    if (!block)
        arena_out_of_memory();
    block->previous = arena->newest;
    arena->newest = block;
    return block->data;
}

void *arena_alloc(Arena *arena, size_t size)
{
    if (size >= BLOCK_SIZE / 4)
        return add_block(arena, size);
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size >= arena->room) {
        /* Most arenas hold little and are freed at once, so blocks start small. */
        arena->room = arena->block_size ? arena->block_size * 2 : FIRST_BLOCK_SIZE;
        if (size >= arena->room || arena->room > BLOCK_SIZE)
            arena->room = BLOCK_SIZE;
        arena->block_size = arena->room;
        arena->next = add_block(arena, arena->room);
    }
    char *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}

void *arena_array(Arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        arena_out_of_memory();
    return arena_alloc(arena, total);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

void *vec_grow(Arena *arena, const void *items, size_t len, size_t *cap, size_t item_size)
{
    *cap = len ? len * 2 : 2;
    void *grown = arena_array(arena, *cap, item_size);
    return len ? memcpy(grown, items, len * item_size) : grown;
}

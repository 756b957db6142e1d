#include "base/heap.h"

#include "base/arena.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, RESERVE = 15 * HUGE_PAGE };
static char *huge_start;

/* Takes a block from the heap, asks for huge pages there, and leaves it to later allocations. */
void heap_expect_growth(void)
{
#if defined __GLIBC__ && !defined __SANITIZE_ADDRESS__
    mallopt(M_MMAP_THRESHOLD, RESERVE + HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVE);
    char *block = malloc(RESERVE);
    if (block) {
        huge_start = block + (-(uintptr_t)block % HUGE_PAGE);
        madvise(huge_start, RESERVE - HUGE_PAGE, MADV_HUGEPAGE);
    }
    free(block);
#endif
}

void heap_expect_forks(void)
{
    if (huge_start)
        madvise(huge_start, RESERVE - HUGE_PAGE, MADV_NOHUGEPAGE);
}

void *heap_grow(void *items, size_t least, size_t *cap, size_t item_size)
{
    *cap = least * 2;
    void *grown = realloc(items, *cap * item_size);
    if (!grown)
        arena_out_of_memory();
    return grown;
}

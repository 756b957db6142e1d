#include "base/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Takes a block from the heap, asks for huge pages there, and leaves it to later allocations. */
void heap_expect_growth(void)
{
#if defined __GLIBC__ && !defined __SANITIZE_ADDRESS__
    enum { HUGE_PAGE = 2 << 20, RESERVE = 15 * HUGE_PAGE };
    mallopt(M_MMAP_THRESHOLD, RESERVE + HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVE);
    char *block = malloc(RESERVE);
    if (block)
        madvise(block + (-(uintptr_t)block % HUGE_PAGE), RESERVE - HUGE_PAGE, MADV_HUGEPAGE);
    free(block);
#endif
}

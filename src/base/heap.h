/* Advice to the C library's allocator. */
#pragma once

/* The process is about to fill some megabytes, a fifth of whose time would go to page faults. */
void heap_expect_growth(void);

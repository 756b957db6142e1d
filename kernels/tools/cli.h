/* What both tools need to read options and to stop. */
#ifndef TOOLS_CLI_H
#define TOOLS_CLI_H

#include <stddef.h>

#include "refcoll.h"

#define EXIT_USAGE 2
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Ends the process at once, since other threads may be waiting for this one. */
_Noreturn void die(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
void must(refcollResult_t result);
/* Zeroed, and never NULL. */
void *must_alloc(size_t bytes);

/* A whole number, with an optional K, M or G for powers of 1024. */
size_t parse_number(const char *option, const char *text, size_t least, size_t most);
int parse_choice(const char *option, const char *text, const char *const *names, int count);

#endif

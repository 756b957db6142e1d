/* A function that can fail returns a result code and leaves its message with the thread. */
#ifndef CORE_ERROR_H
#define CORE_ERROR_H

#include "refcoll.h"

#define ERROR_TEXT_BYTES 320

#define TRY(expression)                       \
    do {                                      \
        refcollResult_t tried = (expression); \
        if (tried != refcollSuccess)          \
            return tried;                     \
    } while (0)

/* Yields `code`. A macro, so that an analyser sees which code a path returns. */
#define FAIL(code, ...) (error_format(__VA_ARGS__), (code))

void error_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *error_text(void);

/* Reads a whole number from the environment, and leaves `value` alone if it is not set. */
refcollResult_t setting_read(const char *name, long least, long most, long *value);

#endif

#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[ERROR_TEXT_BYTES];

void error_format(const char *format, ...)
{
    char text[ERROR_TEXT_BYTES] = ""; /* an argument may be the previous message */
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    memcpy(last_error, text, sizeof text);

    const char *debug = getenv("REFCOLL_DEBUG");
    if (debug && *debug && strcmp(debug, "0") != 0)
        fprintf(stderr, "refcoll: %s\n", text);
}

const char *error_text(void)
{
    return last_error;
}

refcollResult_t setting_read(const char *name, long least, long most, long *value)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return refcollSuccess;
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < least || number > most)
        return FAIL(refcollInvalidArgument, "%s=%s: give a whole number from %ld to %ld", name,
                    text, least, most);
    *value = number;
    return refcollSuccess;
}

#include "cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void die(int status, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    fflush(stdout);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
    _exit(status);
}

void must(refcollResult_t result)
{
    if (result != refcollSuccess)
        die(EXIT_FAILURE, "%s: %s", refcollGetErrorString(result), refcollGetLastError());
}

void *must_alloc(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        die(EXIT_FAILURE, "cannot allocate %zu bytes", bytes);
    return memory;
}

size_t parse_number(const char *option, const char *text, size_t least, size_t most)
{
    static const char units[] = "KMG";
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (!isdigit((unsigned char)*text) || end[unit != NULL] || number > most >> shift ||
        number << shift < least)
        die(EXIT_USAGE, "%s '%s': give a whole number from %zu to %zu", option, text, least, most);
    return (size_t)number << shift;
}

int parse_choice(const char *option, const char *text, const char *const *names, int count)
{
    char known[256] = "";
    size_t length = 0;
    for (int i = 0; i < count; i++) {
        if (strcmp(text, names[i]) == 0)
            return i;
        if (length < sizeof known)
            length += (size_t)snprintf(known + length, sizeof known - length, " %s", names[i]);
    }
    die(EXIT_USAGE, "%s '%s': give one of%s", option, text, known);
}

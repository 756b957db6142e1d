#include "wrapper/args.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Noreturn void die(const char *subject, const char *problem)
{
    fprintf(stderr, "hpcpkg compiler wrapper: %s: %s\n", subject, problem);
    exit(127);
}

static void *checked(void *memory)
{
    if (!memory)
        die("malloc", strerror(errno));
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

char *joined(const char *head, const char *tail, size_t tail_len)
{
    char *text = allocate(strlen(head) + tail_len + 1, 1);
    memcpy(stpcpy(text, head), tail, tail_len);
    return text;
}

char *formatted(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int len = vasprintf(&text, format, values);
    va_end(values);
    return checked(len < 0 ? NULL : text);
}

bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool is_one_of(const char *word, const char *words)
{
    size_t len = strlen(word);
    for (const char *at = words; len && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && strcspn(at, " ") == len)
            return true;
    return false;
}

const char *setting(const char *name, const char *language)
{
    char full[64];
    stpcpy(stpcpy(full, name), language);
    const char *value = getenv(full);
    return value ? value : "";
}

void args_add(Args *args, const char *arg)
{
    if (args->len == args->cap) {
        args->cap = args->cap * 2 + 4;
        args->items = checked(realloc((void *)args->items, args->cap * sizeof *args->items));
    }
    args->items[args->len++] = arg;
}

void args_extend(Args *args, Args more)
{
    for (size_t i = 0; i < more.len; i++)
        args_add(args, more.items[i]);
}

Args args_split(const char *text, char separator)
{
    Args pieces = {0};
    for (char *rest = *text ? joined(text, "", 0) : NULL; rest;)
        args_add(&pieces, strsep(&rest, (char[]){separator, 0}));
    return pieces;
}

char *args_join(Args args, char separator)
{
    size_t size = 1;
    for (size_t i = 0; i < args.len; i++)
        size += strlen(args.items[i]) + 1;
    char *text = allocate(size, 1), *end = text;
    for (size_t i = 0; i < args.len; i++) {
        if (i)
            *end++ = separator;
        end = stpcpy(end, args.items[i]);
    }
    return text;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void args_sort(Args args)
{
    if (args.len)
        qsort((void *)args.items, args.len, sizeof *args.items, compare_words);
}

_Noreturn void args_execute(Args args)
{
    Args terminated = {0};
    args_extend(&terminated, args);
    args_add(&terminated, NULL);
    execv(args.items[0], (char **)terminated.items);
    die(args.items[0], strerror(errno));
}

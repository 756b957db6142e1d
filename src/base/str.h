/* Strings. Stored ones are NUL-terminated and live in an arena; a Str is a slice of another. */
#pragma once

#include "base/vec.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

typedef struct {
    const char *ptr;
    size_t len;
} Str;

typedef VEC(const char *) Strs;

/* A list of strings on the stack: STRS("make", "install"). */
#define STRS(...)                                   \
    ((Strs){.items = (const char *[]){__VA_ARGS__}, \
            .len = sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})

static inline Str str_of(const char *text)
{
    return (Str){text, strlen(text)};
}

/* NULL equals only NULL. Most calls search a list, where the first letter saves the call to strcmp.
 */
static inline bool str_eq(const char *a, const char *b)
{
    return a == b || (a && b && *a == *b && strcmp(a, b) == 0);
}

bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
char *str_dup(Arena *arena, const char *text);
char *str_slice(Arena *arena, const char *text, size_t len);
char *str_fmt(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *str_vfmt(Arena *arena, const char *format, va_list args);
char *str_trim(Arena *arena, const char *text);
char *str_replace(Arena *arena, const char *text, const char *from, const char *to);
char *str_hex(Arena *arena, const void *bytes, size_t size);
/* As one word of a POSIX shell; quoted only where it has to be. */
const char *str_shell_quote(Arena *arena, const char *text);
/* Parses all of `text` as a decimal number. */
bool str_to_long(const char *text, long *out);
/* "512M", "4 GiB" or a number of bytes. Units are powers of 1024. */
bool str_to_size(const char *text, uint64_t *out);
/* "1.5 MiB" */
const char *str_from_size(Arena *arena, uint64_t bytes);
/* The candidate that `text` is most likely a typo of, or NULL. */
const char *str_nearest(const char *text, Strs candidates);

/* Empty pieces are left out. */
Strs str_split(Arena *arena, const char *text, char separator);
char *strs_join(Arena *arena, Strs list, const char *separator);
bool strs_contain(Strs list, const char *text);
bool strs_equal(Strs a, Strs b);
/* Appends `text` unless it is there already. */
void strs_add(Arena *arena, Strs *list, const char *text);
/* Sorts by bytes and drops repeats. */
void strs_sort_unique(Strs *list);

/* A string being built: `Buf buf = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    char *data;
    size_t len, cap;
} Buf;

void buf_add(Buf *buf, const char *text);
void buf_add_bytes(Buf *buf, const void *bytes, size_t size);
void buf_fmt(Buf *buf, const char *format, ...) PRINTF_LIKE(2);
/* The text so far, valid until the next addition. */
char *buf_text(Buf *buf);

static inline void buf_add_char(Buf *buf, char c)
{
    if (buf->len + 1 < buf->cap)
        buf->data[buf->len++] = c;
    else
        buf_add_bytes(buf, &c, 1);
}

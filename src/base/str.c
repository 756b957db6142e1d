#include "base/str.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

bool str_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool str_ends(const char *text, const char *suffix)
{
    size_t len = strlen(text), suffix_len = strlen(suffix);
    return len >= suffix_len && strcmp(text + len - suffix_len, suffix) == 0;
}

char *str_slice(Arena *arena, const char *text, size_t len)
{
    char *copy = arena_alloc(arena, len + 1);
    return len ? memcpy(copy, text, len) : copy;
}

char *str_dup(Arena *arena, const char *text)
{
    return str_slice(arena, text, strlen(text));
}

char *str_vfmt(Arena *arena, const char *format, va_list args)
{
    char small[256];
    va_list again;
    va_copy(again, args);
    int written = vsnprintf(small, sizeof small, format, args);
    size_t len = written > 0 ? (size_t)written : 0;
    char *text = arena_alloc(arena, len + 1);
    if (len < sizeof small)
        memcpy(text, small, len);
    else
        vsnprintf(text, len + 1, format, again);
    va_end(again);
    return text;
}

char *str_fmt(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = str_vfmt(arena, format, args);
    va_end(args);
    return text;
}

char *str_trim(Arena *arena, const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t len = strlen(text);
    while (len && isspace((unsigned char)text[len - 1]))
        len--;
    return str_slice(arena, text, len);
}

char *str_replace(Arena *arena, const char *text, const char *from, const char *to)
{
    Buf buf = {.arena = arena};
    for (const char *hit; *from && (hit = strstr(text, from)); text = hit + strlen(from)) {
        buf_add_bytes(&buf, text, (size_t)(hit - text));
        buf_add(&buf, to);
    }
    buf_add(&buf, text);
    return buf_text(&buf);
}

char *str_hex(Arena *arena, const void *bytes, size_t size)
{
    const unsigned char *in = bytes;
    char *hex = arena_alloc(arena, size * 2 + 1);
    for (size_t i = 0; i < size; i++) {
        hex[2 * i] = "0123456789abcdef"[in[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[in[i] & 15];
    }
    return hex;
}

const char *str_shell_quote(Arena *arena, const char *text)
{
    const char *at = text;
    while (isalnum((unsigned char)*at) || (*at && strchr("_-+=/.,:@%", *at)))
        at++;
    if (*text && !*at)
        return text;
    return str_fmt(arena, "'%s'", str_replace(arena, text, "'", "'\\''"));
}

bool str_to_long(const char *text, long *out)
{
    char *end;
    errno = 0;
    long value = strtol(text, &end, 10);
    if (errno || end == text || *end || isspace((unsigned char)*text))
        return false;
    *out = value;
    return true;
}

bool str_to_size(const char *text, uint64_t *out)
{
    static const char units[] = "KMGT";
    char *end;
    double value = strtod(text, &end);
    if (!isdigit((unsigned char)*text))
        return false;
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        value *= (double)(1ULL << (10 * (unit - units + 1)));
        end += end[1] == 'i' ? 2 : 1;
    }
    if ((*end && strcasecmp(end, "b") != 0) || value > 0x1p62)
        return false;
    *out = (uint64_t)value;
    return true;
}

const char *str_from_size(Arena *arena, uint64_t bytes)
{
    if (bytes < 1024)
        return str_fmt(arena, "%u B", (unsigned)bytes);
    double value = (double)bytes / 1024;
    const char *unit = "KMGT";
    for (; value >= 1024 && unit[1]; unit++)
        value /= 1024;
    return str_fmt(arena, "%.1f %ciB", value, *unit);
}

enum { LONGEST_TYPO = 63 };

static int fold(char c)
{
    return c == '_' ? '-' : tolower((unsigned char)c);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
    size_t cost[LONGEST_TYPO + 1][LONGEST_TYPO + 1];
    for (size_t i = 0; i <= a_len; i++) {
        for (size_t j = 0; j <= b_len; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t change = cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));
            cost[i][j] = least(change, least(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_len][b_len];
}

const char *str_nearest(const char *text, Strs candidates)
{
    size_t len = strlen(text);
    size_t too_far = len < 5 ? 2 : len < 10 ? 3 : 4;
    const char *best = NULL;
    vec_each (candidate, &candidates) {
        size_t other = strlen(*candidate);
        if (len > LONGEST_TYPO || other > LONGEST_TYPO || other >= len + too_far ||
            len >= other + too_far)
            continue;
        size_t distance = edit_distance(text, len, *candidate, other);
        if (distance < too_far) {
            too_far = distance;
            best = *candidate;
        }
    }
    return best;
}

Strs str_split(Arena *arena, const char *text, char separator)
{
    Strs pieces = {0};
    while (*text) {
        const char *end = strchrnul(text, separator);
        if (end > text)
            vec_push(arena, &pieces, str_slice(arena, text, (size_t)(end - text)));
        text = *end ? end + 1 : end;
    }
    return pieces;
}

char *strs_join(Arena *arena, Strs list, const char *separator)
{
    Buf buf = {.arena = arena};
    for (size_t i = 0; i < list.len; i++) {
        buf_add(&buf, i ? separator : "");
        buf_add(&buf, list.items[i]);
    }
    return buf_text(&buf);
}

bool strs_contain(Strs list, const char *text)
{
    vec_each (item, &list)
        if (str_eq(*item, text))
            return true;
    return false;
}

bool strs_equal(Strs a, Strs b)
{
    for (size_t i = 0; i < a.len && i < b.len; i++)
        if (!str_eq(a.items[i], b.items[i]))
            return false;
    return a.len == b.len;
}

void strs_add(Arena *arena, Strs *list, const char *text)
{
    if (!strs_contain(*list, text))
        vec_push(arena, list, text);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strs_sort_unique(Strs *list)
{
    vec_sort(list, compare_strings);
    size_t kept = list->len > 0;
    for (size_t i = 1; i < list->len; i++)
        if (!str_eq(list->items[kept - 1], list->items[i]))
            list->items[kept++] = list->items[i];
    list->len = kept;
}

void buf_add_bytes(Buf *buf, const void *bytes, size_t size)
{
    if (!buf->data || buf->len + size >= buf->cap) {
        buf->cap = (buf->len + size + 16) * 2;
        char *grown = arena_alloc(buf->arena, buf->cap);
        buf->data = buf->data ? memcpy(grown, buf->data, buf->len) : grown;
    }
    if (size)
        memcpy(buf->data + buf->len, bytes, size);
    buf->len += size;
}

void buf_add(Buf *buf, const char *text)
{
    buf_add_bytes(buf, text, strlen(text));
}

void buf_fmt(Buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_add(buf, str_vfmt(buf->arena, format, args));
    va_end(args);
}

char *buf_text(Buf *buf)
{
    buf_add_bytes(buf, "", 0);
    buf->data[buf->len] = '\0';
    return buf->data;
}

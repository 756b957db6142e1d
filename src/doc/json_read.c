#include "base/file.h"
#include "doc/json.h"
#include "doc/limits.h"
#include "doc/text.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    Err *err;
    const char *at, *end, *line_start;
    Loc loc;
} Reader;

static bool read_value(Reader *reader, int depth, Doc **out);

static Loc here(const Reader *reader)
{
    Loc loc = reader->loc;
    loc.column = (int)(reader->at - reader->line_start) + 1;
    return loc;
}

static bool expected(Reader *reader, const char *what)
{
    return err_at(reader->err, here(reader), "invalid JSON: expected %s%s", what,
                  reader->at == reader->end ? ", but the text ends" : "");
}

static bool take(Reader *reader, char c)
{
    bool found = reader->at < reader->end && *reader->at == c;
    reader->at += found;
    return found;
}

static void skip_space(Reader *reader)
{
    const char *at = reader->at;
    for (; at < reader->end && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'); at++)
        if (*at == '\n') {
            reader->loc.line++;
            reader->line_start = at + 1;
        }
    reader->at = at;
}

static bool take_token(Reader *reader, char c)
{
    skip_space(reader);
    return take(reader, c);
}

static bool take_word(Reader *reader, const char *word)
{
    size_t len = strlen(word);
    bool found = (size_t)(reader->end - reader->at) >= len && memcmp(reader->at, word, len) == 0;
    reader->at += found ? len : 0;
    return found;
}

static bool take_digits(Reader *reader)
{
    const char *start = reader->at;
    while (reader->at < reader->end && isdigit((unsigned char)*reader->at))
        reader->at++;
    return reader->at > start;
}

static bool take_number(Reader *reader)
{
    take(reader, '-');
    if (!(take(reader, '0') || take_digits(reader)) || (take(reader, '.') && !take_digits(reader)))
        return false;
    if (!take(reader, 'e') && !take(reader, 'E'))
        return true;
    if (!take(reader, '+'))
        take(reader, '-');
    return take_digits(reader);
}

static bool take_hex4(Reader *reader, uint32_t *out)
{
    char digits[5] = {0};
    for (size_t i = 0; i < 4; i++) {
        if (reader->at == reader->end || !isxdigit((unsigned char)*reader->at))
            return false;
        digits[i] = *reader->at++;
    }
    *out = (uint32_t)strtoul(digits, NULL, 16);
    return true;
}

static void add_utf8(Buf *buf, uint32_t code)
{
    static const unsigned char lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buf_add_char(buf, (char)(lead[more] | code >> (6 * more)));
    while (more--)
        buf_add_char(buf, (char)(0x80 | (code >> (6 * more) & 0x3f)));
}

static bool read_escape(Reader *reader, Buf *buf)
{
    static const char names[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (size_t i = 0; names[i]; i++) {
        if (take(reader, names[i])) {
            buf_add_char(buf, meanings[i]);
            return true;
        }
    }
    uint32_t code, low;
    if (!take(reader, 'u') || !take_hex4(reader, &code) || !code || (code & 0xfc00) == 0xdc00)
        return expected(reader, "a valid escape");
    if ((code & 0xfc00) == 0xd800) {
        if (!take_word(reader, "\\u") || !take_hex4(reader, &low) || (low & 0xfc00) != 0xdc00)
            return expected(reader, "the second half of a surrogate pair");
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    }
    add_utf8(buf, code);
    return true;
}

/* From after the opening quote. */
static bool read_string(Reader *reader, const char **out)
{
    Buf escaped = {.arena = reader->arena};
    for (;;) {
        const char *start = reader->at, *at = start;
        while (at < reader->end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
            at++;
        reader->at = at;
        size_t len = (size_t)(at - start);
        bool closed = take(reader, '"');
        if (closed && !escaped.len) {
            *out = str_slice(reader->arena, start, len);
            return true;
        }
        buf_add_bytes(&escaped, start, len);
        if (closed) {
            *out = buf_text(&escaped);
            return true;
        }
        if (!take(reader, '\\'))
            return expected(reader, "a closing quote");
        if (!read_escape(reader, &escaped))
            return false;
    }
}

static bool read_list(Reader *reader, int depth, Doc *doc)
{
    doc->kind = DOC_LIST;
    if (take_token(reader, ']'))
        return true;
    do {
        Doc *item;
        if (!read_value(reader, depth + 1, &item))
            return false;
        vec_push(reader->arena, &doc->items, item);
    } while (take_token(reader, ','));
    return take(reader, ']') || expected(reader, "',' or ']'");
}

static bool read_map(Reader *reader, int depth, Doc *doc)
{
    doc->kind = DOC_MAP;
    if (take_token(reader, '}'))
        return true;
    do {
        skip_space(reader);
        DocEntry entry = {.loc = here(reader), .quoted = true};
        if (!take(reader, '"'))
            return expected(reader, "a key in quotes");
        if (!read_string(reader, &entry.key))
            return false;
        if (!take_token(reader, ':'))
            return expected(reader, "':'");
        if (!read_value(reader, depth + 1, &entry.value))
            return false;
        vec_push(reader->arena, &doc->entries, entry);
    } while (take_token(reader, ','));
    return take(reader, '}') || expected(reader, "',' or '}'");
}

static bool read_value(Reader *reader, int depth, Doc **out)
{
    skip_space(reader);
    Doc *doc = *out = arena_make(reader->arena, Doc);
    doc->loc = here(reader);
    if (depth > DOC_MAX_DEPTH)
        return err_at(reader->err, doc->loc, "this is nested deeper than the limit of %d levels",
                      DOC_MAX_DEPTH);
    if (take(reader, '{'))
        return read_map(reader, depth, doc);
    if (take(reader, '['))
        return read_list(reader, depth, doc);
    if (take_word(reader, "null"))
        return true;
    doc->kind = DOC_TEXT;
    doc->quoted = take(reader, '"');
    if (doc->quoted)
        return read_string(reader, &doc->text);
    const char *start = reader->at;
    if (!take_word(reader, "true") && !take_word(reader, "false") && !take_number(reader))
        return expected(reader, "a value");
    doc->text = str_slice(reader->arena, start, (size_t)(reader->at - start));
    return true;
}

/* A value takes fifty times the memory of its shortest text, so they are counted beforehand. */
static bool has_too_many_values(Str text)
{
    if (text.len < JSON_MAX_VALUES)
        return false;
    size_t count = 1;
    bool in_string = false;
    for (size_t i = 0; i < text.len && count <= JSON_MAX_VALUES; i++) {
        char c = text.ptr[i];
        i += c == '\\';
        in_string ^= c == '"';
        count += !in_string && (c == ',' || c == '[' || c == '{');
    }
    return count > JSON_MAX_VALUES;
}

bool json_read_text(Arena *arena, Str bytes, const char *file, Doc **out, Err *err)
{
    Str text = text_from_bytes(bytes);
    if (has_too_many_values(text))
        return err_at(err, (Loc){.file = file}, "this JSON has more than the limit of %d values",
                      JSON_MAX_VALUES);
    Reader reader = {arena, err, text.ptr, text.ptr + text.len, text.ptr, {file, 1, 0}};
    if (!read_value(&reader, 1, out))
        return false;
    skip_space(&reader);
    return reader.at == reader.end || expected(&reader, "the end of the text");
}

bool json_read_file(Arena *arena, const char *path, Doc **out, Err *err)
{
    Str text;
    return file_read_at_most(arena, path, JSON_MAX_BYTES, &text, err) &&
           json_read_text(arena, text, str_dup(arena, path), out, err);
}

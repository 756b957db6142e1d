#include "doc/yaml.h"

#include "base/file.h"
#include "base/map.h"
#include "doc/limits.h"
#include "doc/text.h"
#include "doc/yaml_advice.h"

#include <yaml.h>

typedef struct {
    Doc *doc;
    size_t values, bytes; /* in it, aliases expanded */
    int height;
} Anchor;

typedef struct {
    Arena *arena;
    Err *err;
    Str text;
    const char *file;
    yaml_parser_t parser;
    yaml_event_t event;
    Map anchors;
    size_t values, bytes;
    int depth, deepest;
    bool keeps_repeats;
} Reader;

static bool read_value(Reader *reader, Doc **out);

static Loc place(const Reader *reader, yaml_mark_t mark)
{
    return (Loc){reader->file, (int)mark.line + 1, (int)mark.column + 1};
}

static bool syntax_error(Reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        Loc loc = {reader->file, 1, 0};
        for (size_t i = 0; i < parser->problem_offset && i < reader->text.len; i++)
            loc.line += reader->text.ptr[i] == '\n';
        err_record(reader->err, ERR_USAGE, loc, "this is not YAML text: %s", problem);
        return err_hint(reader->err, "save the file as UTF-8");
    }
    Loc loc = place(reader, parser->problem_mark);
    err_record(reader->err, ERR_USAGE, loc, "invalid YAML: %s", problem);
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        err_record_hint(reader->err,
                        "this was %s that starts on line %d; check the indentation, "
                        "quotes and brackets from there on",
                        parser->context, (int)parser->context_mark.line + 1);
    yaml_advise(reader->text, reader->err);
    return false;
}

static bool advance(Reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || syntax_error(reader);
}

static bool read_scalar(Reader *reader, Doc *doc)
{
    const yaml_event_t *event = &reader->event;
    doc->text =
        str_slice(reader->arena, (const char *)event->data.scalar.value, event->data.scalar.length);
    bool is_null = !*doc->text && str_eq((const char *)event->data.scalar.tag, YAML_NULL_TAG);
    doc->quoted = !is_null && event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    doc->kind = doc->quoted || *doc->text ? DOC_TEXT : DOC_NULL;
    return strlen(doc->text) == event->data.scalar.length ||
           err_at(reader->err, doc->loc, "text cannot contain a NUL character");
}

static bool read_list(Reader *reader, Doc *doc)
{
    doc->kind = DOC_LIST;
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        Doc *item;
        if (!read_value(reader, &item))
            return false;
        vec_push(reader->arena, &doc->items, item);
    }
    return false;
}

/* `<<: *base` brings in the keys that the map does not have itself. */
static bool merge(Reader *reader, Doc *doc, Map *keys, const Doc *bases)
{
    Docs items = doc_items(reader->arena, bases);
    Doc merged = {0};
    vec_each (base, &items) {
        if (!doc_expect_map(*base, "what '<<' merges", reader->err))
            return false;
        vec_each (entry, &(*base)->entries) {
            if (!map_get(keys, entry->key)) {
                map_put(reader->arena, keys, entry->key, entry->value);
                vec_push(reader->arena, &merged.entries, *entry);
            }
        }
    }
    vec_extend(reader->arena, &merged.entries, &doc->entries);
    doc->entries = merged.entries;
    return true;
}

static bool read_map(Reader *reader, Doc *doc)
{
    doc->kind = DOC_MAP;
    Map keys = {0};
    const Doc *bases = NULL;
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return !bases || merge(reader, doc, &keys, bases);
        Doc *key, *value;
        if (!read_value(reader, &key))
            return false;
        if (key->kind != DOC_TEXT) {
            err_record(reader->err, ERR_USAGE, key->loc, "a key must be text");
            return err_hint(reader->err, "put text with braces or brackets in quotes");
        }
        const Doc *earlier = map_get(&keys, key->text);
        if (earlier && (!reader->keeps_repeats || str_eq(key->text, "<<")))
            return doc_fail_repeat(key->text, earlier->loc, key->loc, reader->err);
        map_put(reader->arena, &keys, key->text, key);
        if (!advance(reader) || !read_value(reader, &value))
            return false;
        if (!key->quoted && str_eq(key->text, "<<"))
            bases = value;
        else
            vec_push(reader->arena, &doc->entries,
                     (DocEntry){key->text, key->loc, key->quoted, value});
    }
    return false;
}

/* Counts values that reach `height` levels below the present one. */
static bool within_limits(Reader *reader, Loc loc, size_t values, size_t bytes, int height)
{
    reader->values += values;
    reader->bytes += bytes;
    if (reader->depth + height > reader->deepest)
        reader->deepest = reader->depth + height;
    if (reader->deepest > DOC_MAX_DEPTH)
        return err_at(reader->err, loc, "this is nested deeper than the limit of %d levels",
                      DOC_MAX_DEPTH);
    if (reader->bytes > YAML_MAX_TEXT)
        return err_at(reader->err, loc, "the file expands to more than the limit of %d MiB of text",
                      YAML_MAX_TEXT >> 20);
    return reader->values <= YAML_MAX_VALUES ||
           err_at(reader->err, loc, "the file expands to more than the limit of %d values",
                  YAML_MAX_VALUES);
}

static bool read_alias(Reader *reader, Loc loc, Doc **out)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const Anchor *anchor = map_get(&reader->anchors, name);
    if (!anchor) {
        err_record(reader->err, ERR_USAGE, loc, "there is no anchor '&%s' before this alias", name);
        return err_hint(reader->err, "put text that starts with '*' in quotes");
    }
    *out = anchor->doc;
    return within_limits(reader, loc, anchor->values, anchor->bytes, anchor->height);
}

static bool read_value(Reader *reader, Doc **out)
{
    const yaml_event_t *event = &reader->event;
    Loc loc = place(reader, event->start_mark);
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, loc, out);

    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    bool is_list = event->type == YAML_SEQUENCE_START_EVENT;
    const yaml_char_t *label = is_scalar ? event->data.scalar.anchor
                               : is_list ? event->data.sequence_start.anchor
                                         : event->data.mapping_start.anchor;
    const char *anchor_name = label ? str_dup(reader->arena, (const char *)label) : NULL;
    size_t values_before = reader->values, bytes_before = reader->bytes;
    int deepest_before = reader->deepest;
    reader->deepest = 0;
    if (!within_limits(reader, loc, 1, is_scalar ? event->data.scalar.length : 0, 1))
        return false;

    Doc *doc = *out = arena_make(reader->arena, Doc);
    doc->loc = loc;
    reader->depth++;
    bool ok = is_scalar ? read_scalar(reader, doc)
              : is_list ? read_list(reader, doc)
                        : read_map(reader, doc);
    reader->depth--;
    if (anchor_name) {
        Anchor anchor = {doc, reader->values - values_before, reader->bytes - bytes_before,
                         reader->deepest - reader->depth};
        map_put(reader->arena, &reader->anchors, anchor_name,
                arena_copy(reader->arena, &anchor, sizeof anchor));
    }
    if (deepest_before > reader->deepest)
        reader->deepest = deepest_before;
    return ok;
}

static bool read_stream(Reader *reader, Doc **out)
{
    *out = arena_make(reader->arena, Doc);
    (*out)->loc = (Loc){reader->file, 1, 1};
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Doc *document;
        if (!advance(reader) || !read_value(reader, &document))
            return false;
        if (document->kind == DOC_NULL)
            continue;
        if ((*out)->kind != DOC_NULL) {
            err_record(reader->err, ERR_USAGE, document->loc, "a second YAML document starts here");
            return err_hint(reader->err, "remove the '---' line above it");
        }
        *out = document;
    }
    return false;
}

static bool starts_a_line(Str text, const char *at)
{
    Strs breaks = STRS("\n", "\r", "\xc2\x85", "\u2028", "\u2029");
    size_t offset = (size_t)(at - text.ptr);
    vec_each (mark, &breaks)
        if (offset >= strlen(*mark) && memcmp(at - strlen(*mark), *mark, strlen(*mark)) == 0)
            return true;
    return !offset;
}

/* Custom tags have no meaning here, and libyaml takes quadratic time over the lines that define
 * them. */
static bool has_tag_directive(Str text)
{
    /* As UTF-16 has it, in either byte order. No UTF-8 that libyaml accepts holds a NUL. */
    static const char wide[] = "%\0T\0A\0G";
    if (memmem(text.ptr, text.len, wide, sizeof wide - 1))
        return true;
    const char *end = text.ptr + text.len;
    for (const char *at = text.ptr; (at = memmem(at, (size_t)(end - at), "%TAG", 4)); at++)
        if (starts_a_line(text, at))
            return true;
    return false;
}

static bool read_text(Arena *arena, Str bytes, const char *file, bool keeps_repeats, Doc **out,
                      Err *err)
{
    Str text = text_from_bytes(bytes);
    if (has_tag_directive(text))
        return err_at(err, (Loc){.file = file}, "YAML's %%TAG directive is not supported");
    Reader reader = {
        .arena = arena, .err = err, .text = text, .file = file, .keeps_repeats = keeps_repeats};
    if (!yaml_parser_initialize(&reader.parser))
        return err_fail(err, "out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.ptr, text.len);
    bool ok = read_stream(&reader, out);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return ok;
}

static bool read_file(Arena *arena, const char *path, bool keeps_repeats, Doc **out, Err *err)
{
    Str text;
    return file_read_at_most(arena, path, YAML_MAX_BYTES, &text, err) &&
           read_text(arena, text, str_dup(arena, path), keeps_repeats, out, err);
}

bool yaml_read_text(Arena *arena, Str bytes, const char *file, Doc **out, Err *err)
{
    return read_text(arena, bytes, file, false, out, err);
}

bool yaml_read_file(Arena *arena, const char *path, Doc **out, Err *err)
{
    return read_file(arena, path, false, out, err);
}

bool yaml_read_file_with_repeats(Arena *arena, const char *path, Doc **out, Err *err)
{
    return read_file(arena, path, true, out, err);
}

#include "doc/json.h"

static void add_quoted(Buf *buf, const char *text)
{
    buf_add_char(buf, '"');
    for (;; text++) {
        const char *start = text;
        while ((unsigned char)*text >= ' ' && *text != '"' && *text != '\\')
            text++;
        buf_add_bytes(buf, start, (size_t)(text - start));
        if (!*text)
            break;
        if (*text == '\n')
            buf_add(buf, "\\n");
        else if (*text < ' ')
            buf_fmt(buf, "\\u%04x", (unsigned)*text);
        else
            buf_fmt(buf, "\\%c", *text);
    }
    buf_add_char(buf, '"');
}

static void new_line(JsonWriter *json)
{
    if (!json->pretty)
        return;
    buf_add_char(&json->buf, '\n');
    static const char spaces[] = "                ";
    for (size_t left = 2 * (size_t)json->depth, some; left; left -= some) {
        some = left < strlen(spaces) ? left : strlen(spaces);
        buf_add_bytes(&json->buf, spaces, some);
    }
}

static void begin_value(JsonWriter *json, const char *key)
{
    if (json->has_items)
        buf_add_char(&json->buf, ',');
    if (json->depth)
        new_line(json);
    if (key) {
        add_quoted(&json->buf, key);
        buf_add_char(&json->buf, ':');
        if (json->pretty)
            buf_add_char(&json->buf, ' ');
    }
    json->has_items = true;
}

static void begin_nested(JsonWriter *json, const char *key, char bracket)
{
    begin_value(json, key);
    buf_add_char(&json->buf, bracket);
    json->depth++;
    json->has_items = false;
}

static void end_nested(JsonWriter *json, char bracket)
{
    json->depth--;
    if (json->has_items)
        new_line(json);
    buf_add_char(&json->buf, bracket);
    json->has_items = true;
}

void json_begin_map(JsonWriter *json, const char *key)
{
    begin_nested(json, key, '{');
}

void json_end_map(JsonWriter *json)
{
    end_nested(json, '}');
}

void json_begin_list(JsonWriter *json, const char *key)
{
    begin_nested(json, key, '[');
}

void json_end_list(JsonWriter *json)
{
    end_nested(json, ']');
}

void json_string(JsonWriter *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        add_quoted(&json->buf, text);
    else
        buf_add(&json->buf, "null");
}

void json_strings(JsonWriter *json, const char *key, Strs list)
{
    begin_value(json, key);
    buf_add_char(&json->buf, '[');
    for (size_t i = 0; i < list.len; i++) {
        if (i)
            buf_add(&json->buf, json->pretty ? ", " : ",");
        add_quoted(&json->buf, list.items[i]);
    }
    buf_add_char(&json->buf, ']');
}

void json_bool(JsonWriter *json, const char *key, bool value)
{
    begin_value(json, key);
    buf_add(&json->buf, value ? "true" : "false");
}

void json_long(JsonWriter *json, const char *key, long value)
{
    begin_value(json, key);
    buf_fmt(&json->buf, "%ld", value);
}

void json_doc(JsonWriter *json, const char *key, const Doc *doc)
{
    if (doc->kind == DOC_MAP) {
        json_begin_map(json, key);
        vec_each (entry, &doc->entries)
            json_doc(json, entry->key, entry->value);
        json_end_map(json);
    } else if (doc->kind == DOC_LIST) {
        json_begin_list(json, key);
        vec_each (item, &doc->items)
            json_doc(json, NULL, *item);
        json_end_list(json);
    } else if (doc->kind == DOC_TEXT && !doc->quoted) {
        begin_value(json, key);
        buf_add(&json->buf, doc->text);
    } else {
        json_string(json, key, doc->kind == DOC_TEXT ? doc->text : NULL);
    }
}

Str json_text(JsonWriter *json)
{
    buf_add_char(&json->buf, '\n');
    return (Str){buf_text(&json->buf), json->buf.len};
}

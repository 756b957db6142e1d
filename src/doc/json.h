/* Reading and writing JSON. */
#pragma once

#include "doc/doc.h"

bool json_read_text(Arena *arena, Str bytes, const char *file, Doc **out, Err *err);
bool json_read_file(Arena *arena, const char *path, Doc **out, Err *err);

/* `JsonWriter json = {.buf = {.arena = arena}, .pretty = true}`; the result is json_text. */
typedef struct {
    Buf buf;
    bool pretty;
    int depth;
    bool has_items; /* the open list or map */
} JsonWriter;

/* `key` is NULL for the top value and for the items of a list. */
void json_begin_map(JsonWriter *json, const char *key);
void json_end_map(JsonWriter *json);
void json_begin_list(JsonWriter *json, const char *key);
void json_end_list(JsonWriter *json);
/* A NULL `text` is null. */
void json_string(JsonWriter *json, const char *key, const char *text);
void json_strings(JsonWriter *json, const char *key, Strs list);
void json_bool(JsonWriter *json, const char *key, bool value);
void json_long(JsonWriter *json, const char *key, long value);
/* A value that json_read_text has read, or one whose strings are marked `quoted`. */
void json_doc(JsonWriter *json, const char *key, const Doc *doc);
/* Ends the document with a newline. */
Str json_text(JsonWriter *json);

/* A YAML or JSON document as a tree that remembers where each part was written. */
#pragma once

#include "base/err.h"

typedef enum { DOC_NULL, DOC_TEXT, DOC_LIST, DOC_MAP } DocKind;

typedef struct Doc Doc;

typedef struct {
    const char *key;
    Loc loc;     /* of the key */
    bool quoted; /* the key was written in quotes */
    Doc *value;
} DocEntry;

typedef VEC(Doc *) Docs;

/* Scalars are kept as text, exactly as typed, because only the caller knows whether `no` or `1.10`
 * is meant as a string. */
struct Doc {
    DocKind kind;
    bool quoted; /* in JSON: a string, as opposed to a number or a boolean */
    Loc loc;
    const char *text;
    Docs items;
    VEC(DocEntry) entries;
};

/* The value of a key; NULL if it is absent, or if `map` is NULL or no map. */
Doc *doc_get(const Doc *map, const char *key);
/* The text of a key's value, or NULL. For documents that hpcpkg wrote itself. */
const char *doc_get_text(const Doc *map, const char *key);

/* Accessors that validate what users write. `what` names the value in the error. A NULL `doc`,
 * which doc_get returns for an absent key, succeeds and leaves `out` unchanged. */
bool doc_text(const Doc *doc, const char *what, const char **out, Err *err);
bool doc_bool(const Doc *doc, const char *what, bool *out, Err *err);
bool doc_long(const Doc *doc, const char *what, long *out, Err *err);
/* Appends a list's strings; see doc_items and doc_item_text. */
bool doc_strs(Arena *arena, const Doc *doc, const char *what, Strs *out, Err *err);
/* Accepts a map or an empty value, so that `doc->entries` can be walked. */
bool doc_expect_map(const Doc *doc, const char *what, Err *err);
/* As doc_expect_map, and refuses any other key, naming the nearest of `known`. */
bool doc_check_keys(const Doc *doc, const char *what, Strs known, Err *err);
/* Fails if a map has a key twice. It looks at `doc` and at `levels` levels below it. */
bool doc_check_repeats(Arena *arena, const Doc *doc, int levels, Err *err);
/* Records the error for such a key, and returns false. */
bool doc_fail_repeat(const char *key, Loc first, Loc second, Err *err);

/* The items of a list. Any other value is a list of one, and an absent or empty one of none. */
Docs doc_items(Arena *arena, const Doc *doc);
/* Like doc_text, but it also accepts an item such as `- cmake@3.5:`, which YAML parses as a map,
 * and returns it as a string. */
bool doc_item_text(Arena *arena, const Doc *doc, const char *what, const char **out, Err *err);
/* Where the text of a scalar starts: past its opening quote. */
Loc doc_text_loc(const Doc *doc);

/* Whether two values are equal, whatever their quoting and layout. The order of keys matters. */
bool doc_equal(const Doc *a, const Doc *b);
bool doc_list_contains(const Doc *list, const Doc *item);

/* For building a document to write. */
Doc *doc_new(Arena *arena, DocKind kind);
Doc *doc_new_text(Arena *arena, const char *text);
/* Replaces the value of a key, or adds the key at the end. */
void doc_put(Arena *arena, Doc *map, const char *key, const Doc *value);

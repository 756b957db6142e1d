#include "doc/doc.h"

#include "base/map.h"

#include <strings.h>

Doc *doc_get(const Doc *map, const char *key)
{
    if (map)
        vec_each (entry, &map->entries)
            if (str_eq(entry->key, key))
                return entry->value;
    return NULL;
}

const char *doc_get_text(const Doc *map, const char *key)
{
    const Doc *value = doc_get(map, key);
    return value && value->kind == DOC_TEXT ? value->text : NULL;
}

static bool mismatch(const Doc *doc, const char *what, const char *wanted, Err *err)
{
    const char *found = doc->kind == DOC_TEXT   ? str_fmt(err->arena, "'%.60s'", doc->text)
                        : doc->kind == DOC_LIST ? "a list"
                        : doc->kind == DOC_MAP  ? "a map"
                                                : "empty";
    return err_at(err, doc->loc, "%s must be %s, but is %s", what, wanted, found);
}

bool doc_text(const Doc *doc, const char *what, const char **out, Err *err)
{
    if (!doc)
        return true;
    if (doc->kind != DOC_TEXT) {
        mismatch(doc, what, "text", err);
        return doc->kind == DOC_NULL ? false
                                     : err_hint(err, "if it is meant as text, put it in quotes");
    }
    *out = doc->text;
    return true;
}

bool doc_bool(const Doc *doc, const char *what, bool *out, Err *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    if (!doc)
        return true;
    for (size_t i = 0; doc->kind == DOC_TEXT && i < COUNT_OF(words); i++) {
        if (strcasecmp(doc->text, words[i]) == 0) {
            *out = i % 2;
            return true;
        }
    }
    return mismatch(doc, what, "true or false", err);
}

bool doc_long(const Doc *doc, const char *what, long *out, Err *err)
{
    return !doc || (doc->kind == DOC_TEXT && str_to_long(doc->text, out)) ||
           mismatch(doc, what, "a whole number", err);
}

bool doc_fail_repeat(const char *key, Loc first, Loc second, Err *err)
{
    err_record(err, ERR_USAGE, second, "the key '%s' is on line %d and again on line %d", key,
               first.line, second.line);
    return err_hint(err, "merge the two entries, or remove one");
}

bool doc_check_repeats(Arena *arena, const Doc *doc, int levels, Err *err)
{
    Map seen = {0};
    vec_each (entry, &doc->entries) {
        const DocEntry *earlier = map_get(&seen, entry->key);
        if (earlier)
            return doc_fail_repeat(entry->key, earlier->loc, entry->loc, err);
        map_put(arena, &seen, entry->key, entry);
        if (levels && !doc_check_repeats(arena, entry->value, levels - 1, err))
            return false;
    }
    vec_each (item, &doc->items)
        if (levels && !doc_check_repeats(arena, *item, levels - 1, err))
            return false;
    return true;
}

Docs doc_items(Arena *arena, const Doc *doc)
{
    Docs items = {0};
    if (doc && doc->kind == DOC_LIST)
        return doc->items;
    if (doc && doc->kind != DOC_NULL)
        vec_push(arena, &items, (Doc *)doc);
    return items;
}

bool doc_item_text(Arena *arena, const Doc *doc, const char *what, const char **out, Err *err)
{
    const DocEntry *only = doc && doc->entries.len == 1 ? doc->entries.items : NULL;
    if (!only || only->quoted)
        return doc_text(doc, what, out, err);
    if (only->value->kind == DOC_NULL) {
        *out = str_fmt(arena, "%s:", only->key);
        return true;
    }
    /* Likewise `- hwloc@2: +cuda`. */
    const char *last_word = strrchr(only->key, ' ');
    if (only->value->kind == DOC_TEXT && !only->value->quoted &&
        strchr(last_word ? last_word : only->key, '@')) {
        *out = str_fmt(arena, "%s: %s", only->key, only->value->text);
        return true;
    }
    return doc_text(doc, what, out, err);
}

bool doc_strs(Arena *arena, const Doc *doc, const char *what, Strs *out, Err *err)
{
    Docs items = doc_items(arena, doc);
    vec_each (item, &items) {
        const char *text = NULL;
        if (!doc_item_text(arena, *item, what, &text, err))
            return false;
        vec_push(arena, out, text);
    }
    return true;
}

bool doc_expect_map(const Doc *doc, const char *what, Err *err)
{
    if (!doc || doc->kind == DOC_MAP || doc->kind == DOC_NULL)
        return true;
    mismatch(doc, what, "a map", err);
    if (doc->text && strstr(doc->text, ":\xc2\xa0"))
        return err_hint(err, "a no-break space follows the colon; type a plain space in its place");
    return err_hint(err, "write its entries as 'key: value', with a space after the colon");
}

bool doc_check_keys(const Doc *doc, const char *what, Strs known, Err *err)
{
    if (!doc)
        return true;
    vec_each (entry, &doc->entries) {
        if (!strs_contain(known, entry->key)) {
            err_record(err, ERR_USAGE, entry->loc, "unknown key '%s' in %s", entry->key, what);
            return err_suggest(err, entry->key, known);
        }
    }
    return doc_expect_map(doc, what, err);
}

Loc doc_text_loc(const Doc *doc)
{
    Loc loc = doc->loc;
    loc.column += doc->quoted && loc.column;
    return loc;
}

bool doc_equal(const Doc *a, const Doc *b)
{
    if (a->kind != b->kind || a->items.len != b->items.len || a->entries.len != b->entries.len)
        return false;
    for (size_t i = 0; i < a->items.len; i++)
        if (!doc_equal(a->items.items[i], b->items.items[i]))
            return false;
    for (size_t i = 0; i < a->entries.len; i++) {
        const DocEntry *left = &a->entries.items[i], *right = &b->entries.items[i];
        if (!str_eq(left->key, right->key) || !doc_equal(left->value, right->value))
            return false;
    }
    return a->kind != DOC_TEXT || str_eq(a->text, b->text);
}

bool doc_list_contains(const Doc *list, const Doc *item)
{
    vec_each (each, &list->items)
        if (doc_equal(*each, item))
            return true;
    return false;
}

Doc *doc_new(Arena *arena, DocKind kind)
{
    Doc *doc = arena_make(arena, Doc);
    doc->kind = kind;
    return doc;
}

Doc *doc_new_text(Arena *arena, const char *text)
{
    Doc *doc = doc_new(arena, DOC_TEXT);
    doc->text = text;
    return doc;
}

void doc_put(Arena *arena, Doc *map, const char *key, const Doc *value)
{
    vec_each (entry, &map->entries) {
        if (str_eq(entry->key, key)) {
            entry->value = (Doc *)value;
            return;
        }
    }
    vec_push(arena, &map->entries, (DocEntry){.key = key, .value = (Doc *)value});
}

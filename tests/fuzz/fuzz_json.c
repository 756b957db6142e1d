/* JSON, and the graphs that lockfiles and prefixes keep in it. */
#include "fuzz.h"

#include "doc/json.h"

/* The writer has no fractions, so numbers come back as strings, which compare equal. */
static void write_doc(JsonWriter *json, const char *key, const Doc *doc)
{
    if (doc->kind == DOC_LIST) {
        json_begin_list(json, key);
        vec_each (item, &doc->items)
            write_doc(json, NULL, *item);
        json_end_list(json);
    } else if (doc->kind == DOC_MAP) {
        json_begin_map(json, key);
        vec_each (entry, &doc->entries)
            write_doc(json, entry->key, entry->value);
        json_end_map(json);
    } else {
        json_string(json, key, doc->text);
    }
}

void fuzz_one(Str input)
{
    Doc *doc, *again;
    if (!accepted(json_read_text(arena, input, "input.json", &doc, &err)))
        return;
    JsonWriter json = {.buf = {.arena = arena}, .pretty = input.len % 2};
    write_doc(&json, NULL, doc);
    require(json_read_text(arena, json_text(&json), NULL, &again, &err));
    require(doc_equal(doc, again));
    check_graph(doc);
}

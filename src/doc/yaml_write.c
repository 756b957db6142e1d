#include "doc/yaml_write.h"

#include "doc/yaml.h"

/* YAML allows a longer key only behind "? ". */
enum { LONGEST_PLAIN_KEY = 1000 };

static const char *scalar(Arena *arena, const Doc *doc)
{
    const char *text = yaml_quote(arena, doc->text);
    /* To other readers, "1.10" and "null" mean something else once they lose their quotes. */
    return doc->quoted && *text != '"' ? str_fmt(arena, "\"%s\"", text) : text;
}

const char *yaml_flow(Arena *arena, const Doc *doc)
{
    if (doc->kind == DOC_NULL || doc->kind == DOC_TEXT)
        return doc->kind == DOC_TEXT ? scalar(arena, doc) : "";
    Strs parts = {0};
    /* In brackets, an empty item needs something to mark its place. */
    vec_each (item, &doc->items)
        vec_push(arena, &parts, (*item)->kind == DOC_NULL ? "!!null " : yaml_flow(arena, *item));
    vec_each (entry, &doc->entries) {
        const char *key = yaml_quote(arena, entry->key);
        vec_push(arena, &parts,
                 str_fmt(arena, "%s%s: %s", strlen(key) > LONGEST_PLAIN_KEY ? "? " : "", key,
                         yaml_flow(arena, entry->value)));
    }
    const char *inside = strs_join(arena, parts, ", ");
    return doc->kind == DOC_LIST ? str_fmt(arena, "[%s]", inside) : str_fmt(arena, "{%s}", inside);
}

bool yaml_is_inline(const Doc *doc)
{
    return !doc->items.len && !doc->entries.len;
}

static void add_inline(Arena *arena, const char *head, const Doc *doc, YamlLines *out)
{
    const char *space = *head && doc->kind != DOC_NULL ? " " : "";
    const char *text = str_fmt(arena, "%s%s%s", head, space, yaml_flow(arena, doc));
    vec_push(arena, out, (YamlLine){text, doc->loc});
}

static void add_block(Arena *arena, const Doc *doc, int indent, YamlLines *out)
{
    vec_each (item, &doc->items) {
        if (yaml_is_inline(*item)) {
            add_inline(arena, str_fmt(arena, "%*s-", indent, ""), *item, out);
            continue;
        }
        size_t first = out->len;
        add_block(arena, *item, indent + 2, out);
        if (first < out->len)
            out->items[first].text =
                str_fmt(arena, "%*s- %s", indent, "", out->items[first].text + indent + 2);
    }
    vec_each (entry, &doc->entries) {
        const char *key = yaml_quote(arena, entry->key);
        if (strlen(key) > LONGEST_PLAIN_KEY) {
            vec_push(arena, out,
                     (YamlLine){str_fmt(arena, "%*s? %s", indent, "", key), entry->loc});
            key = "";
        }
        const char *head = str_fmt(arena, "%*s%s:", indent, "", key);
        if (yaml_is_inline(entry->value)) {
            add_inline(arena, head, entry->value, out);
            continue;
        }
        vec_push(arena, out, (YamlLine){head, entry->loc});
        add_block(arena, entry->value, indent + (entry->value->kind == DOC_MAP ? 2 : 0), out);
    }
}

YamlLines yaml_block(Arena *arena, const Doc *doc)
{
    YamlLines lines = {0};
    if (!yaml_is_inline(doc))
        add_block(arena, doc, 0, &lines);
    else if (doc->kind != DOC_NULL)
        add_inline(arena, "", doc, &lines);
    return lines;
}

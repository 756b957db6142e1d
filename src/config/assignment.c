#include "config/assignment.h"

#include "doc/yaml.h"

#include <ctype.h>

/* Returns the length of the key that `text` starts with, or 0. A colon does not always end a key:
 * URLs, version ranges and AMD target ids contain colons too. */
static size_t key_length(const char *text, Strs before)
{
    size_t len = 0;
    while (isalnum((unsigned char)text[len]) || (text[len] && strchr("_-.", text[len])))
        len++;
    bool is_version = isdigit((unsigned char)*text) && before.len > 1;
    return text[len] == ':' && !str_starts(text + len, "://") && !is_version ? len : 0;
}

Strs assignment_keys(Arena *arena, const char *text, const char **value)
{
    Strs keys = {0};
    for (size_t len; (len = key_length(text, keys)); text += len + 1)
        vec_push(arena, &keys, str_slice(arena, text, len));
    text += strspn(text, " ");
    *value = *text ? text : NULL;
    return keys;
}

bool assignment_value(Arena *arena, const char *text, Doc **out, Err *err)
{
    *out = doc_new_text(arena, text);
    if (!*text || !strchr("[{\"'", *text) || yaml_read_text(arena, str_of(text), NULL, out, err))
        return true;
    err->loc = (Loc){0};
    return false;
}

static bool fail_incomplete(const char *text, Strs keys, Err *err)
{
    (void)err_usage(err, "'%s' has no %s", text, keys.len ? "value" : "key");
    return err_hint(err, "write SECTION:KEY:VALUE, as in config:build_jobs:8");
}

bool assignment_read(Arena *arena, const char *text, Strs *keys, Doc **value, Err *err)
{
    const char *rest;
    *keys = assignment_keys(arena, text, &rest);
    return keys->len && rest ? assignment_value(arena, rest, value, err)
                             : fail_incomplete(text, *keys, err);
}

/* Lists whose entries all apply, so that a new one joins the others. */
static bool is_list_of_rules(Strs keys)
{
    if (keys.len == 1)
        return str_eq(keys.items[0], "repos");
    return keys.len == 3 && str_eq(keys.items[0], "packages") &&
           strs_contain(STRS("externals", "require", "prefer", "conflict"), keys.items[2]);
}

/* Spack accepts only a list for these. */
static bool is_list_of_preferences(Strs keys)
{
    return keys.len >= 3 && str_eq(keys.items[0], "packages") &&
           (keys.len == 3 ? strs_contain(STRS("version", "target"), keys.items[2])
                          : str_eq(keys.items[2], "providers"));
}

static void place_on_command_line(Doc *doc)
{
    doc->loc = (Loc){.file = CONFIG_COMMAND_LINE};
    vec_each (item, &doc->items)
        place_on_command_line(*item);
    vec_each (entry, &doc->entries) {
        entry->loc = doc->loc;
        place_on_command_line(entry->value);
    }
}

bool assignment_scope(Arena *arena, const char *text, Doc **out, Err *err)
{
    Strs keys = {0}, written = {0};
    const char *rest = text;
    for (size_t len; (len = key_length(rest, keys));) {
        bool overrides = rest[len + 1] == ':';
        vec_push(arena, &keys, str_slice(arena, rest, len));
        vec_push(arena, &written, str_slice(arena, rest, len + overrides));
        rest += len + 1 + overrides;
    }
    rest += strspn(rest, " ");
    *out = doc_new(arena, DOC_NULL);
    if (!keys.len || (!*rest && !str_ends(text, "::")))
        return fail_incomplete(text, keys, err);
    if (*rest && !assignment_value(arena, rest, out, err))
        return false;
    /* As a list, the value joins those of lower scopes. */
    if ((is_list_of_rules(keys) || is_list_of_preferences(keys)) &&
        !(keys.len == 1 && (*out)->kind == DOC_MAP)) {
        Docs items = doc_items(arena, *out);
        *out = doc_new(arena, DOC_LIST);
        (*out)->items = items;
    }
    for (size_t i = written.len; i-- > 0;) {
        Doc *map = doc_new(arena, DOC_MAP);
        doc_put(arena, map, written.items[i], *out);
        *out = map;
    }
    place_on_command_line(*out);
    return true;
}

void assignment_edits(Arena *arena, Strs keys, const Doc *value, YamlEdits *out)
{
    if (is_list_of_rules(keys) && !(keys.len == 1 && value->kind == DOC_MAP)) {
        Docs items = doc_items(arena, value);
        vec_each (item, &items)
            vec_push(arena, out, (YamlEdit){YAML_APPEND, keys, *item});
        return;
    }
    vec_each (entry, &value->entries) {
        Strs longer = {0};
        vec_extend(arena, &longer, &keys);
        vec_push(arena, &longer, entry->key);
        assignment_edits(arena, longer, entry->value, out);
    }
    if (value->kind == DOC_MAP || value->kind == DOC_NULL)
        return;
    if (is_list_of_preferences(keys)) {
        Doc *list = doc_new(arena, DOC_LIST);
        list->items = doc_items(arena, value);
        value = list;
    }
    vec_push(arena, out, (YamlEdit){YAML_SET, keys, value});
}

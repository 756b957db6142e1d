#include "store/node_code.h"

#include "base/coder.h"

static void code_variants(Coder *coder, Variants *variants)
{
    code_each (coder, variant, variants) {
        coder_string(coder, &variant->name);
        code_number(coder, variant->kind);
        coder_strs(coder, &variant->values);
    }
}

static void code_attributes(Coder *coder, Map *attributes)
{
    size_t count = coder_number(coder, attributes->entries.len);
    for (size_t i = 0; i < count && !coder->damaged; i++) {
        const char *key = coder->reading ? "" : attributes->entries.items[i].key;
        const char *text = coder->reading ? "" : attributes->entries.items[i].value;
        coder_string(coder, &key);
        coder_string(coder, &text);
        if (coder->reading)
            map_put(coder->arena, attributes, key, text);
    }
}

/* This encoding is shared by every hpcpkg that uses the store. Changing it needs a new name for the
 * index's table. */
static void code_node(Coder *coder, Node *node, NodeIds *dependencies)
{
    const char **texts[] = {&node->name,   &node->version.text, &node->hash,  &node->platform,
                            &node->os,     &node->target,       &node->glibc, &node->external,
                            &node->source, &node->rules};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        coder_string(coder, texts[i]);
    code_number(coder, node->height);
    code_variants(coder, &node->variants);
    code_variants(coder, &node->flags);
    code_attributes(coder, &node->attributes);
    code_each (coder, provision, &node->provides) {
        coder_string(coder, &provision->name);
        coder_string(coder, &provision->versions.text);
    }
    code_each (coder, edge, &node->edges) {
        code_number(coder, edge->types);
        coder_strs(coder, &edge->virtuals);
    }
    code_each (coder, id, dependencies)
        code_number(coder, *id);
}

Str node_pack(Arena *arena, const Node *node, NodeIds dependencies)
{
    Coder coder = coder_for_writing(arena);
    Node copy = *node;
    copy.version.text = version_format(arena, node->version);
    code_node(&coder, &copy, &dependencies);
    return coder_bytes(&coder);
}

Node *node_unpack(Arena *arena, Str bytes, NodeIds *dependencies)
{
    Coder coder = coder_for_reading(arena, bytes);
    Node *node = arena_make(arena, Node);
    *dependencies = (NodeIds){0};
    code_node(&coder, node, dependencies);
    Err ignored = err_new(arena);
    bool is_sound =
        !coder.damaged && node->name && node->hash && node->version.text &&
        dependencies->len - node->edges.len <= 1 &&
        version_parse_with_ref(arena, str_of(node->version.text), &node->version, &ignored);
    vec_each (provision, &node->provides)
        if (is_sound && provision->versions.text)
            is_sound = range_parse(arena, str_of(provision->versions.text), &provision->versions,
                                   &ignored);
    return is_sound ? node : NULL;
}

#include "spec/graph_json.h"

#include "spec/rewire.h"
#include "spec/spec.h"

#include <ctype.h>
#include <stddef.h>

enum { DEEPEST_GRAPH = 1000 };

/* The keys whose value is one string, and which are left out when there is none. */
static const struct {
    const char *key;
    size_t offset;
} TEXT_FIELDS[] = {
    {"external_prefix", offsetof(Node, external)},
    {"platform", offsetof(Node, platform)},
    {"os", offsetof(Node, os)},
    {"target", offsetof(Node, target)},
    {"glibc", offsetof(Node, glibc)},
    {"source", offsetof(Node, source)},
    {"rules", offsetof(Node, rules)},
};

static const char **text_field(const Node *node, size_t index)
{
    return (const char **)((char *)node + TEXT_FIELDS[index].offset);
}

static void write_variants(JsonWriter *json, const char *key, const Variants *variants)
{
    json_begin_map(json, key);
    vec_each (variant, variants) {
        if (variant->kind == VARIANT_BOOL)
            json_bool(json, variant->name, strs_contain(variant->values, "true"));
        else if (variant->kind == VARIANT_SINGLE && variant->values.len == 1)
            json_string(json, variant->name, variant->values.items[0]);
        else
            json_strings(json, variant->name, variant->values);
    }
    json_end_map(json);
}

static void write_provides(JsonWriter *json, const Node *node)
{
    Strs provides = {0};
    vec_each (provision, &node->provides) {
        Spec spec = {.name = provision->name, .versions = provision->versions};
        vec_push(json->buf.arena, &provides, spec_format(json->buf.arena, &spec));
    }
    if (provides.len)
        json_strings(json, "provides", provides);
}

void node_write_json(JsonWriter *json, const Node *node)
{
    json_string(json, "name", node->name);
    const char *repo = node_namespace(json->buf.arena, node);
    if (repo)
        json_string(json, "namespace", repo);
    json_string(json, "version", node->version.text);
    if (node->version.has_ref)
        json_string(json, "git_ref", version_ref(node->version));
    json_string(json, "hash", node->hash);
    json_bool(json, "external", node->external != NULL);
    for (size_t i = 0; i < COUNT_OF(TEXT_FIELDS); i++)
        if (*text_field(node, i))
            json_string(json, TEXT_FIELDS[i].key, *text_field(node, i));
    write_variants(json, "variants", &node->variants);
    if (node->flags.len)
        write_variants(json, "flags", &node->flags);
    if (node->attributes.entries.len) {
        json_begin_map(json, "attributes");
        map_each (attribute, &node->attributes)
            json_string(json, attribute->key, attribute->value);
        json_end_map(json);
    }
    write_provides(json, node);
    if (node->build_spec) {
        json_string(json, "build_spec", node->build_spec->hash);
        /* This is for people and scripts. It follows from the two nodes, and is not read. */
        json_strings(json, "built_against", rewire_built_against(json->buf.arena, node));
    }
    json_begin_list(json, "dependencies");
    vec_each (edge, &node->edges) {
        json_begin_map(json, NULL);
        json_string(json, "name", edge->node->name);
        json_string(json, "hash", edge->node->hash);
        json_strings(json, "types", dep_type_names(json->buf.arena, edge->types));
        json_strings(json, "virtuals", edge->virtuals);
        json_end_map(json);
    }
    json_end_list(json);
}

static void write_nodes(JsonWriter *json, const char *key, Nodes nodes)
{
    json_begin_list(json, key);
    vec_each (node, &nodes) {
        json_begin_map(json, NULL);
        node_write_json(json, *node);
        json_end_map(json);
    }
    json_end_list(json);
}

bool nodes_need_second_format(Nodes nodes)
{
    vec_each (node, &nodes)
        if ((*node)->build_spec || (*node)->version.has_ref)
            return true;
    return false;
}

void graph_write_build_specs(JsonWriter *json, Nodes nodes)
{
    Nodes others = graph_build_specs(json->buf.arena, nodes);
    if (others.len)
        write_nodes(json, "build_specs", others);
}

void graph_write_json(JsonWriter *json, const Graph *graph)
{
    Strs roots = {0};
    vec_each (root, &graph->roots)
        vec_push(json->buf.arena, &roots, (*root)->hash);
    json_strings(json, "roots", roots);
    Nodes nodes = graph_nodes(json->buf.arena, graph);
    write_nodes(json, "nodes", nodes);
    graph_write_build_specs(json, nodes);
}

typedef struct {
    Arena *arena;
    Err *err;
    Map unread; /* hash to Doc; NULL once reading has begun, which catches cycles */
    Map *known;
    int depth;
} Reader;

static bool read_node(Reader *reader, const char *hash, Loc mention, Node **out);

static bool required_text(const Doc *map, const char *key, const char **out, Err *err)
{
    *out = doc_get_text(map, key);
    return *out || err_at(err, map->loc, "this entry of the graph has no \"%s\"", key);
}

/* Anyone can write a graph with valid hashes, and its text ends up in paths, scripts and terminals,
 * so the text is checked. */
static bool check_text(Reader *reader, Loc loc, const char *what, const char *text)
{
    for (const char *c = text; c && *c; c++)
        if (iscntrl((unsigned char)*c))
            return err_at(reader->err, loc, "%s contains a control character", what);
    return true;
}

static bool check_name(Reader *reader, Loc loc, const char *kind, const char *name)
{
    return check_text(reader, loc, "a name", name) &&
           (spec_name_is_valid(name) ||
            err_at(reader->err, loc, "'%.100s' is not a valid %s name", name, kind));
}

static bool check_variant(Reader *reader, Loc loc, const Variant *variant)
{
    vec_each (value, &variant->values) {
        if (!check_text(reader, loc, "a value", *value))
            return false;
        if (variant->kind == VARIANT_BOOL && !str_eq(*value, "true") && !str_eq(*value, "false"))
            return err_at(reader->err, loc, "a variant's value cannot be a number");
    }
    /* A spec allows dots, and an external's variants are those of its spec. */
    return spec_name_is_valid(variant->name) ||
           check_name(reader, loc, "variant", str_replace(reader->arena, variant->name, ".", "_"));
}

/* Copies a string out of the document, which is large and is freed before the nodes. */
static void keep(Reader *reader, const char **text)
{
    if (*text)
        *text = str_dup(reader->arena, *text);
}

static bool read_list(Reader *reader, const Doc *doc, const char *what, Strs *out)
{
    if (!doc_strs(reader->arena, doc, what, out, reader->err))
        return false;
    vec_each (text, out)
        keep(reader, text);
    return true;
}

static bool read_variants(Reader *reader, const Doc *map, Variants *out)
{
    if (!map)
        return true;
    vec_each (entry, &map->entries) {
        const Doc *value = entry->value;
        Variant variant = {.name = str_dup(reader->arena, entry->key)};
        variant.kind = value->kind != DOC_TEXT ? VARIANT_MULTI
                       : value->quoted         ? VARIANT_SINGLE
                                               : VARIANT_BOOL;
        if (!read_list(reader, value, "a variant", &variant.values) ||
            !check_variant(reader, entry->loc, &variant))
            return false;
        vec_push(reader->arena, out, variant);
    }
    return true;
}

static bool read_extras(Reader *reader, const Doc *doc, Node *node)
{
    const Doc *attributes = doc_get(doc, "attributes");
    if (attributes) {
        vec_each (entry, &attributes->entries) {
            const char *text = NULL;
            if (!doc_text(entry->value, "an attribute", &text, reader->err))
                return false;
            keep(reader, &text);
            map_put(reader->arena, &node->attributes, str_dup(reader->arena, entry->key), text);
        }
    }
    Strs provides = {0};
    if (!read_list(reader, doc_get(doc, "provides"), "provides", &provides))
        return false;
    vec_each (text, &provides) {
        Spec *spec;
        if (!spec_parse(reader->arena, *text, doc->loc, &spec, reader->err) ||
            !check_name(reader, doc->loc, "virtual", spec->name ? spec->name : *text))
            return false;
        vec_push(reader->arena, &node->provides, (Provision){spec->name, spec->versions});
    }
    return true;
}

static bool read_edges(Reader *reader, const Doc *list, Node *node)
{
    Docs items = doc_items(reader->arena, list);
    vec_each (item, &items) {
        Edge edge = {0};
        Strs types = {0};
        const char *hash;
        if (!required_text(*item, "hash", &hash, reader->err) ||
            !read_node(reader, hash, (*item)->loc, &edge.node) ||
            !doc_strs(reader->arena, doc_get(*item, "types"), "types", &types, reader->err) ||
            !read_list(reader, doc_get(*item, "virtuals"), "virtuals", &edge.virtuals))
            return false;
        vec_each (name, &edge.virtuals)
            if (!check_name(reader, (*item)->loc, "virtual", *name))
                return false;
        vec_each (type, &types)
            edge.types |= dep_type_parse(*type);
        vec_push(reader->arena, &node->edges, edge);
    }
    return true;
}

static bool read_build_spec(Reader *reader, const Doc *doc, Node *node)
{
    const char *hash = doc_get_text(doc, "build_spec");
    if (!hash)
        return true;
    if (!read_node(reader, hash, doc->loc, &node->build_spec))
        return false;
    const Node *built = node->build_spec;
    return (!built->build_spec && !built->external && !node->external &&
            str_eq(built->name, node->name) && str_eq(built->version.text, node->version.text)) ||
           err_at(reader->err, doc->loc, "%s cannot be a splice of its build spec", node->name);
}

static bool read_fields(Reader *reader, const Doc *doc, Node *node)
{
    Err *err = reader->err;
    const char *version;
    if (!required_text(doc, "name", &node->name, err) ||
        !required_text(doc, "version", &version, err))
        return false;
    if (!check_name(reader, doc->loc, "package", node->name))
        return false;
    keep(reader, &node->name);
    const char *ref = doc_get_text(doc, "git_ref");
    version = ref ? str_fmt(reader->arena, "git.%s=%s", ref, version) : version;
    if (!version_parse_with_ref(reader->arena, str_of(version), &node->version, err)) {
        err->loc = doc->loc;
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(TEXT_FIELDS); i++) {
        *text_field(node, i) = doc_get_text(doc, TEXT_FIELDS[i].key);
        keep(reader, text_field(node, i));
        if (!check_text(reader, doc->loc, TEXT_FIELDS[i].key, *text_field(node, i)))
            return false;
    }
    return read_variants(reader, doc_get(doc, "variants"), &node->variants) &&
           read_variants(reader, doc_get(doc, "flags"), &node->flags) &&
           read_extras(reader, doc, node) &&
           read_edges(reader, doc_get(doc, "dependencies"), node) &&
           read_build_spec(reader, doc, node);
}

static bool too_deep(Reader *reader, Loc loc)
{
    return err_at(reader->err, loc, "the graph is deeper than the limit of %d", DEEPEST_GRAPH);
}

static bool read_node(Reader *reader, const char *hash, Loc mention, Node **out)
{
    *out = map_get(reader->known, hash);
    const Doc *doc = map_get(&reader->unread, hash);
    /* An external's prefix is not hashed, so it is read again from each graph. */
    if (*out && !((*out)->external && doc))
        return true;
    if (!doc)
        return err_at(reader->err, mention,
                      "the node %.40s is missing from the graph, or depends on itself", hash);
    if (++reader->depth > DEEPEST_GRAPH)
        return too_deep(reader, mention);
    map_put(reader->arena, &reader->unread, hash, NULL);
    Node *node = *out = arena_make(reader->arena, Node);
    if (!read_fields(reader, doc, node))
        return false;
    reader->depth--;
    node_seal(reader->arena, node);
    if (node->height >= DEEPEST_GRAPH)
        return too_deep(reader, mention);
    if (!str_eq(node->hash, hash))
        return err_at(reader->err, doc->loc, "%s does not match its hash: it was edited or damaged",
                      node->name);
    map_put(reader->arena, reader->known, node->hash, node);
    return true;
}

bool graph_read_json(Arena *arena, const Doc *doc, Map *known, Graph *out, Err *err)
{
    Map none_known = {0};
    Reader reader = {.arena = arena, .err = err, .known = known ? known : &none_known};
    const Doc *nodes = doc_get(doc, "nodes"), *root_list = doc_get(doc, "roots");
    if (!nodes || !root_list)
        return err_at(err, doc->loc, "this is not a graph: it needs \"roots\" and \"nodes\"");
    Docs items = {0}, build_specs = doc_items(arena, doc_get(doc, "build_specs"));
    vec_extend(arena, &items, &nodes->items);
    vec_extend(arena, &items, &build_specs);
    vec_each (item, &items) {
        const char *hash;
        if (!required_text(*item, "hash", &hash, err))
            return false;
        map_put(arena, &reader.unread, hash, *item);
    }
    Strs roots = {0};
    if (!doc_strs(arena, root_list, "roots", &roots, err))
        return false;
    *out = (Graph){0};
    vec_each (hash, &roots) {
        Node *root;
        if (!read_node(&reader, *hash, root_list->loc, &root))
            return false;
        vec_push(arena, &out->roots, root);
    }
    return true;
}

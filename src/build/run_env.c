#include "build/run_env.h"

#include "base/path.h"
#include "base/process.h"
#include "build/scope.h"
#include "doc/json.h"

enum { RUN_ENV_FORMAT = 1 };

static const char *const OPERATIONS[] = {[CHANGE_SET] = "set",
                                         [CHANGE_PREPEND] = "prepend",
                                         [CHANGE_APPEND] = "append",
                                         [CHANGE_UNSET] = "unset"};

static void add_setting(Arena *arena, const Setting *setting, Strs values, Changes *out)
{
    if (!str_ends(setting->name, "+")) {
        const char *value = strs_join(arena, values, setting->values.len > 1 ? " " : ",");
        vec_push(arena, out, (Change){CHANGE_SET, setting->name, .value = value});
        return;
    }
    const char *name = str_slice(arena, setting->name, strlen(setting->name) - 1);
    Strs elements = str_split(arena, strs_join(arena, values, ":"), ':');
    for (size_t i = elements.len; i-- > 0;)
        vec_push(arena, out, (Change){CHANGE_PREPEND, name, .value = elements.items[i]});
}

bool run_env_of_recipe(Arena *arena, const BuildSite *site, const Node *node, RunEnv *out, Err *err)
{
    Scope scope;
    *out = (RunEnv){0};
    if (!scope_open(arena, site, node, &scope, err))
        return false;
    scope.at_run_time = true;
    vec_each (setting, &scope.rules.run_env) {
        Strs values = {0};
        if (!scope_expand_all(&scope, &setting->values, &values, err))
            return false;
        if (values.len)
            add_setting(arena, setting, values, &out->changes);
    }
    /* An external has no dependencies for these to refer to. */
    return node->external || !out->changes.len ||
           scope_expand_all(&scope, &scope.rules.link_only, &out->link_only, err);
}

static const char *placeholder(Arena *arena, const Node *node, const char *attribute)
{
    return attribute ? str_fmt(arena, "@{%s.%s}", node->hash, attribute)
                     : str_fmt(arena, "@{%s}", node->hash);
}

/* Returns NULL if a placeholder is left that stands for nothing here. */
static const char *filled(Arena *arena, const Store *store, Nodes nodes, const char *text)
{
    vec_each (at, &nodes) {
        const Node *node = *at;
        if (!strstr(text, node->hash))
            continue;
        text = str_replace(arena, text, placeholder(arena, node, NULL), store_prefix(store, node));
        map_each (entry, &node->attributes)
            text = str_replace(arena, text, placeholder(arena, node, entry->key), entry->value);
        if (strstr(text, str_fmt(arena, "@{%s.", node->hash)))
            return NULL;
    }
    return text;
}

/* Copies a graph, with placeholders for the paths of its externals. Those in /usr could not be
 * recognised in a value afterwards. */
static Node *masked(Arena *arena, const Node *node, Map *copies)
{
    Node *copy = map_get(copies, node->hash);
    if (copy)
        return copy;
    copy = arena_copy(arena, node, sizeof *node);
    map_put(arena, copies, node->hash, copy);
    copy->external = node->external ? placeholder(arena, node, NULL) : NULL;
    copy->attributes = (Map){0};
    map_each (entry, &node->attributes) {
        const char *value = entry->value;
        map_put(arena, &copy->attributes, entry->key,
                *value == '/' ? placeholder(arena, node, entry->key) : value);
    }
    copy->edges.items = arena_copy(arena, node->edges.items, node->edges.len * sizeof(Edge));
    vec_each (edge, &copy->edges)
        edge->node = masked(arena, edge->node, copies);
    return copy;
}

typedef struct {
    Arena *arena;
    const Store *store;
    Nodes nodes;
} Paths;

static Paths paths_below(Arena *arena, const Store *store, Node *node)
{
    Graph graph = graph_of(arena, node);
    return (Paths){arena, store, graph_nodes(arena, &graph)};
}

/* `general` is the same template's value in the masked graph, or NULL. A filter such as `sub` may
 * treat a placeholder otherwise than the path, and then the real value has to do. */
static const char *portable(const Paths *paths, const char *real, const char *general)
{
    Arena *arena = paths->arena;
    bool agrees = general && str_eq(filled(arena, paths->store, paths->nodes, general), real);
    const char *text = agrees ? general : real;
    vec_each (node, &paths->nodes) {
        const char *prefix = store_prefix(paths->store, *node);
        if (!(*node)->external)
            text = str_replace(arena, text, prefix, placeholder(arena, *node, NULL));
    }
    return text;
}

static const char *file_text(Paths paths, RunEnv real, RunEnv general)
{
    Arena *arena = paths.arena;
    JsonWriter json = {.buf = {.arena = arena}};
    json_begin_map(&json, NULL);
    json_long(&json, "format", RUN_ENV_FORMAT);
    json_begin_list(&json, "changes");
    for (size_t i = 0; i < real.changes.len; i++) {
        const Change *change = &real.changes.items[i];
        json_begin_map(&json, NULL);
        json_string(&json, "op", OPERATIONS[change->kind]);
        json_string(&json, "name", change->name);
        const char *twin = i < general.changes.len ? general.changes.items[i].value : NULL;
        if (change->value)
            json_string(&json, "value", portable(&paths, change->value, twin));
        if (change_separator(change) != ':')
            json_string(&json, "separator", (char[]){change->separator, '\0'});
        json_end_map(&json);
    }
    json_end_list(&json);
    json_begin_list(&json, "link_only");
    for (size_t i = 0; i < real.link_only.len; i++) {
        const char *twin = i < general.link_only.len ? general.link_only.items[i] : NULL;
        json_string(&json, NULL, portable(&paths, real.link_only.items[i], twin));
    }
    json_end_list(&json);
    json_end_map(&json);
    return json_text(&json).ptr;
}

bool run_env_record(Arena *arena, const BuildSite *site, Node *node, const char **out, Err *err)
{
    RunEnv real, general = {0};
    if (!run_env_of_recipe(arena, site, node, &real, err) ||
        (real.changes.len &&
         !run_env_of_recipe(arena, site, masked(arena, node, &(Map){0}), &general, err)))
        return false;
    *out = file_text(paths_below(arena, site->store, node), real, general);
    return true;
}

static bool read_change(const Doc *doc, Change *out, Err *err)
{
    size_t kind = 0;
    while (kind < COUNT_OF(OPERATIONS) && !str_eq(OPERATIONS[kind], doc_get_text(doc, "op")))
        kind++;
    *out = (Change){(ChangeKind)kind, doc_get_text(doc, "name"), doc_get_text(doc, "value"), 0};
    const char *separator = doc_get_text(doc, "separator");
    if (separator && change_is_to_path(out->kind))
        out->separator = *separator;
    return (kind < COUNT_OF(OPERATIONS) && out->name && env_name_is_valid(out->name) &&
            !out->value == (kind == CHANGE_UNSET)) ||
           err_at(err, doc->loc, "this is not a change to a variable");
}

/* Returns the external with the longest prefix that `text` starts with, or NULL. A path in /usr
 * need not be any external's. */
static const Node *external_at(const Paths *paths, const char *text)
{
    const Node *found = NULL;
    vec_each (node, &paths->nodes) {
        const char *prefix = (*node)->external;
        if (prefix && !path_is_system(prefix) && str_starts(text, prefix) &&
            strchr("/:;, ", text[strlen(prefix)]) &&
            (!found || strlen(prefix) > strlen(found->external)))
            found = *node;
    }
    return found;
}

static const char *with_externals_masked(const Paths *paths, const char *text)
{
    Buf buf = {.arena = paths->arena};
    for (const char *at = text; *at;) {
        bool starts_path = *at == '/' && (at == text || strchr(":;, =IL", at[-1]));
        const Node *external = starts_path ? external_at(paths, at) : NULL;
        if (external)
            buf_add(&buf, placeholder(paths->arena, external, NULL));
        else
            buf_add_char(&buf, *at);
        at += external ? strlen(external->external) : 1;
    }
    return buf_text(&buf);
}

bool run_env_record_built(Arena *arena, const Store *store, Node *node, Changes first,
                          const Doc *changes, const char **out, Err *err)
{
    Paths paths = paths_below(arena, store, node);
    RunEnv env = {0};
    vec_extend(arena, &env.changes, &first);
    Docs items = doc_items(arena, changes);
    vec_each (item, &items) {
        Change change;
        if (!read_change(*item, &change, err))
            return err_context(err, "cannot record the variable '%s'", change.name);
        vec_each (each, &paths.nodes)
            if (change.value && !(*each)->external)
                change.value = str_replace(arena, change.value, store_build_prefix(store, *each),
                                           placeholder(arena, *each, NULL));
        if (change.value)
            change.value = with_externals_masked(&paths, change.value);
        vec_push(arena, &env.changes, change);
    }
    *out = file_text(paths, env, (RunEnv){0});
    return true;
}

static bool read_file(Arena *arena, const char *path, RunEnv *out, Err *err)
{
    Doc *doc;
    long format = 0;
    if (!json_read_file(arena, path, &doc, err) ||
        !doc_long(doc_get(doc, "format"), "format", &format, err))
        return false;
    if (format != RUN_ENV_FORMAT)
        return err_at(err, doc->loc,
                      "this file has format %ld, but this hpcpkg supports only format %d", format,
                      RUN_ENV_FORMAT);
    Docs items = doc_items(arena, doc_get(doc, "changes"));
    vec_each (item, &items) {
        Change change;
        if (!read_change(*item, &change, err))
            return false;
        vec_push(arena, &out->changes, change);
    }
    return doc_strs(arena, doc_get(doc, "link_only"), "link_only", &out->link_only, err);
}

bool run_env_read(Arena *arena, const Store *store, Node *node, RunEnv *out, bool *is_recorded,
                  Err *err)
{
    *out = (RunEnv){0};
    *is_recorded =
        read_file(arena, path_join(arena, store_prefix(store, node), PREFIX_RUN_ENV), out, err);
    if (!*is_recorded) {
        err->kind = ERR_FAILED;
        return err_forgive_absence(err);
    }
    Nodes nodes = out->changes.len ? paths_below(arena, store, node).nodes : (Nodes){0};
    vec_each (change, &out->changes) {
        if (!change->value)
            continue;
        change->value = filled(arena, store, nodes, change->value);
        *is_recorded &= change->value != NULL;
    }
    /* An external that has no stubs here has none to keep out. */
    vec_each (directory, &out->link_only)
        *directory = filled(arena, store, nodes, *directory);
    return true;
}

#include "store/relocation.h"

#include "base/file.h"
#include "base/path.h"
#include "binary/bytes.h"
#include "doc/json.h"
#include "store/internal.h"

#include <errno.h>

/* The key of the store's root. That of a prefix is its node's hash. */
#define ROOT_KEY "store"

static const char *const SITE_KINDS[] = {
    [SITE_TEXT] = "text",   [SITE_LINK] = "link", [SITE_STRING] = "string",
    [SITE_RPATH] = "rpath", [SITE_GZIP] = "gzip", [SITE_PINNED] = "pinned"};

/* A build may also see a directory under its real path, in a dependency's files or by resolving
 * links. Such paths are not rewritten now, but must be found when the prefix is relocated. */
static void add_spellings(Arena *arena, PathMoves *moves, const char *key, const char *path,
                          const char *real, bool is_foreign)
{
    vec_push(arena, moves, (PathMove){key, path, path, is_foreign});
    if (real && !str_eq(real, path) && !path_is_system(real))
        vec_push(arena, moves, (PathMove){key, real, real, is_foreign});
}

static bool find_real(Arena *arena, const char *path, const char **real, Err *err)
{
    *real = file_real_path(arena, path);
    return *real || !errno_is_fault(errno) || err_system(err, "cannot examine %s", path);
}

static bool add_store(Arena *arena, PathMoves *moves, const Store *store, const Store *own,
                      Nodes nodes, Err *err)
{
    const char *real;
    if (!find_real(arena, store->root, &real, err))
        return false;
    vec_push(arena, moves, (PathMove){ROOT_KEY, store->alias, store->root, false});
    add_spellings(arena, moves, ROOT_KEY, store->root, real, false);
    vec_each (node, &nodes) {
        const Store *holder;
        if (!store_find_holder(own, *node, &holder, err))
            return false;
        /* The first is the package itself, of which an upstream may have a part. */
        holder = node == nodes.items ? own : holder;
        if ((*node)->external || holder != store)
            continue;
        const char *directory = store_directory(arena, *node), *key = (*node)->hash;
        const char *prefix = path_join(arena, store->root, directory);
        vec_push(arena, moves,
                 (PathMove){key, path_join(arena, store->alias, directory), prefix, false});
        add_spellings(arena, moves, key, prefix, real ? path_join(arena, real, directory) : NULL,
                      false);
    }
    return true;
}

static Nodes nodes_below(Arena *arena, Node *node)
{
    Graph graph = graph_of(arena, node);
    return graph_nodes(arena, &graph);
}

static bool list_shortenings(Arena *arena, const Store *store, Node *root, PathMoves *moves,
                             Err *err)
{
    Nodes nodes = nodes_below(arena, root);
    bool ok = add_store(arena, moves, store, store, nodes, err);
    vec_each (upstream, &store->upstreams)
        ok = ok && add_store(arena, moves, *upstream, store, nodes, err);
    vec_each (node, &nodes) {
        const char *path = (*node)->external ? path_absolute(arena, (*node)->external) : NULL;
        const char *real = NULL;
        if (!path)
            continue;
        /* Text cannot tell an external in /usr from all else that is there. */
        if (path_is_system(path)) {
            vec_push(arena, moves, (PathMove){(*node)->hash, "", path, true});
            continue;
        }
        ok = ok && find_real(arena, path, &real, err);
        add_spellings(arena, moves, (*node)->hash, path, real, true);
    }
    return ok;
}

static void write_site(JsonWriter *json, const Site *site)
{
    json_begin_map(json, NULL);
    json_string(json, "file", site->file);
    json_string(json, "kind", SITE_KINDS[site->kind]);
    if (site->room) {
        json_long(json, "offset", (long)site->offset);
        json_long(json, "room", (long)site->room);
    }
    if (site->tail)
        json_long(json, "tail", (long)site->tail);
    if (site->key)
        json_string(json, "key", site->key);
    if (site->is_optional)
        json_bool(json, "optional", true);
    json_end_map(json);
}

bool relocation_write(Arena *arena, const Store *store, Node *node, const char *prefix, Sites sites,
                      Err *err)
{
    PathMoves moves = {0};
    if (!list_shortenings(arena, store, node, &moves, err))
        return false;
    JsonWriter json = {.buf = {.arena = arena}};
    Map written = {0};
    json_begin_map(&json, NULL);
    json_long(&json, "format", STORE_FORMAT);
    json_begin_list(&json, "folders");
    vec_each (move, &moves) {
        const char *pair = str_fmt(arena, "%s %s", move->key, move->to);
        if (map_find(&written, pair))
            continue;
        map_put(arena, &written, pair, NULL);
        json_begin_map(&json, NULL);
        json_string(&json, "key", move->key);
        json_string(&json, "path", move->to);
        json_end_map(&json);
    }
    json_end_list(&json);
    json_begin_list(&json, "sites");
    vec_each (site, &sites)
        write_site(&json, site);
    json_end_list(&json);
    json_end_map(&json);
    return dir_make(path_join(arena, prefix, PREFIX_META), err) &&
           file_replace(path_join(arena, prefix, PREFIX_RELOCATION), json_text(&json), false, err);
}

bool relocation_shorten(Arena *arena, const Store *store, Node *node, const char *prefix,
                        Sites *out, Err *err)
{
    PathMoves moves = {0};
    return list_shortenings(arena, store, node, &moves, err) &&
           relocate_scan(arena, prefix, moves, out, err);
}

static bool read_site(const Doc *doc, Site *out, Err *err)
{
    *out = (Site){.file = doc_get_text(doc, "file"), .key = doc_get_text(doc, "key")};
    size_t kind = 0;
    while (kind < COUNT_OF(SITE_KINDS) && !str_eq(SITE_KINDS[kind], doc_get_text(doc, "kind")))
        kind++;
    if (kind == COUNT_OF(SITE_KINDS) || !out->file || !path_stays_inside(out->file))
        return err_at(err, doc->loc, "this is not a relocation site");
    long offset = 0, room = 0, tail = 0;
    bool ok = doc_long(doc_get(doc, "offset"), "offset", &offset, err) &&
              doc_long(doc_get(doc, "room"), "room", &room, err) &&
              doc_long(doc_get(doc, "tail"), "tail", &tail, err) &&
              doc_bool(doc_get(doc, "optional"), "optional", &out->is_optional, err);
    out->kind = (SiteKind)kind;
    out->offset = (uint64_t)offset;
    out->room = (uint64_t)room;
    out->tail = (uint64_t)tail;
    return ok;
}

/* Where the paths of a prefix are going. */
typedef struct {
    Arena *arena;
    const Store *store;
    Nodes nodes; /* the package itself first */
    const Map *counterparts;
} Destination;

/* NULL for a package that only the replaced library needed. */
static const char *new_key(const Destination *destination, const char *key)
{
    const MapEntry *entry = key ? map_find(destination->counterparts, key) : NULL;
    if (!entry || entry->value)
        return entry ? ((const Node *)entry->value)->hash : key;
    vec_each (edge, &destination->nodes.items[0]->edges)
        if (str_eq(edge->node->hash, key))
            return key;
    return NULL;
}

static bool read_move(const Destination *destination, const Doc *doc, PathMove *out, Err *err)
{
    const Store *store = destination->store;
    *out = (PathMove){.key = doc_get_text(doc, "key"), .from = doc_get_text(doc, "path")};
    const char *key = new_key(destination, out->key);
    if (str_eq(key, ROOT_KEY))
        out->to = store->root;
    /* The system's directories drop out of an RPATH, and do no harm in a list of flags. */
    if (out->key && !key)
        out->to = "/usr";
    vec_each (node, &destination->nodes) {
        const Store *holder;
        if (str_eq(key, (*node)->hash)) {
            if (!store_find_holder(store, *node, &holder, err))
                return false;
            /* The first is the package itself, of which an upstream may have a part. */
            out->to = node == destination->nodes.items
                          ? store_own_prefix(store, *node)
                          : path_absolute(destination->arena, store_prefix(store, *node));
            out->is_foreign = (*node)->external != NULL;
        }
    }
    if (!out->from || !out->to)
        return err_at(err, doc->loc, "this directory is not one of the package's graph");
    /* An external may be replaced with a built package, whose prefix ends in its hash. */
    out->is_foreign |= !str_eq(key, out->key) && !str_ends(out->from, out->key);
    /* Paths of an external in /usr cannot be told apart from other system paths, so they are not
     * relocated. */
    if (path_is_system(out->from))
        out->from = "";
    return true;
}

static void rekey_sites(const Destination *destination, Sites *sites)
{
    size_t kept = 0;
    vec_each (site, sites) {
        const char *key = new_key(destination, site->key);
        if (site->key && !key)
            continue;
        site->key = key;
        sites->items[kept++] = *site;
    }
    sites->len = kept;
}

static bool check_format(const Doc *doc, Err *err)
{
    long format = 0;
    return doc_long(doc_get(doc, "format"), "format", &format, err) &&
           (format == STORE_FORMAT ||
            err_at(err, doc->loc,
                   "this file has format %ld, but this hpcpkg supports only format %d", format,
                   STORE_FORMAT));
}

static bool read_file(Arena *arena, const char *prefix, Doc **doc, Sites *sites, Err *err)
{
    *sites = (Sites){0};
    if (!json_read_file(arena, path_join(arena, prefix, PREFIX_RELOCATION), doc, err) ||
        !check_format(*doc, err))
        return false;
    Docs items = doc_items(arena, doc_get(*doc, "sites"));
    vec_each (item, &items) {
        Site site;
        if (!read_site(*item, &site, err))
            return false;
        vec_push(arena, sites, site);
    }
    return true;
}

/* Nobody typed this file, so damage to it is no usage error. */
static bool damaged(Err *err)
{
    err->kind = ERR_FAILED;
    return false;
}

bool relocation_read_sites(Arena *arena, const char *prefix, Sites *out, Err *err)
{
    Doc *doc;
    return read_file(arena, prefix, &doc, out, err) || err_forgive_absence(err) || damaged(err);
}

/* Every install and `load` asks this, so the sites, which are most of the file, are not parsed. */
bool relocation_read_places(Arena *arena, const char *prefix, Places *out, Err *err)
{
    enum { SMALL_FILE = 16 << 10 };
    static const char key[] = "],\"sites\":[";
    const char *path = path_join(arena, prefix, PREFIX_RELOCATION);
    Str text;
    Doc *doc;
    *out = (Places){0};
    /* Reading a small file is quicker than mapping it. */
    Err ignored = err_new(arena);
    bool is_small = file_read_at_most(arena, path, SMALL_FILE, &text, &ignored);
    if (!is_small && !file_map(path, &text, err))
        return err_forgive_absence(err);
    const char *sites = memmem(text.ptr, text.len, key, strlen(key));
    size_t len = sites ? (size_t)(sites - text.ptr) : text.len;
    const char *head = str_fmt(arena, "%s%s", str_slice(arena, text.ptr, len), sites ? "]}" : "");
    out->has_sites = !sites || !bytes_start(bytes_after(text, len + strlen(key)), "]");
    if (!is_small)
        file_unmap(text);
    if (!json_read_text(arena, str_of(head), path, &doc, err))
        return damaged(err);
    Docs directories = doc_items(arena, doc_get(doc, "folders"));
    /* The first path of each is the one that the store uses; a second has its links resolved. */
    vec_each (directory, &directories) {
        const char *hash = doc_get_text(*directory, "key");
        if (hash && !map_get(&out->by_hash, hash))
            map_put(arena, &out->by_hash, hash, doc_get_text(*directory, "path"));
    }
    return true;
}

bool relocation_move_here(Arena *arena, const Store *store, Node *node, const Map *counterparts,
                          const char *prefix, Sites *out, Err *err)
{
    Doc *doc;
    PathMoves moves = {0};
    if (!read_file(arena, prefix, &doc, out, err))
        return damaged(err);
    Destination destination = {arena, store, nodes_below(arena, node), counterparts};
    Docs directories = doc_items(arena, doc_get(doc, "folders"));
    vec_each (directory, &directories) {
        PathMove move;
        if (!read_move(&destination, *directory, &move, err))
            return damaged(err);
        vec_push(arena, &moves, move);
    }
    if (!relocate_sites(prefix, *out, moves, err))
        return false;
    rekey_sites(&destination, out);
    return true;
}

#include "store/references.h"

#include "base/path.h"
#include "store/internal.h"
#include "store/relocation.h"

#include <errno.h>

/* The built packages of the graph that no chain of link and run edges reaches. */
static Nodes candidates_of(Arena *arena, Node *root)
{
    Arena *scratch = arena_new();
    Nodes runtime = node_closure(scratch, root, DEP_RUNTIME, DEP_RUNTIME),
          all = node_closure(scratch, root, DEP_ANY, DEP_ANY), candidates = {0};
    Map is_runtime = {0};
    vec_each (node, &runtime)
        map_put(scratch, &is_runtime, (*node)->hash, *node);
    vec_each (node, &all)
        if (!(*node)->external && !map_get(&is_runtime, (*node)->hash))
            vec_push(arena, &candidates, *node);
    arena_free(scratch);
    return candidates;
}

static void find_hashes(Arena *arena, Str text, Nodes candidates, Map *found)
{
    vec_each (node, &candidates)
        if (!map_find(found, (*node)->hash) &&
            memmem(text.ptr, text.len, (*node)->hash, HASH_LENGTH))
            map_put(arena, found, (*node)->hash, NULL);
}

/* A site's file is absent if its output was left out. */
static bool search_site(Arena *arena, const char *directory, const Site *site, Nodes candidates,
                        Map *found, Err *err)
{
    const char *path = path_join(arena, directory, site->file);
    if (site->kind == SITE_STRING || site->kind == SITE_GZIP || site->kind == SITE_PINNED) {
        if (!site->is_optional && site->key)
            map_put(arena, found, site->key, NULL);
        return true;
    }
    if (site->kind == SITE_LINK) {
        const char *target = file_link_target(arena, path);
        if (target)
            find_hashes(arena, str_of(target), candidates, found);
        return target || errno == ENOENT || err_system(err, "cannot read the link %s", path);
    }
    Str bytes;
    if (!file_map(path, &bytes, err))
        return err_forgive_absence(err);
    if (site->kind == SITE_TEXT)
        find_hashes(arena, bytes, candidates, found);
    else if (site->offset <= bytes.len && site->room <= bytes.len - site->offset)
        find_hashes(arena, (Str){bytes.ptr + site->offset, site->room}, candidates, found);
    file_unmap(bytes);
    return true;
}

static bool search_sites(Arena *arena, const char *directory, Sites sites, Nodes candidates,
                         Strs *hashes, Err *err)
{
    Map found = {0};
    for (size_t i = 0; candidates.len && i < sites.len; i++)
        if (!search_site(arena, directory, &sites.items[i], candidates, &found, err))
            return false;
    *hashes = map_keys(arena, &found);
    return true;
}

static Nodes with_hashes(Arena *arena, Nodes candidates, Strs hashes)
{
    Nodes nodes = {0};
    vec_each (node, &candidates)
        if (strs_contain(hashes, (*node)->hash))
            vec_push(arena, &nodes, *node);
    return nodes;
}

bool references_write(Arena *arena, Node *node, const char *directory, Sites sites, Nodes *out,
                      Err *err)
{
    const char *path = path_join(arena, directory, PREFIX_REFERENCES);
    Nodes candidates = candidates_of(arena, node);
    Strs hashes;
    Buf text = {.arena = arena};
    if (!search_sites(arena, directory, sites, candidates, &hashes, err) || !file_remove(path, err))
        return false;
    *out = with_hashes(arena, candidates, hashes);
    vec_each (each, out)
        buf_fmt(&text, "%s\n", (*each)->hash);
    return !candidates.len || file_write(path, str_of(buf_text(&text)), err);
}

bool store_references(const Store *store, Node *node, Nodes *out, Err *err)
{
    Arena *arena = store->arena;
    Nodes candidates = node->external ? (Nodes){0} : candidates_of(arena, node);
    *out = (Nodes){0};
    if (!candidates.len)
        return true;
    const char *prefix = store_prefix(store, node);
    Strs hashes;
    Str text;
    Sites sites;
    /* A prefix that has no list is searched. */
    if (file_read(arena, path_join(arena, prefix, PREFIX_REFERENCES), &text, err))
        hashes = str_split(arena, text.ptr, '\n');
    else if (!err_forgive_absence(err) || !relocation_read_sites(arena, prefix, &sites, err) ||
             !search_sites(arena, prefix, sites, candidates, &hashes, err))
        return false;
    *out = with_hashes(arena, candidates, hashes);
    return true;
}

bool store_runtime_closure(const Store *store, Node *root, Nodes *out, Err *err)
{
    Arena *arena = store->arena;
    Nodes queue = graph_of(arena, root).roots;
    Map seen = {0};
    for (size_t at = 0; at < queue.len; at++) {
        Node *node = queue.items[at];
        Nodes needed = {0};
        bool is_installed;
        if (!store_has(store, node, &is_installed, err) ||
            (is_installed && !store_references(store, node, &needed, err)))
            return false;
        vec_each (edge, &node->edges)
            if (edge->types & DEP_RUNTIME)
                vec_push(arena, &needed, edge->node);
        vec_each (each, &needed) {
            if (!map_find(&seen, (*each)->hash))
                vec_push(arena, &queue, *each);
            map_put(arena, &seen, (*each)->hash, NULL);
        }
    }
    *out = (Nodes){.items = queue.items + 1, .len = queue.len - 1};
    return true;
}

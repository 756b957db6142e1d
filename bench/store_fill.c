/* store_fill ROOT COUNT: fills a store with five versions each of many packages, all of which
 * stand on one chain of thirty. Prints how long it then takes to open it and list one name. */
#include "base/process.h"
#include "store/store.h"

#include <stdio.h>

enum { CHAIN = 30, VERSIONS = 5, LISTINGS = 200 };

static bool add(Store *store, const char *name, long version, Node *below, Node **out, Err *err)
{
    Node *node = *out = arena_make(err->arena, Node);
    node->name = name;
    if (below)
        vec_push(err->arena, &node->edges, (Edge){.node = below, .types = DEP_LINK});
    const char *text = str_fmt(err->arena, "1.%ld", version);
    if (!version_parse(err->arena, str_of(text), &node->version, err))
        return false;
    node_seal(err->arena, node);
    return store_begin(store, node, err) && store_commit(store, node, NULL, true, err);
}

static bool fill(const char *root, long count, Err *err)
{
    Store *store = NULL;
    Node *chain = NULL, *leaf;
    size_t indexed;
    bool ok = store_open(err->arena, root, NULL, &store, err);
    for (long i = 0; ok && i < CHAIN; i++)
        ok = add(store, str_fmt(err->arena, "link%ld", i), 0, chain, &chain, err);
    for (long i = 0; ok && i < count - CHAIN; i++)
        ok = add(store, str_fmt(err->arena, "leaf%ld", i / VERSIONS), i % VERSIONS, chain, &leaf,
                 err);
    ok = ok && store_reindex(store, &indexed, err);
    store_close(store);
    return ok;
}

static bool time_listing(const char *root, Err *err)
{
    double best = 1;
    for (int i = 0; i < LISTINGS; i++) {
        Store *store = NULL;
        Installs found;
        double start = clock_seconds();
        bool ok = store_open(err->arena, root, NULL, &store, err) &&
                  store_list(store, str_fmt(err->arena, "leaf%d", i), &found, err) &&
                  (found.len == VERSIONS || err_fail(err, "some installs are not listed"));
        store_close(store);
        if (!ok)
            return false;
        double taken = clock_seconds() - start;
        best = taken < best ? taken : best;
    }
    printf("%f\n", best);
    return true;
}

int main(int argc, char **argv)
{
    Err err = err_new(arena_new());
    long count;
    bool ok = ((argc == 3 && str_to_long(argv[2], &count)) ||
               err_usage(&err, "usage: store_fill ROOT COUNT")) &&
              fill(argv[1], count, &err) && time_listing(argv[1], &err);
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    arena_free(err.arena);
    return !ok;
}

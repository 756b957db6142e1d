/* Lists installs. The index only suggests directories; each prefix's own record is
 * authoritative. */
#include "base/file.h"
#include "base/path.h"
#include "store/index.h"
#include "store/record.h"

#include <errno.h>

/* What was read from a directory. A prefix's graph follows from its name, so it is read once. */
typedef struct {
    Install install;
    bool is_damaged;
} Known;

typedef struct {
    const char *name, *hash; /* what is asked for; both may be NULL */
    bool trusts_index;
    Arena *scratch;
    Map seen; /* hashes */
    Installs *out;
} Listing;

/* Whether an unreadable record just belongs to a prefix that is changing. A build may copy another
 * package's record into its prefix, and NFS reports a removed record as stale. */
static bool is_changing(const Store *store, Arena *scratch, const char *directory,
                        const Err *problem)
{
    return (!problem->system_error || problem->system_error == ESTALE) &&
           file_exists(path_join(scratch, store->pending_dir, directory));
}

/* Leaves `*out` NULL if the directory holds no complete install. */
static bool examine(Store *store, Arena *scratch, const char *directory, const Install **out,
                    Err *err)
{
    Known *known = map_get(&store->installs, directory);
    if (known) {
        bool is_there = false;
        bool ok = known->is_damaged || store_probe_prefix(known->install.prefix, &is_there, err);
        *out = is_there ? &known->install : NULL;
        return ok;
    }
    *out = NULL;
    const char *prefix = path_join(store->arena, store->root, directory);
    Err problem = err_new(scratch);
    known = arena_make(store->arena, Known);
    if (record_read(store->arena, prefix, store->nodes, &known->install, &problem)) {
        *out = &known->install;
    } else if (problem.system_error == ENOENT || problem.system_error == ENOTDIR ||
               is_changing(store, scratch, directory, &problem)) {
        return true;
    } else if (problem.system_error && problem.system_error != EACCES) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s", problem.message);
        err->system_error = problem.system_error;
        return false;
    } else {
        known->is_damaged = true;
        vec_push(store->arena, &store->passed_over, prefix);
        const char *place = loc_text(scratch, problem.loc);
        warning(store->notices, "skipping %s: %s%s%s", directory, place, *place ? ": " : "",
                problem.message);
    }
    known->install.upstream = store->upstream_name;
    map_put(store->arena, &store->installs, path_base(prefix), known);
    return true;
}

static bool list_one_store(Store *store, Listing *listing, Err *err)
{
    Arena *scratch = listing->scratch;
    Strs directories;
    if (!index_directories(store->index, scratch, listing->name, listing->hash, &directories, err))
        return false;
    vec_each (directory, &directories) {
        Install indexed = {.node =
                               listing->trusts_index ? index_node(store->index, *directory) : NULL};
        const Install *found = &indexed;
        if (!indexed.node && !examine(store, scratch, *directory, &found, err))
            return false;
        if (!found || (listing->name && !str_eq(found->node->name, listing->name)) ||
            map_find(&listing->seen, found->node->hash))
            continue;
        map_put(scratch, &listing->seen, found->node->hash, NULL);
        if (store->upstream_name && !indexed.node)
            map_put(store->arena, store->holders, found->node->hash, store);
        Install install = *found;
        if (!listing->trusts_index &&
            !file_probe(path_join(scratch, install.prefix, PREFIX_EXPLICIT), &install.is_explicit,
                        err))
            return false;
        vec_push(store->arena, listing->out, install);
    }
    return true;
}

static int by_name_then_newest(const void *a, const void *b)
{
    const Node *left = ((const Install *)a)->node, *right = ((const Install *)b)->node;
    int order = strcmp(left->name, right->name);
    order = order ? order : version_compare(right->version, left->version);
    return order ? order : strcmp(left->hash, right->hash);
}

static bool list(Store *store, Listing listing, Installs *out, Err *err)
{
    *out = (Installs){0};
    listing.scratch = arena_new();
    listing.out = out;
    bool ok = list_one_store(store, &listing, err);
    vec_each (upstream, &store->upstreams)
        ok = ok && list_one_store(*upstream, &listing, err);
    arena_free(listing.scratch);
    vec_sort(out, by_name_then_newest);
    return ok;
}

bool store_list(Store *store, const char *name, Installs *out, Err *err)
{
    return list(store, (Listing){.name = name}, out, err);
}

bool store_list_nodes(Store *store, const char *name, bool trusts_index, Nodes *out, Err *err)
{
    Installs installs;
    *out = (Nodes){0};
    if (!list(store, (Listing){.name = name, .trusts_index = trusts_index}, &installs, err))
        return false;
    vec_each (install, &installs)
        vec_push(store->arena, out, install->node);
    return true;
}

void store_freeze_listing(Store *store, bool is_frozen)
{
    vec_each (upstream, &store->upstreams)
        index_freeze((*upstream)->index, is_frozen);
    index_freeze(store->index, is_frozen);
}

bool store_list_providers(Store *store, Arena *arena, Strs *out)
{
    vec_each (upstream, &store->upstreams)
        if (!index_providers((*upstream)->index, arena, out))
            return false;
    return index_providers(store->index, arena, out);
}

bool store_list_by_hash(Store *store, const char *prefix, Installs *out, Err *err)
{
    return list(store, (Listing){.hash = prefix}, out, err);
}

bool store_check_listing(const Store *store, Err *err)
{
    if (!store->passed_over.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "cannot determine the dependencies of %s",
               store->passed_over.items[0]);
    return err_hint(err,
                    "run this with an account and an hpcpkg version that can read its record; if "
                    "the record is damaged, delete the directory and install the package again");
}

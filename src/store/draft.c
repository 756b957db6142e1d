#include "store/draft.h"

#include "base/file.h"
#include "base/path.h"
#include "store/internal.h"
#include "store/relocation.h"
#include "store/sharing.h"

#include <stdio.h>
#include <unistd.h>

#define DRAFT_START "draft-"

static const char *root_of(const Store *store, const char *hash)
{
    return str_fmt(store->arena, "%s/" DRAFT_START "%s", store->state_dir, hash);
}

bool draft_remove(const Store *store, const char *hash, Err *err)
{
    return file_remove(root_of(store, hash), err);
}

bool draft_open(Store *store, const Node *node, Store **out, Err *err)
{
    const char *root = root_of(store, node->hash);
    Sharing sharing;
    if (!draft_remove(store, node->hash, err) || !sharing_of_package(store, "all", &sharing, err) ||
        !sharing_make_directory(sharing, root, err) ||
        !store_open(store->arena, root, store->notices, out, err))
        return false;
    (*out)->config = store->config;
    (*out)->drafted = node->hash;
    bool ok = store_add_upstream(*out, "store", store->root, err);
    vec_each (upstream, &store->upstreams)
        ok = ok && (!file_exists((*upstream)->root) ||
                    store_add_upstream(*out, (*upstream)->upstream_name, (*upstream)->root, err));
    return ok;
}

/* A path of the draft that cannot be rewritten, as in a zip file, need not keep the prefix from
 * moving. It reaches the install through the link that draft_close leaves. */
static bool unpin(const Store *draft, Node *node, const char *prefix, Err *err)
{
    Arena *arena = draft->arena;
    Sites all, kept = {0};
    if (!relocation_read_sites(arena, prefix, &all, err))
        return false;
    vec_each (site, &all)
        if (site->kind != SITE_PINNED ||
            (strlen(site->key) == HASH_LENGTH && !str_eq(site->key, node->hash)))
            vec_push(arena, &kept, *site);
    return kept.len == all.len || relocation_write(arena, draft, node, prefix, kept, err);
}

bool draft_publish(Store *store, const Store *draft, Node *node, bool is_explicit, Err *err)
{
    const char *directory = NULL, *built = store_own_prefix(draft, node);
    if (!unpin(draft, node, built, err))
        return false;
    bool ok = store_receive(store, node, &directory, err) && file_remove(directory, err) &&
              (rename(built, directory) == 0 || err_system(err, "cannot move %s", built)) &&
              store_adopt(store, node, directory, is_explicit, err);
    if (!ok)
        store_discard(store, node, directory);
    return ok;
}

static bool replace_with_link(const Store *store, const char *hash, Err *err)
{
    Strs prefixes;
    return draft_remove(store, hash, err) &&
           dir_match(store->arena, store->root, str_fmt(store->arena, "*-%s", hash), &prefixes,
                     err) &&
           (!prefixes.len || symlink("..", root_of(store, hash)) == 0 ||
            err_system(err, "cannot create the link %s", root_of(store, hash)));
}

bool draft_close(Store *store, Store *draft, const Node *node, Err *err)
{
    store_close(draft);
    return replace_with_link(store, node->hash, err);
}

bool draft_sweep(Store *store, Err *err)
{
    Strs drafts = dir_glob(store->arena, store->state_dir, DRAFT_START "*");
    vec_each (draft, &drafts) {
        const char *hash = path_base(*draft) + strlen(DRAFT_START);
        StoreLock *lock;
        if (strlen(hash) != HASH_LENGTH || file_link_target(store->arena, *draft))
            continue;
        if (!store_try_lock(store, &(Node){.hash = hash}, STORE_LOCK_CHANGE, &lock, err))
            return false;
        bool ok = !lock || replace_with_link(store, hash, err);
        store_unlock(lock);
        if (!ok)
            return false;
    }
    return true;
}

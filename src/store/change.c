/* Adding and removing prefixes. A kill between any two steps leaves the store true. */
#include "base/file.h"
#include "base/path.h"
#include "store/index.h"
#include "store/manifest.h"
#include "store/record.h"
#include "store/relocation.h"

#include <unistd.h>

static const char *own_prefix(const Store *store, const Node *node)
{
    return path_join(store->arena, store->root, store_folder(store->arena, node));
}

/* The record goes first, and the marker before that, so that store_sweep can finish the job. */
static bool clear_prefix(Store *store, const char *folder, Err *err)
{
    const char *prefix = path_join(store->arena, store->root, folder);
    if (!store_prepare(store, err) || !index_mark_pending(store->index, folder, err))
        return false;
    const char *record = path_join(store->arena, prefix, PREFIX_RECORD);
    if (record_exists(prefix) && unlink(record) != 0)
        return err_system(err, "cannot remove %s", record);
    return file_remove(prefix, err);
}

bool store_begin(Store *store, const Node *node, Err *err)
{
    const char *folder = store_folder(store->arena, node);
    if (node->external || strchr(folder, '/'))
        return err_fail(err, "%s cannot have a prefix in the store", folder);
    return clear_prefix(store, folder, err) && dir_make(own_prefix(store, node), err);
}

static bool set_explicit(Arena *arena, const char *prefix, bool is_explicit, Err *err)
{
    const char *mark = path_join(arena, prefix, PREFIX_EXPLICIT);
    if (is_explicit == file_exists(mark))
        return true;
    return is_explicit ? file_write(mark, str_of(""), err) : file_remove(mark, err);
}

/* Nothing is synced: the page cache outlives a killed process, and a sync of every file would cost
 * more than many builds do. */
static bool finish(Arena *arena, const char *prefix, Node *node, Manifest manifest,
                   bool is_explicit, Err *err)
{
    return manifest_write(arena, prefix, manifest, err) &&
           set_explicit(arena, prefix, is_explicit, err) && record_write(prefix, node, err);
}

/* A build may have made its prefix read-only, or copied another's description into it. */
static bool clear_description(Arena *arena, const char *prefix, Err *err)
{
    struct stat info;
    if (lstat(prefix, &info) != 0 || !S_ISDIR(info.st_mode))
        return err_fail(err, "the build removed or replaced its prefix %s", prefix);
    if ((info.st_mode & S_IRWXU) != S_IRWXU)
        chmod(prefix, info.st_mode | S_IRWXU);
    return file_remove(path_join(arena, prefix, PREFIX_META), err);
}

static bool copy_log(Arena *arena, const char *log_path, const char *prefix, Err *err)
{
    Str log;
    if (!file_map(log_path, &log, err))
        return false;
    bool ok = file_write(path_join(arena, prefix, PREFIX_LOG), log, err);
    file_unmap(log);
    return ok;
}

bool store_commit(Store *store, Node *node, const char *log_path, bool is_explicit, Err *err)
{
    const char *prefix = own_prefix(store, node);
    Arena *scratch = arena_new();
    Manifest manifest;
    bool ok = clear_description(scratch, prefix, err) &&
              relocation_shorten(scratch, store, node, prefix, err) &&
              (!log_path || copy_log(scratch, log_path, prefix, err)) &&
              manifest_scan(scratch, prefix, (Manifest){0}, &manifest, err) &&
              finish(scratch, prefix, node, manifest, is_explicit, err);
    arena_free(scratch);
    return ok;
}

/* The digests that came with the prefix still hold for the files that relocation left alone. */
static Manifest without_files(Arena *arena, Manifest manifest, Sites sites)
{
    Map changed = {0};
    vec_each (site, &sites)
        map_put(arena, &changed, site->file, NULL);
    Manifest rest = {0};
    vec_each (entry, &manifest)
        if (!map_find(&changed, entry->path))
            vec_push(arena, &rest, *entry);
    return rest;
}

bool store_adopt(Store *store, Node *node, bool is_explicit, Err *err)
{
    const char *prefix = own_prefix(store, node);
    Arena *scratch = arena_new();
    const char *meta = path_join(scratch, prefix, PREFIX_META);
    struct stat info;
    Manifest old, manifest;
    Sites sites;
    bool ok = ((lstat(meta, &info) == 0 && S_ISDIR(info.st_mode)) ||
               err_fail(err, "%s is missing, or is not a folder", meta)) &&
              file_remove(path_join(scratch, prefix, PREFIX_RECORD), err) &&
              file_remove(path_join(scratch, prefix, PREFIX_EXPLICIT), err) &&
              manifest_read(scratch, prefix, &old, err) &&
              relocation_move_here(scratch, store, node, prefix, &sites, err) &&
              manifest_scan(scratch, prefix, without_files(scratch, old, sites), &manifest, err) &&
              finish(scratch, prefix, node, manifest, is_explicit, err);
    arena_free(scratch);
    return ok;
}

bool store_index(Store *store, Node *node, Err *err)
{
    if (node->external || store_holding(store, node) != store)
        return true;
    if (!index_mark_pending(store->index, store_folder(store->arena, node), err))
        return false;
    Err problem = err_new(store->arena);
    if (!index_update(store->index, &problem))
        warning(store->notices, "%s; listings are slower until that is mended", problem.message);
    return true;
}

bool store_abort(Store *store, const Node *node, Err *err)
{
    const char *folder = store_folder(store->arena, node);
    if (!clear_prefix(store, folder, err))
        return false;
    index_forget(store->index, folder);
    return true;
}

bool store_mark_explicit(Store *store, Node *node, bool is_explicit, Err *err)
{
    return node->external || store_holding(store, node) != store ||
           set_explicit(store->arena, own_prefix(store, node), is_explicit, err);
}

bool store_remove(Store *store, const Node *node, Err *err)
{
    const Store *holder = store_holding(store, node);
    if (holder != store)
        return err_fail(err, "%s belongs to the upstream %s, which is read-only",
                        node_label(store->arena, node), holder->upstream_name);
    return store_abort(store, node, err);
}

static bool sweep_folder(Store *store, const char *folder, Strs *removed, Err *err)
{
    const char *prefix = path_join(store->arena, store->root, folder);
    const Node node = {.hash = folder + strlen(folder) - HASH_LENGTH};
    StoreLock *lock;
    if (!store_try_lock(store, &node, STORE_LOCK_CHANGE, &lock, err))
        return false;
    bool ok = true;
    if (lock && !record_exists(prefix)) {
        if (file_exists(prefix))
            vec_push(store->arena, removed, prefix);
        ok = clear_prefix(store, folder, err);
        if (ok)
            index_forget(store->index, folder);
    }
    store_unlock(lock);
    return ok;
}

bool store_sweep(Store *store, Strs *removed, Err *err)
{
    Strs folders;
    *removed = (Strs){0};
    if (!dir_list(store->arena, store->pending_dir, &folders, err))
        return err_forgive_absence(err);
    vec_each (folder, &folders)
        if (strlen(*folder) > HASH_LENGTH && !sweep_folder(store, *folder, removed, err))
            return false;
    return true;
}

bool store_reindex(Store *store, size_t *count, Err *err)
{
    *count = 0;
    return !file_exists(store->root) ||
           (store_prepare(store, err) && index_rebuild(store->index, count, err));
}

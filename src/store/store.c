/* Opening and preparing a store, its paths, and its locks. */
#include "base/file.h"
#include "base/path.h"
#include "store/index.h"
#include "store/record.h"
#include "store/replace.h"
#include "store/sharing.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The length of the alias's name. Together with the state directory, it leaves room to relocate to
 * any root of that length. */
enum { ALIAS_NAME_LENGTH = 200 };
/* gcc cuts strings of up to 256 bytes into constants. A root counts as at least this long, which
 * makes every prefix longer than that. */
enum { LEAST_ROOT_LENGTH = 12 };

#define OTHER_STORE_HINT "set HPCPKG_HOME, or install_tree under config:, to "

static bool check_format(const Store *store, Err *err)
{
    const char *path = path_join(store->arena, store->state_dir, "format");
    Str text;
    long format;
    if (!file_read(store->arena, path, &text, err))
        return err_forgive_absence(err);
    if (!str_to_long(str_trim(store->arena, text.ptr), &format)) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s does not contain a format number", path);
        return err_hint(err, "if no newer hpcpkg has used this store, remove that file");
    }
    if (format <= STORE_FORMAT)
        return true;
    err_record(err, ERR_FAILED, (Loc){0},
               "the store %s has format %ld, but this hpcpkg supports only up to %d", store->root,
               format, STORE_FORMAT);
    return err_hint(err, "use a newer hpcpkg; the store was left untouched");
}

static const char *alias_of(const Store *store, size_t extra)
{
    char name[ALIAS_NAME_LENGTH + LEAST_ROOT_LENGTH + 1] = "";
    memset(name, '_', ALIAS_NAME_LENGTH + extra);
    return path_join(store->arena, store->state_dir, name);
}

bool store_open(Arena *arena, const char *root, const Notices *notices, Store **out, Err *err)
{
    Store *store = arena_make(arena, Store);
    *store = (Store){.arena = arena, .notices = notices, .root = path_absolute(arena, root)};
    store->state_dir = path_join(arena, store->root, ".store");
    store->pending_dir = path_join(arena, store->state_dir, "pending");
    size_t len = strlen(store->root);
    store->alias = alias_of(store, len < LEAST_ROOT_LENGTH ? LEAST_ROOT_LENGTH - len : 0);
    store->locks = lock_file_new(arena, path_join(arena, store->state_dir, "locks"), notices);
    store->nodes = arena_make(arena, Map);
    store->holders = arena_make(arena, Map);
    store->index = index_new(store);
    if (!check_format(store, err))
        return false;
    *out = store;
    return true;
}

void store_close(Store *store)
{
    if (!store)
        return;
    vec_each (upstream, &store->upstreams)
        store_close(*upstream);
    index_close(store->index);
    lock_file_close(store->locks);
}

bool store_add_upstream(Store *store, const char *name, const char *root, Err *err)
{
    Store *upstream;
    if (!store_open(store->arena, root, store->notices, &upstream, err))
        return err_context(err, "upstream %s", name);
    /* Skip an upstream that is this store: a site's config names it for everyone, including its
     * maintainers. */
    const char *real = file_real_path(store->arena, root);
    if (str_eq(upstream->root, store->root) ||
        (real && str_eq(real, file_real_path(store->arena, store->root))))
        return true;
    if (!real)
        warning(store->notices, "skipping the upstream %s: %s does not exist", name, root);
    /* A store of format 1 may have only the usual alias, until its owner next installs. */
    if (!file_exists(upstream->alias))
        upstream->alias = alias_of(upstream, 0);
    upstream->upstream_name = name;
    upstream->nodes = store->nodes;
    upstream->holders = store->holders;
    vec_push(store->arena, &store->upstreams, upstream);
    return true;
}

void store_configure(Store *store, const Config *config)
{
    store->config = config;
}

/* Makefiles, configure scripts and linker flags all take a prefix unquoted. */
static bool check_spelling(const char *path, Err *err)
{
    for (const char *c = path; *c; c++) {
        unsigned char byte = (unsigned char)*c;
        if (isalnum(byte) || byte > 0x7f || strchr("/._-+@~", byte))
            continue;
        const char *what = byte == ' '     ? "a space"
                           : iscntrl(byte) ? "a control character"
                                           : str_fmt(err->arena, "the character %c", byte);
        err_record(
            err, ERR_FAILED, (Loc){0},
            "the store's path %s contains %s, which breaks Makefiles, configure scripts and RPATHs",
            path, what);
        return err_hint(err, OTHER_STORE_HINT "a path of letters, digits and / . _ - + @ ~");
    }
    return true;
}

static bool suggest_writable_store(const Store *store, Err *err)
{
    if (err->hint || !err_is_denial(err))
        return false;
    return err_hint(
        err,
        OTHER_STORE_HINT
        "a directory of your own; to keep using the packages in %s, list it under upstreams:",
        store->root);
}

/* The format file is written last, so a store that has it is complete. */
static bool fill_state(const Store *store, const char *format, bool is_new, Err *err)
{
    if (!dir_make(store->pending_dir, err))
        return false;
    if (symlink("..", store->alias) != 0 && errno != EEXIST)
        return err_system(err, "cannot create a link in %s", store->state_dir);
    return !is_new ||
           (file_sync_parents(store->state_dir, path_dir(store->arena, store->root), err) &&
            file_replace(format, str_of(str_fmt(store->arena, "%d\n", STORE_FORMAT)), true, err));
}

static bool create_state(const Store *store, Err *err)
{
    const char *format = path_join(store->arena, store->state_dir, "format");
    bool has_format;
    if (!file_probe(format, &has_format, err) || !sharing_prepare(store, !has_format, err))
        return false;
    if (has_format && file_exists(store->alias) && file_exists(store->pending_dir))
        return true;
    mode_t mask = dir_umask(store->state_dir);
    bool ok = fill_state(store, format, !has_format, err);
    umask(mask);
    return ok;
}

/* Resolves the longest part of the path that exists. Builds resolve links, so the real path must be
 * checked too. */
static const char *real_start(Arena *arena, const char *path)
{
    const char *real = file_real_path(arena, path);
    return real || str_eq(path, "/") ? real : real_start(arena, path_dir(arena, path));
}

bool store_prepare(Store *store, Err *err)
{
    if (store->is_prepared)
        return true;
    const char *real = real_start(store->arena, store->root);
    if (!check_spelling(store->root, err) || (real && !check_spelling(real, err)))
        return false;
    /* Check the format again: a newer hpcpkg may have used the store since it was opened. */
    store->is_prepared =
        check_format(store, err) && create_state(store, err) &&
        ((access(store->root, W_OK) == 0 && access(store->pending_dir, W_OK) == 0) ||
         err_system(err, "cannot write to the store %s", store->root));
    return store->is_prepared ? replace_recover(store, err) : suggest_writable_store(store, err);
}

const char *store_directory(Arena *arena, const Node *node)
{
    return strs_join(arena, STRS(node->name, node->version.text, node->hash), "-");
}

static const char *below(const Store *store, const char *root, const Node *node)
{
    return path_join(store->arena, root, store_directory(store->arena, node));
}

const char *store_own_prefix(const Store *store, const Node *node)
{
    return below(store, store->root, node);
}

/* A prefix that is closed to this user is of no more use to them than an absent one. */
static bool forgive_closed(Err *err)
{
    if (err->system_error != EACCES)
        return false;
    *err = err_new(err->arena);
    return true;
}

bool store_probe_prefix(const char *prefix, bool *is_complete, Err *err)
{
    return record_probe(prefix, is_complete, err) || forgive_closed(err);
}

/* `*out` is NULL if neither the store nor an upstream has the node. */
static bool search(const Store *store, const Node *node, const Store **out, Err *err)
{
    *out = NULL;
    size_t upstreams = str_eq(node->hash, store->drafted) ? 0 : store->upstreams.len;
    for (size_t i = 0; !*out && i <= upstreams; i++) {
        const Store *each = i ? store->upstreams.items[i - 1] : store;
        bool is_complete;
        if (!store_probe_prefix(store_own_prefix(each, node), &is_complete, err))
            return false;
        *out = is_complete ? each : NULL;
    }
    if (store->upstreams.len)
        map_put(store->arena, store->holders, str_dup(store->arena, node->hash), *out);
    return true;
}

bool store_find_holder(const Store *store, const Node *node, const Store **out, Err *err)
{
    const Store *holder = NULL;
    bool ok = node->external || !store->upstreams.len || search(store, node, &holder, err);
    *out = holder ? holder : store;
    return ok;
}

/* Whoever relies on a prefix has asked for it before, and has then heard of any I/O error. */
static const Store *known_holder(const Store *store, const Node *node)
{
    const Store *holder = node->hash ? map_get(store->holders, node->hash) : store;
    Err ignored = err_new(store->arena);
    if (!holder)
        store_find_holder(store, node, &holder, &ignored);
    return holder;
}

const char *store_prefix(const Store *store, const Node *node)
{
    return node->external ? node->external : below(store, known_holder(store, node)->root, node);
}

const char *store_build_prefix(const Store *store, const Node *node)
{
    return node->external ? node->external : below(store, known_holder(store, node)->alias, node);
}

bool store_has(const Store *store, const Node *node, bool *out, Err *err)
{
    const Store *holder = NULL;
    bool ok = node->external || search(store, node, &holder, err);
    *out = node->external ? file_is_dir(node->external) : holder != NULL;
    return ok;
}

bool store_upstream_of(const Store *store, const Node *node, const char **out, Err *err)
{
    const Store *holder;
    bool ok = store_find_holder(store, node, &holder, err);
    *out = holder->upstream_name;
    return ok;
}

bool store_omitted(const Store *store, const Node *node, Strs *out, Err *err)
{
    Arena *arena = store->arena;
    Str text;
    *out = (Strs){0};
    if (!file_read(arena, path_join(arena, store_prefix(store, node), PREFIX_OMITTED), &text, err))
        return err_forgive_absence(err) || forgive_closed(err);
    *out = str_split(arena, text.ptr, '\n');
    return true;
}

typedef struct {
    unsigned of_mode[2];
} LockCounts;

struct StoreLock {
    Store *store;
    const char *hash;
    unsigned *count; /* NULL once released */
};

/* Gives the lock the level that its strongest holder needs. */
static bool apply_counts(Store *store, const char *hash, bool *got, Err *err)
{
    const LockCounts *counts = map_get(&store->lock_counts, hash);
    LockLevel level = counts->of_mode[STORE_LOCK_CHANGE] ? LOCK_EXCLUSIVE
                      : counts->of_mode[STORE_LOCK_USE]  ? LOCK_SHARED
                                                         : LOCK_FREE;
    return lock_try(store->locks, hash, level, got, err);
}

bool store_try_lock(Store *store, const Node *node, StoreLockMode mode, StoreLock **out, Err *err)
{
    *out = NULL;
    if (mode == STORE_LOCK_CHANGE && !store_prepare(store, err))
        return false;
    LockCounts *counts = map_get(&store->lock_counts, node->hash);
    if (!counts) {
        counts = arena_make(store->arena, LockCounts);
        map_put(store->arena, &store->lock_counts, str_dup(store->arena, node->hash), counts);
    }
    counts->of_mode[mode]++;
    bool got = false, ok = apply_counts(store, node->hash, &got, err);
    if (!ok || !got) {
        counts->of_mode[mode]--;
        return ok || suggest_writable_store(store, err);
    }
    *out = arena_make(store->arena, StoreLock);
    **out = (StoreLock){store, str_dup(store->arena, node->hash), &counts->of_mode[mode]};
    return true;
}

void store_unlock(StoreLock *lock)
{
    if (!lock || !lock->count)
        return;
    --*lock->count;
    lock->count = NULL;
    /* If it cannot be lowered it stays stronger than it has to be, which is safe. */
    Err ignored = err_new(lock->store->arena);
    bool got;
    apply_counts(lock->store, lock->hash, &got, &ignored);
}

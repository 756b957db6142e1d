#include "store/index.h"

#include "base/file.h"
#include "base/path.h"
#include "store/index_file.h"
#include "store/record.h"

#include <errno.h>
#include <unistd.h>

#define INDEX_LOCK "index"

struct Index {
    Store *store;
    const char *path;
    IndexFile *file; /* NULL if it is absent or damaged */
    struct stat opened;
    bool has_tried_repair;
    bool has_seen_store;
    bool is_due;    /* for an update */
    Strs forgotten; /* directories whose rows the next update drops */

    bool is_frozen, has_looked; /* see index_freeze */
    Strs pending;               /* the markers, when it looked */

    /* A directory listing, for a reader that has no index and cannot write one. */
    Strs listing;
    struct stat listed;
};

Index *index_new(Store *store)
{
    Index *index = arena_make(store->arena, Index);
    index->store = store;
    index->path = path_join(store->arena, store->state_dir, "index.db");
    return index;
}

static void close_file(Index *index)
{
    index_file_close(index->file);
    index->file = NULL;
}

/* NULL if the name is not that of a prefix. */
static const char *directory_hash(const char *directory)
{
    size_t len = strlen(directory);
    bool fits = *directory != '.' && len > HASH_LENGTH && directory[len - HASH_LENGTH - 1] == '-';
    return fits ? directory + len - HASH_LENGTH : NULL;
}

/* An absent directory is an empty one. */
static bool list_directories(Arena *arena, const char *dir, Strs *out, Err *err)
{
    Strs names;
    *out = (Strs){0};
    if (!dir_list(arena, dir, &names, err))
        return err_forgive_absence(err);
    vec_each (name, &names)
        if (directory_hash(*name))
            vec_push(arena, out, *name);
    return true;
}

/* Names and versions may both hold dashes, so only the record tells where one ends. */
static bool enter(Index *index, Arena *scratch, Map *known, IndexFile *file, const char *directory,
                  bool *is_entered, Err *err)
{
    const char *prefix = path_join(scratch, index->store->root, directory);
    Err problem = err_new(scratch);
    Install install;
    *is_entered = record_read(scratch, prefix, known, &install, &problem);
    bool is_absent = problem.system_error == ENOENT || problem.system_error == ENOTDIR;
    /* An unreadable prefix may be readable later or by others, so it is indexed without a name. */
    return is_absent || index_file_put(file, directory, directory_hash(directory),
                                       *is_entered ? install.node : NULL, err);
}

static bool write_anew(Index *index, Arena *scratch, IndexFile *file, size_t *count, Err *err)
{
    Strs directories;
    Map known = {0};
    if (!list_directories(scratch, index->store->root, &directories, err))
        return false;
    vec_each (directory, &directories) {
        bool is_entered;
        if (!enter(index, scratch, &known, file, *directory, &is_entered, err))
            return false;
        *count += is_entered;
    }
    return true;
}

static bool write_changes(Index *index, Arena *scratch, IndexFile *file, Strs complete, Err *err)
{
    bool ok = true, is_entered;
    Map known = {0};
    vec_each (directory, &index->forgotten)
        if (file_is_absent(path_join(scratch, index->store->root, *directory)))
            ok = ok && index_file_drop(file, *directory, err);
    vec_each (directory, &complete)
        ok = ok && enter(index, scratch, &known, file, *directory, &is_entered, err);
    return ok && !(index->forgotten.len && index_file_is_bloated(file));
}

/* Needs the index's lock. Markers are removed last, and only for prefixes that were complete before
 * the update. */
static bool write_index(Index *index, Arena *scratch, bool anew, size_t *count, Err *err)
{
    const Store *store = index->store;
    Strs pending, complete = {0};
    if (!list_directories(scratch, store->pending_dir, &pending, err))
        return false;
    vec_each (directory, &pending)
        if (record_exists(path_join(scratch, store->root, *directory)))
            vec_push(scratch, &complete, *directory);
    if (!anew && !complete.len && !index->forgotten.len)
        return true;
    IndexFile *file = anew ? index_file_create() : index_file_load(index->path);
    bool ok = file && (anew ? write_anew(index, scratch, file, count, err)
                            : write_changes(index, scratch, file, complete, err));
    bool is_saved = ok && index_file_save(file, index->path, err);
    index_file_close(file);
    if (!ok && !anew) {
        *err = err_new(err->arena);
        return write_index(index, scratch, true, count, err);
    }
    if (!is_saved)
        return file ? false : err_fail(err, "SQLite cannot create an index for %s", store->root);
    index->forgotten.len = 0;
    vec_each (directory, &complete) {
        unlink(path_join(scratch, store->pending_dir, *directory));
        /* The prefix's removal may have begun meanwhile, in which case it still needs its
         * marker. */
        if (!record_exists(path_join(scratch, store->root, *directory)) &&
            !index_mark_pending(index, *directory, err))
            return false;
    }
    return true;
}

static bool try_write(Index *index, bool anew, size_t *count, bool *got_lock, Err *err)
{
    if (!lock_try(index->store->locks, INDEX_LOCK, LOCK_EXCLUSIVE, got_lock, err))
        return false;
    Arena *scratch = arena_new();
    *count = 0;
    bool ok = !*got_lock || write_index(index, scratch, anew, count, err);
    arena_free(scratch);
    lock_release(index->store->locks, INDEX_LOCK);
    return ok;
}

static bool may_write(const Store *store)
{
    return !store->upstream_name && access(store->state_dir, W_OK) == 0;
}

void index_update_later(Index *index)
{
    index->is_due = true;
}

void index_close(Index *index)
{
    const Store *store = index->store;
    Err problem = err_new(store->arena);
    size_t count;
    bool got_lock;
    if (index->is_due && may_write(store) &&
        !try_write(index, false, &count, &got_lock, &problem) && store->is_prepared)
        warning(store->notices, "%s; listings will be slower until that is fixed", problem.message);
    index->is_due = false;
    close_file(index);
}

bool index_rebuild(Index *index, size_t *count, Err *err)
{
    bool got_lock;
    return lock_wait(index->store->locks, INDEX_LOCK, err) &&
           try_write(index, true, count, &got_lock, err);
}

bool index_mark_pending(Index *index, const char *directory, Err *err)
{
    const char *marker = path_join(index->store->arena, index->store->pending_dir, directory);
    return file_exists(marker) || file_write(marker, str_of(""), err);
}

void index_forget(Index *index, const char *directory)
{
    Store *store = index->store;
    unlink(path_join(store->arena, store->pending_dir, directory));
    vec_push(store->arena, &index->forgotten, directory);
    index->is_due = true;
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_nlink == b->st_nlink &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool open_latest(Index *index)
{
    struct stat info;
    if (index->has_looked && index->file)
        return true;
    if (stat(index->path, &info) != 0)
        return false;
    if (!index->file || !is_unchanged(&info, &index->opened)) {
        close_file(index);
        index->file = index_file_open(index->path);
        index->opened = info;
    }
    return index->file != NULL;
}

static bool query(Index *index, Arena *arena, const char *name, const char *hash, Strs *out)
{
    return open_latest(index) && index_file_find(index->file, arena, name, hash, out);
}

/* A reader with write access rebuilds a missing or damaged index. */
static bool repair(Index *index)
{
    const Store *store = index->store;
    if (index->has_tried_repair || !may_write(store))
        return false;
    index->has_tried_repair = true;
    index->has_looked = false;
    Err ignored = err_new(store->arena);
    size_t count;
    bool got_lock;
    return try_write(index, true, &count, &got_lock, &ignored) && got_lock;
}

static void add_matches(Arena *arena, Strs directories, const char *name, const char *hash,
                        Strs *out)
{
    vec_each (directory, &directories)
        if (name ? str_starts(*directory, name) && (*directory)[strlen(name)] == '-'
                 : str_starts(directory_hash(*directory), hash))
            vec_push(arena, out, *directory);
}

static bool refresh_listing(Index *index, Err *err)
{
    struct stat info = {0};
    if (stat(index->store->root, &info) == 0 && is_unchanged(&info, &index->listed))
        return true;
    if (!list_directories(index->store->arena, index->store->root, &index->listing, err))
        return false;
    index->listed = info;
    return true;
}

/* A full listing reads the store's directory, so it also finds prefixes that are not in the index,
 * such as those restored from a backup. */
static bool find_all(Index *index, Arena *arena, Strs pending, Strs *out, Err *err)
{
    Strs indexed = {0};
    if (!list_directories(arena, index->store->root, out, err))
        return false;
    bool is_sound = query(index, arena, NULL, "", &indexed);
    Map covered = {0};
    vec_extend(arena, &indexed, &pending);
    vec_each (directory, &indexed)
        map_put(arena, &covered, *directory, NULL);
    vec_each (directory, out)
        is_sound = is_sound && (map_find(&covered, *directory) ||
                                !record_exists(path_join(arena, index->store->root, *directory)));
    if (!is_sound)
        repair(index);
    return true;
}

/* Another process may create the store at any time, so its absence is not remembered. */
static bool is_store_absent(Index *index)
{
    if (!index->has_seen_store)
        index->has_seen_store = file_exists(index->store->root) || errno != ENOENT;
    return !index->has_seen_store;
}

void index_freeze(Index *index, bool is_frozen)
{
    index->is_frozen = is_frozen;
    index->has_looked = false;
}

/* The markers are read before the index, since an update removes them only after replacing it. */
static bool list_pending(Index *index, Arena *arena, Strs *out, Err *err)
{
    const Store *store = index->store;
    if (!index->is_frozen)
        return list_directories(arena, store->pending_dir, out, err);
    if (!index->has_looked) {
        if (!list_directories(store->arena, store->pending_dir, &index->pending, err))
            return false;
        index->has_looked = open_latest(index);
    }
    *out = index->pending;
    return true;
}

bool index_directories(Index *index, Arena *arena, const char *name, const char *hash, Strs *out,
                       Err *err)
{
    Strs pending;
    *out = (Strs){0};
    if (is_store_absent(index))
        return true;
    if (!list_pending(index, arena, &pending, err))
        return false;
    /* Markers may be left by a killed process, whose update this one then completes. */
    index->is_due |= pending.len > 0;
    if (!name && !hash)
        return find_all(index, arena, pending, out, err);
    if (!query(index, arena, name, hash, out) &&
        !(repair(index) && query(index, arena, name, hash, out))) {
        if (!refresh_listing(index, err))
            return false;
        add_matches(arena, index->listing, name, hash, out);
    }
    add_matches(arena, pending, name, hash, out);
    strs_sort_unique(out);
    return true;
}

bool index_providers(Index *index, Arena *arena, Strs *out)
{
    Err ignored = err_new(arena);
    Strs pending;
    return is_store_absent(index) ||
           (list_pending(index, arena, &pending, &ignored) && !pending.len && open_latest(index) &&
            index_file_providers(index->file, arena, out));
}

Node *index_node(Index *index, const char *directory)
{
    return index->file ? index_file_node(index->file, index->store->arena, directory) : NULL;
}

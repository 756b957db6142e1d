/* Adds prefixes. The store stays consistent if a kill or a power loss comes between any two
 * steps. */
#include "base/file.h"
#include "base/path.h"
#include "store/index.h"
#include "store/manifest.h"
#include "store/prefix_linkage.h"
#include "store/record.h"
#include "store/references.h"
#include "store/relocation.h"
#include "store/replace.h"
#include "store/sharing.h"
#include "store/splice.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

bool prefix_description_travels(const char *path)
{
    return path_within(path, PREFIX_META) && !path_within(path, LINKAGE_PINS) &&
           !strs_contain(STRS(PREFIX_RECORD, PREFIX_EXPLICIT, PREFIX_OMITTED), path) &&
           !str_starts(path, PREFIX_META "/.");
}

static bool make_directory(const Store *store, const Node *node, const char *path, Err *err)
{
    Sharing sharing;
    return sharing_of_package(store, node->name, &sharing, err) &&
           sharing_make_directory(sharing, path, err);
}

bool store_begin(Store *store, const Node *node, Err *err)
{
    const char *directory = store_directory(store->arena, node);
    if (node->external || strchr(directory, '/'))
        return err_fail(err, "%s cannot have a prefix in the store", directory);
    return store_prepare(store, err) && store_clear(store, directory, err) &&
           index_mark_pending(store->index, directory, err) &&
           make_directory(store, node, store_own_prefix(store, node), err);
}

/* The user's mark is an empty file. */
#define ENVIRONMENT_MARK "environment\n"

static bool read_mark(Arena *arena, const char *prefix, Mark *out, Err *err)
{
    struct stat info;
    const char *path = path_join(arena, prefix, PREFIX_EXPLICIT);
    *out = stat(path, &info) != 0 ? MARK_NONE : info.st_size ? MARK_ENVIRONMENT : MARK_USER;
    return *out || errno == ENOENT || err_system(err, "cannot examine %s", path);
}

static bool write_mark(Arena *arena, const char *prefix, Mark mark, Err *err)
{
    const char *path = path_join(arena, prefix, PREFIX_EXPLICIT);
    if (mark == MARK_ENVIRONMENT)
        return file_replace(path, str_of(ENVIRONMENT_MARK), true, err);
    return mark ? file_write(path, str_of(""), err) : file_remove(path, err);
}

/* Returns the mark of an install that had `old`, once this Store has been asked for it or not. */
static Mark raised_mark(const Store *store, Mark old, bool is_explicit)
{
    Mark own = !is_explicit                   ? MARK_NONE
               : store->marks_for_environment ? MARK_ENVIRONMENT
                                              : MARK_USER;
    return own > old ? own : old;
}

void store_mark_for_environment(Store *store)
{
    store->marks_for_environment = true;
}

bool store_read_mark(const Store *store, const Install *install, Mark *out, Err *err)
{
    return read_mark(store->arena, install->prefix, out, err);
}

/* Writes all of the prefix's metadata except the record. */
static bool describe(Arena *arena, Sharing sharing, const char *directory, Manifest trusted,
                     Mark mark, Err *err)
{
    Manifest manifest;
    return sharing_apply_tree(sharing, directory, err) &&
           manifest_scan(arena, directory, trusted, &manifest, err) &&
           manifest_write(arena, directory, manifest, err) &&
           (!mark || write_mark(arena, directory, mark, err));
}

static bool sync_directory(const Store *store, const char *directory, Err *err)
{
    return file_sync_tree(directory, err) && file_sync(store->pending_dir, err) &&
           file_sync(store->root, err);
}

/* Resets the metadata directory. A build may have made its prefix read-only, or copied another
 * prefix's metadata into it. */
static bool clear_description(Arena *arena, const char *prefix, Err *err)
{
    struct stat info;
    bool is_there = lstat(prefix, &info) == 0;
    if (!is_there && errno != ENOENT)
        return err_system(err, "cannot examine %s", prefix);
    if (!is_there || !S_ISDIR(info.st_mode))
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

static bool write_findings(Arena *arena, const Store *store, Node *node, const char *directory,
                           Sites sites, const LinkageRecord *linkage, Err *err)
{
    return relocation_write(arena, store, node, directory, sites, err) &&
           linkage_record_write(arena, path_join(arena, directory, PREFIX_LINKAGE), linkage, err);
}

/* The linkage check comes first, so that the paths that it adds to an RPATH are found as sites. */
static bool settle_build(Arena *arena, const Store *store, Node *node, const LinkageRules *rules,
                         Err *err)
{
    const char *prefix = store_own_prefix(store, node);
    LinkageResult linkage;
    Sites sites;
    Nodes references;
    return (prefix_linkage_settle(arena, store, node, prefix, rules, &linkage, err) ||
            err_context(err, "%s failed the linkage check", node_label(arena, node))) &&
           relocation_shorten(arena, store, node, prefix, &sites, err) &&
           write_findings(arena, store, node, prefix, sites, &linkage.record, err) &&
           references_write(arena, node, prefix, sites, &references, err);
}

bool store_seal(Store *store, Node *node, const SealOptions *options, Err *err)
{
    const char *prefix = store_own_prefix(store, node);
    Sharing sharing;
    if (!sharing_of_package(store, node->name, &sharing, err))
        return false;
    Arena *scratch = arena_new();
    mode_t mask = sharing_umask(sharing);
    bool ok = clear_description(scratch, prefix, err) &&
              dir_make(path_join(scratch, prefix, PREFIX_META), err) &&
              settle_build(scratch, store, node, &options->linkage, err) &&
              (!options->run_env || file_write(path_join(scratch, prefix, PREFIX_RUN_ENV),
                                               str_of(options->run_env), err)) &&
              (!options->inputs || file_write(path_join(scratch, prefix, PREFIX_INPUTS),
                                              str_of(options->inputs), err)) &&
              (!options->log || copy_log(scratch, options->log, prefix, err)) &&
              describe(scratch, sharing, prefix, (Manifest){0},
                       raised_mark(store, MARK_NONE, options->is_explicit), err);
    umask(mask);
    arena_free(scratch);
    return ok;
}

bool store_sync(Store *store, const Node *node, Err *err)
{
    return sync_directory(store, store_own_prefix(store, node), err);
}

bool store_record(Store *store, Node *node, Err *err)
{
    const char *prefix = store_own_prefix(store, node);
    Sharing sharing;
    if (!sharing_of_package(store, node->name, &sharing, err))
        return false;
    mode_t mask = sharing_umask(sharing);
    bool ok = record_write(prefix, node, err);
    umask(mask);
    return ok;
}

bool store_receive(Store *store, const Node *node, const char **directory, Err *err)
{
    const char *prefix = store_own_prefix(store, node);
    bool is_installed;
    *directory = prefix;
    if (!store_probe_prefix(prefix, &is_installed, err))
        return false;
    *directory =
        is_installed ? file_temp_name(store->arena, file_sweep_temps_beside(prefix)) : prefix;
    return (is_installed ? make_directory(store, node, *directory, err)
                         : store_begin(store, node, err)) &&
           make_directory(store, node, path_join(store->arena, *directory, PREFIX_META), err);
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

static bool check_description(Arena *arena, const char *directory, Err *err)
{
    const char *meta = path_join(arena, directory, PREFIX_META);
    struct stat info;
    if (lstat(meta, &info) != 0)
        return err_system(err, "cannot examine %s", meta);
    return (S_ISDIR(info.st_mode) || err_fail(err, "%s is not a directory", meta)) &&
           file_remove(path_join(arena, directory, PREFIX_RECORD), err) &&
           file_remove(path_join(arena, directory, PREFIX_EXPLICIT), err);
}

/* An RPATH that was rewritten may have been no site before, or have less room now. */
static void update_rpath_sites(Arena *arena, MendedRpaths rewritten, Sites *sites)
{
    Map unlisted = {0};
    vec_each (rpath, &rewritten)
        map_put(arena, &unlisted, rpath->file, rpath);
    vec_each (site, sites) {
        MapEntry *entry = site->kind == SITE_RPATH ? map_find(&unlisted, site->file) : NULL;
        const MendedRpath *rpath = entry ? entry->value : NULL;
        if (!rpath || rpath->offset != site->offset)
            continue;
        if (rpath->room < site->room - site->tail)
            *site = (Site){site->file, site->offset, rpath->room, .kind = SITE_RPATH};
        entry->value = NULL;
    }
    map_each (entry, &unlisted) {
        const MendedRpath *rpath = entry->value;
        if (rpath)
            vec_push(arena, sites,
                     (Site){rpath->file, rpath->offset, rpath->room, .kind = SITE_RPATH});
    }
}

static bool check_references(const Store *store, Nodes references, Err *err)
{
    vec_each (node, &references) {
        bool is_installed;
        if (!store_has(store, *node, &is_installed, err))
            return false;
        if (is_installed)
            continue;
        err_record(err, ERR_FAILED, (Loc){0}, "its files name %s, which is not installed",
                   node_label(store->arena, *node));
        return err_hint(err, "install that first, or push the package again with --force");
    }
    return true;
}

static bool settle_received(Arena *arena, const Store *store, Node *node, const Splice *splice,
                            const char *directory, Sites *sites, Err *err)
{
    LinkageResult linkage;
    MendedRpaths renamed = {0};
    Nodes references;
    if (!relocation_move_here(arena, store, node, splice ? &splice->counterparts : &(Map){0},
                              directory, sites, err) ||
        (splice && !splice_convert(arena, store, splice, directory, &renamed, err)))
        return false;
    update_rpath_sites(arena, renamed, sites);
    if (!references_write(arena, node, directory, *sites, &references, err) ||
        !check_references(store, references, err) ||
        !prefix_linkage_settle(arena, store, node, directory, NULL, &linkage, err))
        return false;
    update_rpath_sites(arena, linkage.mended, sites);
    return write_findings(arena, store, node, directory, *sites, &linkage.record, err);
}

bool store_adopt(Store *store, Node *node, const char *directory, bool is_explicit, Err *err)
{
    return store_adopt_as(store, node, NULL, directory, is_explicit, err);
}

bool store_adopt_as(Store *store, Node *node, const Splice *splice, const char *directory,
                    bool is_explicit, Err *err)
{
    const char *prefix = store_own_prefix(store, node);
    bool replaces = !str_eq(directory, prefix);
    Mark mark = MARK_NONE;
    Sharing sharing;
    if (!sharing_of_package(store, node->name, &sharing, err) ||
        (replaces && !read_mark(store->arena, prefix, &mark, err)))
        return false;
    Arena *scratch = arena_new();
    mode_t mask = sharing_umask(sharing);
    Manifest old;
    Sites sites;
    bool ok = check_description(scratch, directory, err) &&
              manifest_read(scratch, directory, &old, err) &&
              settle_received(scratch, store, node, splice, directory, &sites, err) &&
              describe(scratch, sharing, directory, without_files(scratch, old, sites),
                       raised_mark(store, mark, is_explicit), err) &&
              sync_directory(store, directory, err) && record_write(directory, node, err) &&
              (!replaces || (replace_prefix(store, directory, prefix, err) &&
                             file_sync(store->root, err) && file_remove(directory, err)));
    umask(mask);
    arena_free(scratch);
    return ok;
}

void store_discard(const Store *store, const Node *node, const char *directory)
{
    Err ignored = err_new(store->arena);
    if (!str_eq(directory, store_own_prefix(store, node)))
        file_remove(directory, &ignored);
}

const Map *store_touched(const Store *store)
{
    return &store->touched;
}

Nodes store_new_builds(const Store *store)
{
    return store->new_builds;
}

void store_note_build(Store *store, Node *node)
{
    vec_push(store->arena, &store->new_builds, node);
}

bool store_index(Store *store, Node *node, Err *err)
{
    const Store *holder;
    map_put(store->arena, &store->touched, node->hash, node);
    if (!store_find_holder(store, node, &holder, err))
        return false;
    if (node->external || holder != store)
        return true;
    index_update_later(store->index);
    return index_mark_pending(store->index, store_directory(store->arena, node), err);
}

static bool change_mark(Store *store, const Node *node, bool is_explicit, Err *err)
{
    Arena *arena = store->arena;
    const char *prefix = store_own_prefix(store, node),
               *meta = path_join(arena, prefix, PREFIX_META);
    bool is_installed;
    Mark old;
    if (!record_probe(prefix, &is_installed, err) || !read_mark(arena, prefix, &old, err))
        return false;
    if (!is_installed)
        return err_fail(err, "another process has just removed %s", node_label(arena, node));
    Mark mark = is_explicit ? raised_mark(store, old, true) : MARK_NONE;
    if (mark == old)
        return true;
    mode_t mask = dir_umask(meta);
    bool ok = write_mark(arena, prefix, mark, err);
    umask(mask);
    return ok && file_sync(meta, err);
}

/* The lock excludes a gc that has already decided to remove this install. */
bool store_mark_explicit(Store *store, Node *node, bool is_explicit, Err *err)
{
    StoreLock *lock;
    const Store *holder;
    map_put(store->arena, &store->touched, node->hash, node);
    if (!store_find_holder(store, node, &holder, err))
        return false;
    if (node->external || holder != store)
        return true;
    if (!store_try_lock(store, node, STORE_LOCK_USE, &lock, err))
        return false;
    if (!lock) {
        err_record(err, ERR_FAILED, (Loc){0}, "another process is installing or removing %s",
                   node_label(store->arena, node));
        return err_hint(err, "try again when it has finished");
    }
    bool ok = change_mark(store, node, is_explicit, err);
    store_unlock(lock);
    return ok;
}

bool store_reindex(Store *store, size_t *count, Err *err)
{
    *count = 0;
    return file_is_absent(store->root) ||
           (store_prepare(store, err) && index_rebuild(store->index, count, err));
}

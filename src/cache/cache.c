#include "cache/cache.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define INDEX_MAGIC "hpcpkg-index "

static const Object INDEX = {.kind = OBJECT_INDEX};

bool cache_blame(const Cache *cache, const char *verb, Err *err)
{
    return err_context(err, "cannot %s the cache %s", verb, cache->label);
}

Cache *cache_new(Arena *arena, const Layout *layout, const Config *config, const Notices *notices,
                 const Mirror *mirror)
{
    Cache *cache = arena_make(arena, Cache);
    const char *place = url_redact(arena, mirror->url);
    cache->label = mirror->name ? str_fmt(arena, "%s (%s)", mirror->name, place) : place;
    cache->copies =
        str_fmt(arena, "%s/manifests/%.16s", layout->cache_dir, sha256_hex(arena, str_of(place)));
    cache->failure = err_new(arena);
    if (!remote_open(arena, config, notices, mirror, &cache->remote, &cache->failure))
        cache_blame(cache, "use", &cache->failure);
    return cache;
}

void cache_close(Cache *cache)
{
    remote_close(&cache->remote);
}

bool cache_create(const Cache *cache, Err *err)
{
    return cache->remote.ops != &DIRECTORY_OPS || dir_make(cache->remote.url.path, err);
}

static bool give_up(Cache *cache, Err *err)
{
    err_record_context(err, "the cache %s %s", cache->label,
                       err->cause == CAUSE_DENIED ? "cannot be listed" : "is unreachable");
    /* A user who may not list the cache may still be able to read its entries. */
    if (err->cause != CAUSE_DENIED)
        cache->failure = *err;
    return false;
}

static bool read_index(Cache *cache, Err *err)
{
    Remote *remote = &cache->remote;
    Str text = {0};
    cache->has_index = true;
    if (remote->ops->keeps_index && !remote->ops->read(remote, &INDEX, &text, err))
        return give_up(cache, err);
    if (!text.ptr)
        return true;
    char *end = NULL;
    long format =
        str_starts(text.ptr, INDEX_MAGIC) ? strtol(text.ptr + strlen(INDEX_MAGIC), &end, 10) : 0;
    if (format > CACHE_FORMAT) {
        err_record(err, ERR_FAILED, (Loc){0},
                   "the cache %s has format %ld, but this hpcpkg supports only format %d",
                   cache->label, format, CACHE_FORMAT);
        err_record_hint(err, "use a newer hpcpkg");
        cache->failure = *err;
        return false;
    }
    if (format == CACHE_FORMAT && *end == '\n')
        cache->index = str_of(end);
    else if (!remote->ops->list)
        warning(remote->notices,
                "the index of the cache %s is corrupt, so its entries are found "
                "only by their hashes",
                cache->label);
    return true;
}

bool cache_check(Cache *cache, Err *err)
{
    if (!cache->failure.kind)
        return cache->has_index || read_index(cache, err);
    *err = cache->failure;
    return false;
}

bool cache_check_writable(Cache *cache, Err *err)
{
    /* Only a listing tells an empty cache from one that these credentials have no right to. */
    Objects entries;
    if (cache->failure.kind || cache->remote.ops->write)
        return cache_check(cache, err) &&
               (!cache->remote.denial.kind || cache_list_exactly(cache, &entries, err));
    err_record(err, ERR_FAILED, (Loc){0}, "the cache %s is read-only", cache->label);
    return err_hint(err, "give the directory that the server serves, or an s3:// or oci:// URL");
}

static int compare_entries(const void *a, const void *b)
{
    const Object *left = a, *right = b;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->id, right->id);
}

static Str index_lines(Arena *arena, Objects entries)
{
    Buf text = {.arena = arena};
    vec_sort(&entries, compare_entries);
    buf_add_char(&text, '\n');
    vec_each (entry, &entries)
        buf_fmt(&text, "%s %s\n", entry->name, entry->id);
    return (Str){buf_text(&text), text.len};
}

/* Only the lines that are asked for get parsed, so a large index costs little. */
static Objects search_index(Arena *arena, Str index, const char *name)
{
    Objects found = {0};
    const char *start = name ? str_fmt(arena, "\n%s ", name) : "\n";
    for (const char *at = index.ptr; at && (at = strstr(at, start));) {
        at++;
        Strs words = str_split(arena, str_slice(arena, at, strcspn(at, "\n")), ' ');
        if (words.len == 2 && object_names_entry(words.items[0], words.items[1]))
            vec_push(arena, &found,
                     (Object){OBJECT_ENTRY, .name = words.items[0], .id = words.items[1]});
    }
    return found;
}

bool cache_list_exactly(Cache *cache, Objects *out, Err *err)
{
    Remote *remote = &cache->remote;
    *out = (Objects){0};
    if (!cache_check(cache, err))
        return false;
    if (!remote->ops->list)
        *out = search_index(remote->arena, cache->index, NULL);
    else if (!remote->ops->list(remote, OBJECT_ENTRY, NULL, out, err))
        return give_up(cache, err);
    vec_sort(out, compare_entries);
    return true;
}

bool cache_list(Cache *cache, const char *name, Objects *out, Err *err)
{
    Remote *remote = &cache->remote;
    *out = (Objects){0};
    if (!cache_check(cache, err))
        return false;
    if (remote->ops->lists_quickly)
        return remote->ops->list(remote, OBJECT_ENTRY, name, out, err) || give_up(cache, err);
    if (!cache->index.ptr) {
        bool is_listed = cache_list_exactly(cache, out, err);
        if (is_listed || err->cause == CAUSE_DENIED)
            cache->index = index_lines(remote->arena, *out);
        if (!is_listed)
            return false;
    }
    *out = search_index(remote->arena, cache->index, name);
    return true;
}

bool cache_list_all(Cache *cache, Objects *out, Err *err)
{
    Err problem = err_new(cache->remote.arena);
    if (cache_list_exactly(cache, out, &problem))
        return true;
    if (problem.cause != CAUSE_DENIED || !cache->index.ptr) {
        *err = problem;
        return false;
    }
    *out = search_index(cache->remote.arena, cache->index, NULL);
    return true;
}

/* Each writer lists the entries again after writing, so concurrent pushes all reach the index. */
bool cache_update_index(Cache *cache, Err *err)
{
    enum { MOST_ROUNDS = 20 };
    Remote *remote = &cache->remote;
    const char *written = NULL;
    for (int round = 0; remote->ops->keeps_index && round < MOST_ROUNDS; round++) {
        Objects entries;
        if (!cache_list_exactly(cache, &entries, err))
            return false;
        const char *text = str_fmt(remote->arena, INDEX_MAGIC "%d%s", CACHE_FORMAT,
                                   index_lines(remote->arena, entries).ptr);
        if (str_eq(text, written))
            break;
        if (!remote->ops->write(remote, &INDEX, str_of(text), (Archives){0}, err))
            return cache_blame(cache, "index", err);
        written = text;
    }
    return true;
}

static const char *entry_label(const Lookup *lookup)
{
    return str_fmt(lookup->cache->remote.arena, "%s/%.*s in the cache %s", lookup->object.name,
                   SHORT_HASH_LENGTH, lookup->object.id, lookup->cache->label);
}

static bool suggest_new_push(const Lookup *lookup, Err *err)
{
    return err_hint(err, "its owner can replace it: hpcpkg buildcache push --force MIRROR /%.*s",
                    SHORT_HASH_LENGTH, lookup->object.id);
}

static LookupState judge_signer(Lookup *lookup, Trust *trust)
{
    Remote *remote = &lookup->cache->remote;
    const Key *signer = &lookup->entry.signer;
    Err *err = &lookup->err;
    if (trust->accepts_any || remote->mirror->allows_unsigned)
        return LOOKUP_ACCEPTED;
    if (!signer->name) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s is unsigned", entry_label(lookup));
        err_record_hint(
            err,
            "--no-check-signature accepts it, and so does 'signed: false' in the mirror's config");
        return LOOKUP_REFUSED;
    }
    trust->has_keys =
        trust->has_keys || keys_trusted(remote->arena, trust->layout, &trust->keys, err);
    if (!trust->has_keys)
        return LOOKUP_FAILED;
    if (keys_find(trust->keys, signer))
        return LOOKUP_ACCEPTED;
    err_record(err, ERR_FAILED, (Loc){0}, "%s is signed by the untrusted key %s",
               entry_label(lookup), key_label(remote->arena, signer));
    err_record_hint(err,
                    "get that key from its owner, who prints it with 'hpcpkg key export %s', and "
                    "run 'hpcpkg key trust FILE'",
                    signer->name);
    return LOOKUP_REFUSED;
}

static LookupState damaged(Lookup *lookup, const char *why)
{
    bool is_newer = lookup->entry.is_newer;
    lookup->err = err_new(lookup->err.arena);
    err_record(&lookup->err, ERR_FAILED, (Loc){0}, "the manifest of %s %s: %s", entry_label(lookup),
               is_newer ? "needs a newer hpcpkg" : "is corrupt", why);
    if (!is_newer)
        suggest_new_push(lookup, &lookup->err);
    return is_newer ? LOOKUP_FAILED : LOOKUP_CORRUPT;
}

static LookupState judge(Lookup *lookup, Trust *trust, Str text)
{
    Cache *cache = lookup->cache;
    Arena *arena = cache->remote.arena;
    Entry *entry = &lookup->entry;
    Err problem = err_new(arena);
    lookup->text = text;
    if (text.len > ENTRY_MAX_SIZE)
        return damaged(
            lookup, str_fmt(arena, "it is larger than the limit of %d MiB", ENTRY_MAX_SIZE >> 20));
    if (!entry_open(arena, text, entry, &problem))
        return damaged(lookup, problem.message);
    LookupState state = judge_signer(lookup, trust);
    /* A hash does not cover every field of a node, so nodes from untrusted signers are never
     * shared. */
    if (!entry_read(arena, entry, state == LOOKUP_ACCEPTED ? &cache->known_nodes : NULL, &problem))
        return damaged(lookup, remote_quote(arena, problem.message));
    if (!str_eq(entry->node->hash, lookup->object.id) ||
        !str_eq(entry->node->name, lookup->object.name))
        return damaged(lookup, "it describes another package");
    return state;
}

static Lookup lookup_new(Cache *cache, const char *name, const char *hash)
{
    return (Lookup){.cache = cache,
                    .object = {OBJECT_ENTRY, .name = name, .id = hash},
                    .err = err_new(cache->remote.arena)};
}

static const char *copy_path(const Cache *cache, const char *hash)
{
    return path_join(cache->remote.arena, cache->copies, hash);
}

Lookup cache_lookup(Cache *cache, Trust *trust, const char *name, const char *hash)
{
    Remote *remote = &cache->remote;
    Lookup lookup = lookup_new(cache, name, hash);
    Str text = {0};
    if (!cache_check(cache, &lookup.err) ||
        !(remote->ops->read(remote, &lookup.object, &text, &lookup.err) ||
          give_up(cache, &lookup.err)))
        lookup.state = LOOKUP_FAILED;
    else if (text.ptr)
        lookup.state = judge(&lookup, trust, text);
    Err ignored = err_new(remote->arena);
    if (lookup.state == LOOKUP_ACCEPTED && !remote->ops->lists_quickly &&
        dir_make(cache->copies, &ignored))
        file_replace(copy_path(cache, hash), text, false, &ignored);
    return lookup;
}

Lookup cache_recall(Cache *cache, Trust *trust, const char *name, const char *hash)
{
    Lookup lookup = lookup_new(cache, name, hash);
    Err ignored = err_new(cache->remote.arena);
    Str text;
    if (!cache->failure.kind && !cache->remote.ops->lists_quickly &&
        file_read(cache->remote.arena, copy_path(cache, hash), &text, &ignored))
        lookup.state = judge(&lookup, trust, text);
    return lookup.state == LOOKUP_ACCEPTED ? lookup : cache_lookup(cache, trust, name, hash);
}

static bool open_nameless(Arena *arena, const char *dir, int *fd, Err *err)
{
    if (!dir_make(dir, err))
        return false;
    const char *path =
        file_temp_name(arena, file_sweep_temps_beside(path_join(arena, dir, "archive")));
    *fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*fd < 0)
        return err_system(err, "cannot write in %s", dir);
    unlink(path);
    return true;
}

static bool check_archive(const Lookup *lookup, const Archive *archive, int fd, bool found,
                          Err *err)
{
    Arena *arena = lookup->cache->remote.arena;
    const char *what =
        str_fmt(arena, "the archive '%s' of %s", archive->output, entry_label(lookup));
    const char *sha256;
    off_t size = lseek(fd, 0, SEEK_END);
    if (size < 0 || lseek(fd, 0, SEEK_SET) != 0 || !sha256_fd(arena, fd, &sha256) ||
        lseek(fd, 0, SEEK_SET) != 0)
        return err_system(err, "cannot read the copy of %s", what);
    if (!found)
        err_record(err, ERR_FAILED, (Loc){0}, "%s is missing", what);
    else if ((uint64_t)size < archive->size)
        err_record(err, ERR_FAILED, (Loc){0},
                   "%s is corrupt: it is truncated, at %jd of %" PRIu64 " bytes", what,
                   (intmax_t)size, archive->size);
    else if (!str_eq(sha256, archive->sha256))
        err_record(err, ERR_FAILED, (Loc){0},
                   "%s is corrupt: its SHA-256 is not the one in the manifest", what);
    else
        return true;
    err->cause = CAUSE_BAD_ARCHIVE;
    return suggest_new_push(lookup, err);
}

bool cache_download_into(const Lookup *lookup, const Archive *archive, int fd, Err *err)
{
    Remote *remote = &lookup->cache->remote;
    Object blob = object_of_archive(archive);
    bool found = false;
    return (remote->ops->download(remote, &blob, fd, &found, err) ||
            err_context(err, "cannot download %s", entry_label(lookup))) &&
           check_archive(lookup, archive, fd, found, err);
}

bool cache_download(const Lookup *lookup, const Archive *archive, int *fd, Err *err)
{
    const Remote *remote = &lookup->cache->remote;
    if (!open_nameless(remote->arena, remote->config->build_stage, fd, err))
        return false;
    if (cache_download_into(lookup, archive, *fd, err))
        return true;
    close(*fd);
    return false;
}

bool cache_verify_archives(const Lookup *lookup, Err *err)
{
    vec_each (archive, &lookup->entry.archives) {
        int fd;
        if (!cache_download(lookup, archive, &fd, err))
            return false;
        close(fd);
    }
    return true;
}

bool cache_confirm_push(Cache *cache, Archives archives, Err *err)
{
    bool is_whole;
    if (!cache_has_archives(&(Lookup){.cache = cache, .entry.archives = archives}, &is_whole, err))
        return false;
    if (is_whole)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "one of its archives was removed during the push");
    return err_hint(err,
                    "push it again; 'buildcache prune --grace' should allow for the longest push");
}

bool cache_has_archives(const Lookup *lookup, bool *out, Err *err)
{
    Remote *remote = &lookup->cache->remote;
    *out = true;
    vec_each (archive, &lookup->entry.archives) {
        Object blob = object_of_archive(archive);
        if (*out && !remote->ops->has(remote, &blob, out, err))
            return give_up(lookup->cache, err);
    }
    return true;
}

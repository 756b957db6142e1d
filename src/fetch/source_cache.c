#include "fetch/source_cache.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha2.h"
#include "base/sha256.h"
#include "fetch/contents.h"
#include "fetch/nar.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

const char *source_cache_path(Arena *arena, const Fetcher *fetcher, const char *area,
                              const char *key)
{
    return str_fmt(arena, "%s/%s/%.2s/%s", fetcher->config->source_cache, area, key, key);
}

const char *source_cache_read_note(Arena *arena, const char *path)
{
    Str note;
    Err ignored = err_new(arena);
    return file_read_at_most(arena, path, 64, &note, &ignored) && hash_is_hex(note.ptr, 40, 64)
               ? note.ptr
               : NULL;
}

bool source_cache_write_note(const char *path, const char *hash, Err *err)
{
    return dir_make(path_dir(err->arena, path), err) &&
           file_replace(path, str_of(hash), false, err);
}

static const char *find_file(Arena *arena, const Fetcher *fetcher, const Source *source,
                             const char *sha256)
{
    const char *path = source_cache_path(arena, fetcher, "archive", sha256), *found;
    Err ignored = err_new(arena);
    if (!file_exists(path))
        return NULL;
    if (sha256_file(arena, path, &found, &ignored) && str_eq(found, sha256))
        return path;
    warning(fetcher->notices, "the cached source of %s is damaged; fetching it again",
            source->label);
    file_remove(path, &ignored);
    return NULL;
}

const char *source_other_hash(const Source *source)
{
    return source->sha2 ? strchr(source->sha2, ':') + 1 : source->tree;
}

static const char *note_of(Arena *arena, const Fetcher *fetcher, const Source *source)
{
    return source_cache_path(arena, fetcher, source->sha2 ? "sha2" : "tree",
                             source_other_hash(source));
}

const char *source_cache_find(Arena *arena, const Fetcher *fetcher, const Source *source)
{
    Strs wanted = source->sha256;
    if (source_other_hash(source)) {
        const char *known = source_cache_read_note(arena, note_of(arena, fetcher, source));
        bool usable = known && (!wanted.len || strs_contain(wanted, known));
        return usable ? find_file(arena, fetcher, source, known) : NULL;
    }
    const char *path = NULL;
    for (size_t i = 0; !path && i < wanted.len; i++)
        path = find_file(arena, fetcher, source, wanted.items[i]);
    return path;
}

/* Gives -1 if another process has the file or has just moved it into the cache, and where the file
 * system has no locks. */
static bool open_locked(const char *path, int *fd, Err *err)
{
    struct stat opened, named;
    *fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (*fd < 0)
        return !errno_is_fault(errno) || err_system(err, "cannot write %s", path);
    bool is_examined =
        flock(*fd, LOCK_EX | LOCK_NB) == 0 && fstat(*fd, &opened) == 0 && stat(path, &named) == 0;
    if (is_examined && opened.st_ino == named.st_ino)
        return true;
    bool has_no_locks = !is_examined && (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP);
    bool ok = is_examined || has_no_locks || errno == EWOULDBLOCK || errno == ESTALE ||
              !errno_is_fault(errno) || err_system(err, "cannot lock %s", path);
    close(*fd);
    *fd = -1;
    if (has_no_locks)
        unlink(path);
    return ok;
}

bool partial_open(Arena *arena, const Fetcher *fetcher, const Source *source, Partial *out,
                  Err *err)
{
    /* The host is in the name because some network file systems lock only within one machine. */
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *key = source->sha256.len ? source->sha256.items[0] : source_other_hash(source);
    const char *path = str_fmt(arena, "%s/partial/%s.%s", fetcher->config->source_cache, key, host);
    int fd;
    if (!dir_make(path_dir(arena, path), err) || !open_locked(path, &fd, err))
        return false;
    bool resumable = fd >= 0;
    if (!resumable) {
        path = file_temp_name(arena, file_sweep_temps_beside(path));
        fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (fd < 0)
        return err_system(err, "cannot write %s", path);
    *out = (Partial){path, fd, resumable};
    return true;
}

static bool partial_empty(const Partial *partial)
{
    return ftruncate(partial->fd, 0) == 0 && lseek(partial->fd, 0, SEEK_SET) == 0;
}

bool partial_fill(Partial *partial, const char *from, Err *err)
{
    struct stat info;
    Str content;
    if (stat(from, &info) == 0 && !S_ISREG(info.st_mode))
        return err_fail(err, "%s is not a file", from);
    if (!file_map(from, &content, err))
        return false;
    bool ok = (partial_empty(partial) && fd_write_all(partial->fd, content.ptr, content.len)) ||
              err_system(err, "cannot write %s", partial->path);
    file_unmap(content);
    return ok;
}

bool source_wrong_tree(const Source *source, const char *found, Err *err)
{
    return err_fail(err, "wrong tree checksum: expected %s, got %s", source->tree, found);
}

static bool check_tree(Arena *arena, const Source *source, const char *path, Err *err)
{
    const char *found;
    bool ok;
    if (source->kind == SOURCE_ARCHIVE) {
        const char *directory = file_temp_name(arena, file_sweep_temps_beside(path));
        Err ignored = err_new(arena);
        ok = contents_extract(arena, source, path, directory, err) &&
             nar_hash(arena, directory, NULL, &found, err);
        file_remove(directory, &ignored);
    } else {
        ok = nar_hash(arena, path, NULL, &found, err);
    }
    return ok && (str_eq(found, source->tree) || source_wrong_tree(source, found, err));
}

static bool check_sha2(Arena *arena, const Source *source, const char *path, Err *err)
{
    const char *algorithm = str_slice(arena, source->sha2, strcspn(source->sha2, ":")), *found;
    return sha2_file(arena, algorithm, path, &found, err) &&
           (str_eq(found, source_other_hash(source)) ||
            err_fail(err, "wrong %s checksum: expected %s, got %s", algorithm,
                     source_other_hash(source), found));
}

static bool check_content(Arena *arena, const Source *source, const char *path, const char **sha256,
                          Err *err)
{
    if (!sha256_file(arena, path, sha256, err))
        return false;
    if (source->sha256.len && !strs_contain(source->sha256, *sha256)) {
        err_record(err, ERR_FAILED, (Loc){0}, "wrong sha256 checksum: expected %s, got %s",
                   strs_join(arena, source->sha256, " or "), *sha256);
        return err_hint(err, "if upstream has repacked the file and you trust the new one, list "
                             "both checksums in the recipe");
    }
    return (!source->sha2 || check_sha2(arena, source, path, err)) &&
           (!source->tree || check_tree(arena, source, path, err));
}

bool partial_admit(Arena *arena, const Fetcher *fetcher, const Source *source, Partial *partial,
                   const char **path, Err *err)
{
    const char *sha256;
    if (!check_content(arena, source, partial->path, &sha256, err)) {
        partial_empty(partial);
        return false;
    }
    const char *cached = source_cache_path(arena, fetcher, "archive", sha256);
    if (!dir_make(path_dir(arena, cached), err))
        return false;
    if (source_other_hash(source) &&
        !source_cache_write_note(note_of(arena, fetcher, source), sha256, err))
        return false;
    if (rename(partial->path, cached) != 0)
        return err_system(err, "cannot write %s", cached);
    if (close(partial->fd) == 0) {
        *partial = (Partial){0};
        *path = cached;
        return true;
    }
    /* NFS reports a lost write this late. The caller may go on to another place. */
    err_record_errno(err, "cannot write %s", cached);
    unlink(cached);
    Err ignored = err_new(arena);
    *partial = (Partial){file_temp_name(arena, file_sweep_temps_beside(partial->path)), .fd = -1};
    partial_open(arena, fetcher, source, partial, &ignored);
    return false;
}

void partial_close(Partial *partial)
{
    if (!partial->fd)
        return;
    if (!partial->resumable || lseek(partial->fd, 0, SEEK_END) <= 0)
        unlink(partial->path);
    close(partial->fd);
    *partial = (Partial){0};
}

#include "cache/pack.h"

#include "base/map.h"
#include "base/sha256.h"
#include "compress/zstd.h"
#include "fetch/libarchive.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_SIZE = 256 << 10 };

typedef struct {
    Arena *arena;
    Err *err;
    const char *path;
    int fd;
    struct archive *writer;
    ZstdWriter *compressor; /* NULL if libarchive compresses */
    Sha256 sha;
    uint64_t size;
    Map first_names; /* of hard-linked files, by inode */
    char *chunk;
    bool has_failed;
} Packer;

static bool on_compressed(void *context, Str bytes, Err *err)
{
    Packer *packer = context;
    sha256_add(&packer->sha, bytes.ptr, bytes.len);
    packer->size += bytes.len;
    return fd_write_all(packer->fd, bytes.ptr, bytes.len) ||
           err_system(err, "cannot write %s", packer->path);
}

static la_ssize_t on_tar(struct archive *writer, void *context, const void *data, size_t size)
{
    (void)writer;
    Packer *packer = context;
    Str bytes = {data, size};
    if (!packer->has_failed)
        packer->has_failed = packer->compressor
                                 ? !zstd_writer_add(packer->compressor, bytes, packer->err)
                                 : !on_compressed(packer, bytes, packer->err);
    return packer->has_failed ? -1 : (la_ssize_t)size;
}

static bool writer_failed(const Packer *packer)
{
    if (packer->has_failed)
        return false;
    const char *why = libarchive.error_string(packer->writer);
    return err_fail(packer->err, "cannot write %s: %s", packer->path, why ? why : "tar failed");
}

static bool add_content(Packer *packer, const PackMember *member)
{
    const char *path = member->file.path;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return err_system(packer->err, "cannot read %s", path);
    Sha256 sha;
    sha256_start(&sha);
    bool ok = true;
    ssize_t got = 0;
    off_t size = 0;
    while (ok && (got = TEMP_FAILURE_RETRY(read(fd, packer->chunk, READ_SIZE))) > 0) {
        size += got;
        sha256_add(&sha, packer->chunk, (size_t)got);
        ok = libarchive.write_data(packer->writer, packer->chunk, (size_t)got) >= 0 ||
             writer_failed(packer);
    }
    ok = ok && (got == 0 || err_system(packer->err, "cannot read %s", path));
    close(fd);
    if (ok && (size != member->file.info.st_size ||
               (member->sha256 && !str_eq(member->sha256, sha256_finish_hex(packer->arena, &sha)))))
        return err_fail(packer->err, "%s has changed", path);
    return ok;
}

/* The name under which the archive already has this file, or NULL. */
static const char *earlier_name(Packer *packer, const DirEntry *file)
{
    if (!S_ISREG(file->info.st_mode) || file->info.st_nlink < 2)
        return NULL;
    const char *inode = str_fmt(packer->arena, "%jx", (uintmax_t)file->info.st_ino);
    const char *name = map_get(&packer->first_names, inode);
    if (!name)
        map_put(packer->arena, &packer->first_names, inode, file->relative);
    return name;
}

static bool add_member(Packer *packer, const PackMember *member)
{
    const DirEntry *file = &member->file;
    mode_t mode = file->info.st_mode;
    const char *target = member->target;
    if (S_ISLNK(mode) && !target)
        target = file_link_target(packer->arena, file->path);
    if (S_ISLNK(mode) && !target)
        return err_system(packer->err, "cannot read the link %s", file->path);
    if (!S_ISREG(mode) && !S_ISDIR(mode) && !target)
        return err_fail(packer->err, "%s is a device or another special file", file->path);
    const char *original = earlier_name(packer, file);
    bool has_content = S_ISREG(mode) && !original;
    struct archive_entry *entry = libarchive.entry_new();
    if (!entry)
        return err_fail(packer->err, "cannot start libarchive");
    libarchive.entry_set_pathname(entry, file->relative);
    libarchive.entry_set_mode(entry, mode & (S_IFMT | (file->path ? 0777 : 01777)));
    libarchive.entry_set_mtime(entry, member->time, 0);
    libarchive.entry_set_size(entry, has_content ? file->info.st_size : 0);
    if (target)
        libarchive.entry_set_symlink(entry, target);
    if (original)
        libarchive.entry_set_hardlink(entry, original);
    bool ok = libarchive.write_header(packer->writer, entry) == ARCHIVE_OK || writer_failed(packer);
    libarchive.entry_free(entry);
    return ok && (!has_content || add_content(packer, member));
}

/* GNU's format takes names of any length as plain bytes, whatever the locale. */
static bool write_members(Packer *packer, PackMembers members)
{
    struct archive *writer = packer->writer = libarchive.write_new();
    if (!writer)
        return err_fail(packer->err, "cannot start libarchive");
    libarchive.write_set_format_gnutar(writer);
    libarchive.write_set_bytes_per_block(writer, 0);
    bool has_filter = packer->compressor ||
                      (libarchive.write_add_filter_gzip(writer) == ARCHIVE_OK &&
                       libarchive.write_set_options(writer, "gzip:!timestamp") == ARCHIVE_OK);
    bool ok =
        (has_filter && libarchive.write_open(writer, packer, NULL, on_tar, NULL) == ARCHIVE_OK) ||
        writer_failed(packer);
    vec_each (member, &members)
        ok = ok && add_member(packer, member);
    ok = ok && (libarchive.write_close(writer) == ARCHIVE_OK || writer_failed(packer));
    packer->has_failed = !ok;
    libarchive.write_free(writer);
    return ok;
}

bool pack_archive(Arena *arena, PackMembers members, const char *path, PackOptions options,
                  Packed *out, Err *err)
{
    if (!libarchive_load(err))
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return err_system(err, "cannot write %s", path);
    Packer packer = {.arena = arena_new(), .err = err, .path = path, .fd = fd};
    packer.chunk = arena_alloc(packer.arena, READ_SIZE);
    sha256_start(&packer.sha);
    bool ok = options.as_gzip ? write_members(&packer, members)
                              : zstd_writer_start(packer.arena, options.threads, on_compressed,
                                                  &packer, &packer.compressor, err) &&
                                    write_members(&packer, members) &&
                                    zstd_writer_finish(packer.compressor, err);
    if (close(fd) != 0 && ok)
        ok = err_system(err, "cannot write %s", path);
    if (!ok)
        unlink(path);
    *out = (Packed){sha256_finish_hex(arena, &packer.sha), packer.size};
    zstd_writer_close(packer.compressor);
    arena_free(packer.arena);
    return ok;
}

static bool digest_stream(struct archive *reader, int fd, Sha256 *sha)
{
    struct archive_entry *entry;
    char chunk[1 << 16];
    la_ssize_t got;
    libarchive_support_compression(reader);
    libarchive.read_support_format_raw(reader);
    if (libarchive.read_open_fd(reader, fd, READ_SIZE) != ARCHIVE_OK ||
        libarchive.read_next_header(reader, &entry) != ARCHIVE_OK)
        return false;
    while ((got = libarchive.read_data(reader, chunk, sizeof chunk)) > 0)
        sha256_add(sha, chunk, (size_t)got);
    return got == 0;
}

bool pack_tar_digest(Arena *arena, const char *path, const char **out, Err *err)
{
    if (!libarchive_load(err))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return err_system(err, "cannot read %s", path);
    Sha256 sha;
    sha256_start(&sha);
    struct archive *reader = libarchive.read_new();
    bool ok =
        (reader && digest_stream(reader, fd, &sha)) || err_fail(err, "cannot decompress %s", path);
    libarchive.read_free(reader);
    close(fd);
    *out = sha256_finish_hex(arena, &sha);
    return ok;
}

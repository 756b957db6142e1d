/* Files and directories. Every error names its path. */
#pragma once

#include "base/err.h"

#include <sys/stat.h>

/* These three follow links. They also return false on an I/O error, so never use them to decide
 * that something can be deleted. */
bool file_exists(const char *path);
bool file_is_dir(const char *path);
bool file_is_executable(const char *path);
/* True only if the path is known not to exist. An I/O error gives false. */
bool file_is_absent(const char *path);
/* Whether an optional file is worth reading: false if it is absent or its directory is not
 * accessible. */
bool file_may_exist(const char *path);
/* Sets `*exists`, or fails if an I/O error leaves that unknown. */
bool file_probe(const char *path, bool *exists, Err *err);
/* The path with every link resolved, or NULL. */
const char *file_real_path(Arena *arena, const char *path);
/* The target of a symbolic link, or NULL. */
const char *file_link_target(Arena *arena, const char *path);

/* The result is also NUL-terminated. */
bool file_read(Arena *arena, const char *path, Str *out, Err *err);
bool file_read_at_most(Arena *arena, const char *path, size_t limit, Str *out, Err *err);
bool file_write(const char *path, Str content, Err *err);
/* Writes beside `path` and renames, so that readers see the old content or the new. With
 * `durable`, that holds after a power loss too. An existing file keeps its mode. */
bool file_replace(const char *path, Str content, bool durable, Err *err);
/* The same, but only its owner can read the result, at any time. */
bool file_replace_private(const char *path, Str content, bool durable, Err *err);
/* Copies a file, a link or a whole tree to `to`, with modes, times and holes. Directories merge. */
bool file_copy(const char *from, const char *to, Err *err);
/* The same without some paths, which are relative to `from`. */
bool file_copy_except(const char *from, const char *to, Strs left_out, Err *err);
/* Removes a file or a tree, read-only directories included. An absent path is no error. */
bool file_remove(const char *path, Err *err);
bool fd_write_all(int fd, const void *data, size_t size);
/* Writes at `offset` of a new file, and leaves holes for pages of zeros. The caller sets the file's
 * size afterwards, since it may end in a hole. */
bool fd_write_sparse(int fd, uint64_t offset, Str bytes);

/* A stretch of a file's data, from `start` to `end`, with a margin of the bytes on either side. */
typedef struct {
    uint64_t start, end;
    uint64_t offset; /* where `bytes` begin in the file */
    Str bytes;
} FileWindow;
typedef bool FileWindowVisitor(void *context, const FileWindow *window, Err *err);
/* Reads a file of any size in little memory, and skips its holes. */
bool file_each_window(const char *path, size_t margin, FileWindowVisitor *visit, void *context,
                      Err *err);

/* Removes the temporaries in `dir` that belong to a dead process of this machine, or are a day old.
 * Failures are ignored. */
void dir_remove_abandoned(const char *dir);

/* A path whose directory has been cleared of abandoned temporaries. file_temp_name takes nothing
 * else, so whatever a killed process leaves behind is removed by the next attempt. */
typedef struct {
    const char *path;
} SweptPath;

/* Calls dir_remove_abandoned on the directory of `path`, unless the previous call did so. */
SweptPath file_sweep_temps_beside(const char *path);
/* An unused name beside `target`, starting with ".tmp-", for something that will be renamed to or
 * from it. This creates and removes nothing. */
const char *file_temp_name(Arena *arena, SweptPath target);

/* Waits until a file's content, or a directory's list of names, is on disk. */
bool file_sync(const char *path, Err *err);
/* The same for a directory and all that is below it. */
bool file_sync_tree(const char *root, Err *err);
/* The same for each directory above `path`, up to and including `top`. */
bool file_sync_parents(const char *path, const char *top, Err *err);

/* A file mapped read-only. */
bool file_map(const char *path, Str *out, Err *err);
void file_unmap(Str mapped);

/* Creates a directory and its parents. It is not an error if it exists. */
bool dir_make(const char *path, Err *err);
/* `path` if it exists, or else the closest directory above it that does. */
const char *dir_nearest_existing(Arena *arena, const char *path);
/* Like path_is_system, but it also sees through links and other spellings. */
bool dir_is_system(Arena *arena, const char *path);
/* Whether a directory is, or would be, on a file system that is mounted noexec. */
bool dir_is_noexec(Arena *arena, const char *path);
/* Sets the umask so that new files in `dir` get the same access as `dir` itself. Returns the
 * previous umask. */
mode_t dir_umask(const char *dir);
/* Sorted names, without "." and "..". */
bool dir_list(Arena *arena, const char *path, Strs *out, Err *err);
/* Sorted matches of a shell pattern that is relative to `dir`, as full paths. */
Strs dir_glob(Arena *arena, const char *dir, const char *pattern);
/* The same, but it fails where an I/O error may have hidden a match. */
bool dir_match(Arena *arena, const char *dir, const char *pattern, Strs *out, Err *err);

typedef struct {
    const char *path;     /* including the root */
    const char *relative; /* to the root */
    struct stat info;     /* from lstat */
} DirEntry;
typedef VEC(DirEntry) DirEntries;

/* Everything below `root`, sorted by name, with each directory before its contents. Links are not
 * followed. */
bool dir_walk(Arena *arena, const char *root, DirEntries *out, Err *err);

/* Files and folders. Every error names its path. */
#pragma once

#include "base/err.h"

#include <sys/stat.h>

/* These follow links. */
bool file_exists(const char *path);
bool file_is_dir(const char *path);
bool file_is_executable(const char *path);
/* The path with every link resolved, or NULL. */
const char *file_real_path(Arena *arena, const char *path);
/* What a link holds, or NULL. */
const char *file_link_target(Arena *arena, const char *path);

/* The result is also NUL-terminated. */
bool file_read(Arena *arena, const char *path, Str *out, Err *err);
bool file_read_at_most(Arena *arena, const char *path, size_t limit, Str *out, Err *err);
/* An unused name beside `path`, starting with ".tmp-", for something to be renamed to `path`. */
const char *file_temp_name(Arena *arena, const char *path);
bool file_write(const char *path, Str content, Err *err);
/* Writes beside `path` and renames, so that readers see the old content or the new. With
 * `durable`, the content is on disk before the rename. An existing file keeps its mode. */
bool file_replace(const char *path, Str content, bool durable, Err *err);
/* Copies a file, a link or a whole tree to `to`, with modes and times. Folders merge. */
bool file_copy(const char *from, const char *to, Err *err);
/* Removes a file or a tree, read-only folders included. An absent path is no error. */
bool file_remove(const char *path, Err *err);
bool fd_write_all(int fd, const void *data, size_t size);

/* A file mapped read-only. */
bool file_map(const char *path, Str *out, Err *err);
void file_unmap(Str mapped);

/* With its parents. An existing folder is no error. */
bool dir_make(const char *path, Err *err);
/* Sorted names, without "." and "..". */
bool dir_list(Arena *arena, const char *path, Strs *out, Err *err);
/* Sorted matches of a shell pattern that is relative to `dir`, as full paths. */
Strs dir_glob(Arena *arena, const char *dir, const char *pattern);

typedef struct {
    const char *path;     /* root and all */
    const char *relative; /* to the root */
    struct stat info;     /* of a link itself */
} DirEntry;
typedef VEC(DirEntry) DirEntries;

/* All below `root`, sorted by name, a folder before its content. Links are not followed. */
bool dir_walk(Arena *arena, const char *root, DirEntries *out, Err *err);

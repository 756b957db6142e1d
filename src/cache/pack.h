/* Writes a compressed tar archive in one pass. Its bytes depend only on the members that are given:
 * there are no owners in it, and no clock is read. */
#pragma once

#include "base/file.h"

enum { PACK_FIXED_TIME = 946684800 }; /* 2000: some tools refuse a time before 1980 */

typedef struct {
    DirEntry file; /* a directory, a file or a link; with no path if it is not on disk */
    long time;
    const char *sha256; /* what a file's content has to be; or NULL */
    const char *target; /* of a link that is not on disk; or NULL */
} PackMember;
typedef VEC(PackMember) PackMembers;

typedef struct {
    const char *sha256;
    uint64_t size;
} Packed;

typedef struct {
    bool as_gzip; /* in place of zstd, which many container tools cannot read */
    long threads; /* for zstd */
} PackOptions;

/* Creates the file `path`. A failure leaves none. */
bool pack_archive(Arena *arena, PackMembers members, const char *path, PackOptions options,
                  Packed *out, Err *err);
/* The SHA-256 of a compressed archive's tar stream. */
bool pack_tar_digest(Arena *arena, const char *path, const char **out, Err *err);

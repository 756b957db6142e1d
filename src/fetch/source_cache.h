/*
 * The cache of sources. Entries appear by rename and are checked at each use, so any number of
 * processes can share it, and any part of it can be deleted.
 *
 *   archive/ab/SHA256   a file, by its checksum
 *   tree/ab/HASH        a note: the checksum of an archive that unpacks to this tree
 *   sha2/ab/HASH        a note: the checksum of the file that has this SHA-512 or the like
 *   partial/            downloads that can be resumed
 *   git/ab/COMMIT       a checkout, with its tree hash in the note COMMIT.tree
 *   pin/ab/KEY          a note: the commit that a branch was last seen at
 *   mirror/ab/KEY       the checksums of the files in a local mirror
 */
#pragma once

#include "fetch/fetch.h"

/* The path of `key` in one of the areas above. */
const char *source_cache_path(Arena *arena, const Fetcher *fetcher, const char *area,
                              const char *key);
/* A note is a small file that holds one hash. Returns NULL if it is absent or damaged. */
const char *source_cache_read_note(Arena *arena, const char *path);
bool source_cache_write_note(const char *path, const char *hash, Err *err);
/* The error for a source that has a `tree` other than `found`. */
bool source_wrong_tree(const Source *source, const char *found, Err *err);

/* The source's `tree` or the hex of its `sha2`, which a note leads from; or NULL. */
const char *source_other_hash(const Source *source);
/* The verified copy of an archive or a file, or NULL. A damaged one is removed, with a warning. */
const char *source_cache_find(Arena *arena, const Fetcher *fetcher, const Source *source);

/* A download in progress. No other process uses this file. */
typedef struct {
    const char *path;
    int fd;         /* 0 when it is not open */
    bool resumable; /* a later run can find it */
} Partial;

/* Opens the file, which may already hold part of the download from an earlier run. */
bool partial_open(Arena *arena, const Fetcher *fetcher, const Source *source, Partial *out,
                  Err *err);
/* Moves the file into the cache if it has the checksum of `source`, and otherwise empties it. */
bool partial_admit(Arena *arena, const Fetcher *fetcher, const Source *source, Partial *partial,
                   const char **path, Err *err);
/* Replaces its content with a local file's. */
bool partial_fill(Partial *partial, const char *from, Err *err);
/* Keeps the file only if a later run can resume it. */
void partial_close(Partial *partial);

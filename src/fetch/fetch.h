/* Fetches sources into the source cache, verifies them, and copies them into a build stage. */
#pragma once

#include "config/config.h"

typedef enum {
    SOURCE_ARCHIVE, /* unpacked without its single top directory; or one file, decompressed */
    SOURCE_FILE,    /* used as it is */
    SOURCE_GIT,
    SOURCE_DIRECTORY, /* local, and copied */
} SourceKind;

typedef struct {
    SourceKind kind;
    const char *package; /* for messages, and for the layout of mirrors */
    const char *label;   /* "nccl@2.29.7-1" */
    const char *url;     /* for a directory, its path */
    Strs other_urls;     /* of the same file, tried after `url` */
    Strs sha256;         /* of the file; any one will do */
    const char *sha2;    /* or another of its family, as "sha512:HEX" */
    const char *tree;    /* or the Nix-style hash of the unpacked tree, in hex */
    const char *commit;  /* of a git source; see fetch_pin */
    const char *ref;     /* the branch or tag that it came from, or NULL */
    bool is_tag;         /* `ref` is a tag, and a branch of that name will not do */
    bool is_users_ref;   /* `ref` comes from a spec, so it may be a commit, or a mistake */
    bool submodules;
    Strs only_submodules; /* if there are any, those at or below these paths */
    Loc loc;
} Source;

typedef struct {
    const Source *source;
    const char *path; /* the verified copy in the cache; NULL if it failed */
    Err err;
} Fetched;

typedef enum { FETCH_STARTED, FETCH_PROGRESS, FETCH_FINISHED } FetchStage;

/* Events are sent only for sources that were not cached. A failed fetch sends no final event. */
typedef struct {
    FetchStage stage;
    const Source *source;
    const char *from;     /* without credentials */
    uint64_t done, total; /* bytes; total is 0 if unknown */
} FetchEvent;

typedef struct {
    const Config *config; /* mirrors, source_cache, offline, proxy, certificates */
    const Notices *notices;
    void (*on_event)(void *context, const FetchEvent *event); /* or NULL */
    void *context;
} Fetcher;

/* Fetches concurrently, from mirrors first. The caller sets each item's `source`, and each item
 * gets a path or an error. */
void fetch_all(Arena *arena, const Fetcher *fetcher, Fetched *items, size_t count);
/* Resolves a branch or tag to a commit. Offline, it gives the last known one. */
bool fetch_pin(Arena *arena, const Fetcher *fetcher, const Source *source, const char **commit,
               Err *err);
/* Creates the directory `destination`, which must not exist, from a fetched source. Nothing is
 * written outside it. */
bool fetch_stage(Arena *arena, const Fetched *fetched, const char *destination, Err *err);
/* As fetch_stage, where `destination` may exist. A tree replaces it, and a single file joins the
 * files that are in it. */
bool fetch_stage_over(Arena *arena, const Fetched *fetched, const char *destination, Err *err);
/* The Nix-style hash, in hex, of what fetch_stage would copy from a SOURCE_DIRECTORY: all but its
 * top-level build/ and hidden files. */
bool fetch_directory_hash(Arena *arena, const char *directory, const char **hex, Err *err);
/* Loads the libraries that fetch_stage needs, so that forked workers need not each do it. */
bool fetch_prepare_staging(Err *err);
/* Begins that on another thread. The process must not fork until it has called
 * fetch_prepare_staging. */
void fetch_expect_staging(void);

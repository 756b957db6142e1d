/* One mirror's build cache. Its index is only for listing: an entry can be found without it. */
#pragma once

#include "cache/remote.h"

typedef struct {
    Remote remote;
    const char *label;  /* "site (/shared/cache)", with no credentials */
    const char *copies; /* a local directory for the manifests of a remote cache */
    Err failure;        /* why it cannot be used; it is then not asked again */
    bool has_index;
    Str index;       /* its lines "NAME HASH", each after a line break; NULL if there is none */
    Map known_nodes; /* of the entries that were accepted, by hash */
} Cache;

/* The signers that are accepted. */
typedef struct {
    const Layout *layout;
    bool accepts_any;
    bool has_keys; /* the keys are read on first use */
    Keys keys;
} Trust;

typedef enum {
    LOOKUP_ABSENT,
    LOOKUP_ACCEPTED,
    LOOKUP_REFUSED, /* it is whole, but unsigned or not trusted */
    LOOKUP_CORRUPT,
    LOOKUP_FAILED, /* the cache cannot be reached or read */
} LookupState;

typedef struct {
    LookupState state;
    Cache *cache;
    Object object;
    Str text;    /* of its manifest, as it is stored */
    Entry entry; /* if accepted or refused */
    Err err;     /* unless absent or accepted */
} Lookup;

/* Makes no connection. A mirror that cannot serve as a cache fails on first use. */
Cache *cache_new(Arena *arena, const Layout *layout, const Config *config, const Notices *notices,
                 const Mirror *mirror);
void cache_close(Cache *cache);
/* Creates the directory of a cache that is one. */
bool cache_create(const Cache *cache, Err *err);
/* Fails if the cache is out of reach, or of a later format. */
bool cache_check(Cache *cache, Err *err);
/* Also fails if it is read-only. */
bool cache_check_writable(Cache *cache, Err *err);

/* Lists the entries of one package or, with NULL, of all, in the fastest way available. */
bool cache_list(Cache *cache, const char *name, Objects *out, Err *err);
/* Lists all entries without relying on the index, where the remote allows that. */
bool cache_list_exactly(Cache *cache, Objects *out, Err *err);
/* The same, but a user who may not list the cache gets what its index has. */
bool cache_list_all(Cache *cache, Objects *out, Err *err);
Lookup cache_lookup(Cache *cache, Trust *trust, const char *name, const char *hash);
/* Like cache_lookup, but only for the graph, which may come from a local copy of the manifest. */
Lookup cache_recall(Cache *cache, Trust *trust, const char *name, const char *hash);
/* Downloads an archive into an unlinked file, and verifies it. The caller closes `*fd`. */
bool cache_download(const Lookup *lookup, const Archive *archive, int *fd, Err *err);
/* The same into an empty file of the caller's. */
bool cache_download_into(const Lookup *lookup, const Archive *archive, int fd, Err *err);
/* Downloads and verifies each archive of the entry. */
bool cache_verify_archives(const Lookup *lookup, Err *err);
/* Once an entry is written, checks that no prune has taken its archives for unused ones. */
bool cache_confirm_push(Cache *cache, Archives archives, Err *err);
/* Whether every archive of the entry is there, without reading any. */
bool cache_has_archives(const Lookup *lookup, bool *out, Err *err);
/* Rewrites the index to list the existing entries, even while other processes are pushing. */
bool cache_update_index(Cache *cache, Err *err);
/* Puts the cache's name before an error of its remote. Returns false. */
bool cache_blame(const Cache *cache, const char *verb, Err *err);

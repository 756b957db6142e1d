/* Publishes an installed prefix: an archive for each output, and then the manifest. */
#pragma once

#include "cache/cache.h"
#include "cache/pack.h"

typedef struct {
    const char *name;
    Strs patterns; /* a pattern that matches a directory includes its contents */
} Output;
typedef VEC(Output) Outputs;

typedef struct {
    Node *node;
    const char *prefix;
    const char *family; /* of its CPU target */
    Outputs outputs;    /* a file belongs to the first that matches it, or else to MAIN_OUTPUT */
    const Key *key;     /* or NULL */
    long threads;
    Strs references; /* the hashes of store_references */
} Push;

/* What a prefix had when it was installed, less what belongs to this store alone. Fails if it has
 * changed since, except that pack_archive compares the content of its files. */
bool push_list_files(Arena *arena, const Node *node, const char *prefix, const Notices *notices,
                     PackMembers *out, Err *err);
/* Refuses a prefix that has changed since it was installed. The caller must then call
 * cache_update_index. */
bool push_run(Arena *arena, Cache *cache, const Push *push, uint64_t *size, Err *err);
/* Copies an entry from another cache byte for byte, so that its signature still holds. The caller
 * must then call cache_update_index. */
bool push_copy(Cache *cache, const Lookup *from, const char *family, Err *err);

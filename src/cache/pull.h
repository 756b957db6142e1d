/* Installs a cache's entry into the store. */
#pragma once

#include "cache/cache.h"
#include "store/splice.h"

typedef struct {
    Node *node; /* with this machine's externals */
    const Lookup *from;
    const Splice *splice; /* if the entry is that of the node's build spec; or NULL */
    Strs without;         /* outputs */
    bool is_explicit;
    void (*on_phase)(void *context, const char *phase);
    void *context;
    /* May refuse the unpacked files, before they are relocated and recorded. */
    bool (*inspect)(void *inspector, const Node *node, const char *directory, Err *err);
    void *inspector;
} Pull;

/* Needs a CHANGE lock, and is followed by store_index or store_abort. The store is not touched
 * until every archive has been verified. */
bool pull_run(Arena *arena, Store *store, const Pull *pull, Err *err);

/* Installed prefixes. Each describes itself; an SQLite index, which can be rebuilt, finds them. */
#pragma once

#include "base/err.h"
#include "spec/graph.h"

typedef struct Store Store;

typedef struct {
    Node *node; /* with its whole graph; nodes are shared between the results of one Store */
    const char *prefix;
    bool is_explicit; /* the user asked for it */
    long installed_at;
} Install;
typedef VEC(Install) Installs;

/* Creates nothing, and needs no write access. An absent store is an empty one. */
bool store_open(Arena *arena, const char *root, const Notices *notices, Store **out, Err *err);
void store_close(Store *store);
/* Makes the store ready for installs, or says why it cannot take any. */
bool store_prepare(Store *store, Err *err);

/* Where a sealed node is or would be. For an external, its own prefix. */
const char *store_prefix(const Store *store, const Node *node);
/* The same folder as builds see it: through an alias long enough to leave room for relocation. */
const char *store_build_prefix(const Store *store, const Node *node);

/* Whether the prefix is there and complete. This asks the prefix, not the index. */
bool store_has(const Store *store, const Node *node);
/* Complete installs of one package or, with NULL, of all; by name, then newest version first. */
bool store_list(Store *store, const char *name, Installs *out, Err *err);
/* Those whose hash starts with `prefix`. */
bool store_list_by_hash(Store *store, const char *prefix, Installs *out, Err *err);

/* A lock on one prefix, which works across machines and ends with its process. */
typedef struct StoreLock StoreLock;
typedef enum { STORE_LOCK_USE, STORE_LOCK_CHANGE } StoreLockMode;

/* Never waits: `*out` is NULL if another process is in the way. Any number may USE a prefix. */
bool store_try_lock(Store *store, const Node *node, StoreLockMode mode, StoreLock **out, Err *err);
void store_unlock(StoreLock *lock);

/*
 * An install is store_begin, a build, store_commit and store_index, or store_abort, all under a
 * CHANGE lock. The first two and store_abort leave the index alone, so a forked worker may call
 * them.
 */
/* Gives the node an empty prefix, clearing what an interrupted install left. */
bool store_begin(Store *store, const Node *node, Err *err);
/* Shortens the alias in every file, and writes the prefix's record, which is renamed in last.
 * `log_path` (or NULL) is copied into the prefix. */
bool store_commit(Store *store, Node *node, const char *log_path, bool is_explicit, Err *err);
bool store_index(Store *store, Node *node, Err *err);
bool store_abort(Store *store, const Node *node, Err *err);

bool store_mark_explicit(Store *store, Node *node, bool is_explicit, Err *err);
/* Under a CHANGE lock. The record goes first, so a half-removed prefix is not an install. */
bool store_remove(Store *store, const Node *node, Err *err);

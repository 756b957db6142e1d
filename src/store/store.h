/* Installed prefixes. Each describes itself; an SQLite index, which can be rebuilt, finds them. */
#pragma once

#include "base/err.h"
#include "spec/graph.h"

/* Where a prefix describes itself. The record and the mark belong to one store; all else travels
 * with the prefix, and store_adopt needs it. */
#define PREFIX_META ".hpcpkg"
#define PREFIX_RECORD PREFIX_META "/install.json"
#define PREFIX_EXPLICIT PREFIX_META "/explicit"
#define PREFIX_MANIFEST PREFIX_META "/files.json"
#define PREFIX_RELOCATION PREFIX_META "/relocation.json"
#define PREFIX_LOG PREFIX_META "/build.log"

typedef struct Store Store;

typedef struct {
    Node *node; /* with its whole graph; nodes are shared between the results of one Store */
    const char *prefix;
    bool is_explicit; /* the user asked for it */
    long installed_at;
    const char *upstream; /* the name of the read-only store that holds it; NULL for one's own */
} Install;
typedef VEC(Install) Installs;

/* Creates nothing, and needs no write access. An absent store is an empty one. */
bool store_open(Arena *arena, const char *root, const Notices *notices, Store **out, Err *err);
void store_close(Store *store);
/* Adds another store, whose installs are listed and used but never changed. */
bool store_add_upstream(Store *store, const char *name, const char *root, Err *err);
/* Makes the store ready for installs, or says why it cannot take any. */
bool store_prepare(Store *store, Err *err);

/* Where a sealed node is or would be. For an external, its own prefix. */
const char *store_prefix(const Store *store, const Node *node);
/* The same folder as builds see it: through an alias long enough to leave room for relocation.
 * It is too long for a script's first line, so a build should find its tools by store_prefix. */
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

/* Never waits: `*out` is NULL if another process is in the way. Any number may USE a prefix.
 * The locks of one Store do not clash, so a USE lock can be taken before a CHANGE lock ends. */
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
/* In place of store_commit, when the files of a prefix from another store were unpacked into this
 * one: moves every path in them to this store and to the externals of `node`. */
bool store_adopt(Store *store, Node *node, bool is_explicit, Err *err);
/* Only makes later listings faster: a committed prefix is listed with or without it. */
bool store_index(Store *store, Node *node, Err *err);
bool store_abort(Store *store, const Node *node, Err *err);

/* Leaves an upstream's install as it is. */
bool store_mark_explicit(Store *store, Node *node, bool is_explicit, Err *err);
/* Under a CHANGE lock. The record goes first, so a half-removed prefix is not an install. */
bool store_remove(Store *store, const Node *node, Err *err);
/* Removes what killed installs and uninstalls left behind, and lists those folders. This Store
 * must have no install under way. */
bool store_sweep(Store *store, Strs *removed, Err *err);
/* Makes the index anew from the prefixes, and counts them. */
bool store_reindex(Store *store, size_t *count, Err *err);

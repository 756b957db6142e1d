/* Installed prefixes. Each describes itself; an SQLite index, which can be rebuilt, finds them. */
#pragma once

#include "base/err.h"
#include "config/config.h"
#include "linkage/check.h"
#include "spec/graph.h"

/* The directory of a prefix's metadata. The record and the explicit mark belong to one store; the
 * rest travels with the prefix, and store_adopt needs it. */
#define PREFIX_META ".hpcpkg"
#define PREFIX_RECORD PREFIX_META "/install.json"
#define PREFIX_EXPLICIT PREFIX_META "/explicit"
#define PREFIX_MANIFEST PREFIX_META "/files.json"
#define PREFIX_RELOCATION PREFIX_META "/relocation.json"
#define PREFIX_INPUTS PREFIX_META "/inputs.json"
#define PREFIX_LINKAGE PREFIX_META "/linkage.json"
#define PREFIX_REFERENCES PREFIX_META "/references"
#define PREFIX_RUN_ENV PREFIX_META "/run_env.json"
#define PREFIX_DEVICE_CODE PREFIX_META "/device_code.json"
#define PREFIX_LOG PREFIX_META "/build.log"
#define PREFIX_OMITTED PREFIX_META "/omitted" /* the outputs that it lacks, one a line */

/* Whether a path, relative to a prefix, is a part of the description that goes into a cache. */
bool prefix_description_travels(const char *path);

typedef struct Store Store;

typedef struct {
    Node *node; /* with its whole graph; nodes are shared between the results of one Store */
    const char *prefix;
    bool is_explicit; /* it was explicitly installed */
    long installed_at;
    const char *upstream; /* the name of the read-only store that holds it; NULL for one's own */
} Install;
typedef VEC(Install) Installs;

/* Creates nothing, and needs no write access. An absent store is an empty one. */
bool store_open(Arena *arena, const char *root, const Notices *notices, Store **out, Err *err);
void store_close(Store *store);
/* Adds another store, whose installs are listed and used but never changed. */
bool store_add_upstream(Store *store, const char *name, const char *root, Err *err);
/* New prefixes get the `permissions` of this config. */
void store_configure(Store *store, const Config *config);
/* Makes the store ready for installs, or says why it cannot take any. */
bool store_prepare(Store *store, Err *err);

/* Whether this store or an upstream has a complete prefix for a sealed node; for an external,
 * whether its directory exists. This asks the prefix, not the index, and fails on an I/O error. */
bool store_has(const Store *store, const Node *node, bool *out, Err *err);
/* The outputs that its prefix was installed without. */
bool store_omitted(const Store *store, const Node *node, Strs *out, Err *err);
/* The name of the upstream that holds the node, or NULL. */
bool store_upstream_of(const Store *store, const Node *node, const char **out, Err *err);

/* Where store_has or a listing has found the node, or else where it is or would be installed. For
 * an external, its own prefix. */
const char *store_prefix(const Store *store, const Node *node);
/* The same directory as builds see it: through an alias long enough to leave room for relocation.
 * It is too long for a script's first line, so a build should find its tools by store_prefix. */
const char *store_build_prefix(const Store *store, const Node *node);

/* These ask about a node that is installed. */
/* The packages of its graph that its files name, beyond those that it links or runs. */
bool store_references(const Store *store, Node *node, Nodes *out, Err *err);
/* All that it needs to run, by link and run edges and by references. Some may not be installed. */
bool store_runtime_closure(const Store *store, Node *root, Nodes *out, Err *err);
/* Why the paths in its files no longer hold, as in "zlib has moved from A to B"; or NULL.
 * `with_externals` also holds them against the prefixes that the graph gives its externals. */
bool store_find_move(const Store *store, Node *node, bool with_externals, const char **out,
                     Err *err);
/* Fails if its store, or a built package that it needs, has moved. */
bool store_check_in_place(const Store *store, Node *node, Err *err);
bool store_linkage_record(const Store *store, const Node *node, LinkageRecord *out, Err *err);
/* Repeats the linkage check, and changes nothing. */
bool store_verify_linkage(Arena *arena, const Store *store, Node *node, Strs *problems, Err *err);

/* Complete installs of one package or, with NULL, of all; by name, then newest version first. */
bool store_list(Store *store, const char *name, Installs *out, Err *err);
/* Their nodes alone. With `trusts_index` no prefix is read, which is many times faster, but one
 * that was deleted by hand may be among them: ask store_has before relying on one. */
bool store_list_nodes(Store *store, const char *name, bool trusts_index, Nodes *out, Err *err);
/* While it is frozen, a listing by name or hash does not ask whether anything has been installed
 * since the first one. A solve makes hundreds, and on NFS each question is a round trip. */
void store_freeze_listing(Store *store, bool is_frozen);
/* Appends the names of the installs that provide some virtual. False if that cannot be told
 * quickly. */
bool store_list_providers(Store *store, Arena *arena, Strs *out);
/* Those whose hash starts with `prefix`. */
bool store_list_by_hash(Store *store, const char *prefix, Installs *out, Err *err);

/* Fails if a listing skipped a prefix of this store, since that prefix could depend on any
 * other. */
bool store_check_listing(const Store *store, Err *err);

/* A lock on one prefix, which works across machines and ends with its process. */
typedef struct StoreLock StoreLock;
typedef enum { STORE_LOCK_USE, STORE_LOCK_CHANGE } StoreLockMode;

/* Never waits: `*out` is NULL if another process has a conflicting lock. USE locks are shared. The
 * locks of one Store do not conflict, so a USE lock can be taken before a CHANGE lock is
 * released. */
bool store_try_lock(Store *store, const Node *node, StoreLockMode mode, StoreLock **out, Err *err);
void store_unlock(StoreLock *lock);

/*
 * An install is store_begin, a build, store_seal, store_sync, store_record and store_index, or
 * store_abort, all under a CHANGE lock. Only the last two change the index, so a forked worker may
 * call the others.
 */
/* Gives the node an empty prefix, clearing whatever is there. */
bool store_begin(Store *store, const Node *node, Err *err);
typedef struct {
    const char *log; /* a file to copy into the prefix; or NULL */
    bool is_explicit;
    LinkageRules linkage;
    const char *run_env, *inputs; /* the texts of PREFIX_RUN_ENV and PREFIX_INPUTS; or NULL */
} SealOptions;
/* Checks the build's linkage, shortens the alias in every file, and describes the prefix. The files
 * that were built do not change after this. */
bool store_seal(Store *store, Node *node, const SealOptions *options, Err *err);
/* Puts a sealed prefix on disk, so that a power loss cannot leave a record without its files. */
bool store_sync(Store *store, const Node *node, Err *err);
/* Writes the record, which makes a synced prefix an install. */
bool store_record(Store *store, Node *node, Err *err);
/* In place of store_begin, for the files of a prefix from another store: gives a directory to
 * unpack them in, which holds only PREFIX_META. If the node is installed, that is a temporary one.
 */
bool store_receive(Store *store, const Node *node, const char **directory, Err *err);
/* In place of store_seal, store_sync and store_record: moves every path in those files to this
 * store and to the externals of `node`. An install that this replaces stays whole until then, and
 * passes on its explicit mark. */
bool store_adopt(Store *store, Node *node, const char *directory, bool is_explicit, Err *err);
/* After a failure of either: removes the directory if it is a temporary one. */
void store_discard(const Store *store, const Node *node, const char *directory);
/* Those three, for an install of this store that store_find_move has found out of place. */
bool store_relocate(Store *store, Node *node, bool is_explicit, Err *err);
/* Has store_close update the index. A committed prefix is listed with or without that. */
bool store_index(Store *store, Node *node, Err *err);
/* Removes the prefix and its marker, unless it is complete. */
bool store_abort(Store *store, const Node *node, Err *err);

/* Maps the hash of each node that was indexed, marked or removed through this Store to the node. */
const Map *store_touched(const Store *store);
/* Of those, the ones that were noted as built from source, here or by a batch job. */
Nodes store_new_builds(const Store *store);
void store_note_build(Store *store, Node *node);

/* Who has made an install explicit. A later one in this list outranks an earlier one. */
typedef enum { MARK_NONE, MARK_ENVIRONMENT, MARK_USER } Mark;

/* From now on, this Store makes installs explicit for an environment and not for the user. */
void store_mark_for_environment(Store *store);
bool store_read_mark(const Store *store, const Install *install, Mark *out, Err *err);
/* Leaves an upstream's install as it is. */
bool store_mark_explicit(Store *store, Node *node, bool is_explicit, Err *err);
/* Under a CHANGE lock. The record goes first, so a half-removed prefix is not an install. It counts
 * as a leftover until store_abort. */
bool store_remove(Store *store, const Node *node, Err *err);
/* Lists the prefixes whose install or removal was interrupted. This Store must have none in
 * progress. */
bool store_leftovers(Store *store, Strs *directories, Err *err);
/* Removes those, and lists the paths that were still there. */
bool store_sweep(Store *store, Strs *removed, Err *err);
/* Makes the index anew from the prefixes, and counts them. */
bool store_reindex(Store *store, size_t *count, Err *err);

/* What the files of this directory share. */
#pragma once

#include "base/lock.h"
#include "store/store.h"

enum { STORE_FORMAT = 1 };

typedef struct Index Index;

struct Store {
    Arena *arena;
    const Notices *notices;
    const Config *config; /* or NULL */
    bool marks_for_environment;
    const char *root;
    const char *state_dir;   /* the format, the index, the locks and the alias */
    const char *pending_dir; /* a file for each prefix that the index may be wrong about */
    const char *alias;
    const char *upstream_name; /* NULL for the user's own */
    VEC(Store *) upstreams;
    const char *drafted; /* in a draft: the hash that is rebuilt, and so not taken from upstream */
    bool is_prepared;

    Index *index;
    LockFile *locks;
    Map lock_counts;  /* hash to how often it is locked in each mode */
    Map *nodes;       /* by hash: all that were read, from this store and its upstreams */
    Map installs;     /* directory to the Install that was last read from it */
    Strs passed_over; /* prefixes whose record could not be read */
    Map *holders;     /* hash to the Store where it was last found; shared with the upstreams */
    Map touched;      /* see store_touched */
    Nodes new_builds;
};

/* NAME-VERSION-HASH */
const char *store_directory(Arena *arena, const Node *node);
const char *store_own_prefix(const Store *store, const Node *node);
/* As store_has, for a path. */
bool store_probe_prefix(const char *prefix, bool *is_complete, Err *err);
/* Under a CHANGE lock: removes a prefix, complete or not. */
bool store_clear(Store *store, const char *directory, Err *err);
/* The store or upstream where a node is installed; else `store`, where it would be. */
bool store_find_holder(const Store *store, const Node *node, const Store **out, Err *err);

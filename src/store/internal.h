/* What the files of this folder share. */
#pragma once

#include "base/lock.h"
#include "store/store.h"

enum { STORE_FORMAT = 1 };

typedef struct Index Index;

struct Store {
    Arena *arena;
    const Notices *notices;
    const char *root;
    const char *state_dir;   /* the format, the index, the locks and the alias */
    const char *pending_dir; /* an empty file for each prefix that the index may be wrong about */
    const char *alias;
    const char *upstream_name; /* NULL for the user's own */
    VEC(Store *) upstreams;
    bool is_prepared;

    Index *index;
    LockFile *locks;
    Map lock_counts; /* hash to how often it is locked in each mode */
    Map *nodes;      /* by hash: all that were read, from this store and its upstreams */
    Map installs;    /* folder to the Install that was last read from it */
};

/* NAME-VERSION-HASH */
const char *store_folder(Arena *arena, const Node *node);
/* The store or upstream where a node is installed; else `store`, where it would be. */
const Store *store_holding(const Store *store, const Node *node);

/* Finds the installs that specs name. */
#pragma once

#include "workspace/workspace.h"

/* Where to look: the workspace's store and its upstreams, or an environment's part of them. */
typedef struct {
    Workspace *workspace;
    const char *environment; /* its directory; or NULL */
    Map locked;              /* the hashes in that environment's lockfile */
} Query;

/* The installs that match any of `specs`, perhaps none. With no specs, all. */
bool query_any(const Query *query, Specs specs, Installs *out, Err *err);

typedef enum {
    QUERY_ONE,        /* a second match is an error */
    QUERY_ONE_OR_ALL, /* the same, but the error suggests --all */
    QUERY_MANY,
} QueryCount;

typedef struct {
    QueryCount count;
    bool own_only;  /* the installs of upstreams do not count */
    Strs leftovers; /* from store_leftovers: a spec may name one of these and match nothing */
} QueryRules;

/* As query_any, but each spec has to match. */
bool query_each(const Query *query, Specs specs, const QueryRules *rules, Installs *out, Err *err);
/* Records that nothing matches, and what comes near. Returns false. */
bool query_fail_unmatched(const Query *query, Specs specs, Err *err);
/* A line for each install, with its short hash, its variants, and what else tells it apart. */
const char *query_describe(Arena *arena, Installs installs);

/* hpcpkg.lock: what each spec of a manifest was solved to. */
#pragma once

#include "spec/graph.h"

/* In place of a digest, for a lockfile that came without its manifest. */
#define LOCKFILE_ANY_SETTINGS "any"

typedef struct {
    const char *spec; /* as spec_format gives it */
    Node *node;
} LockedRoot;

typedef struct {
    const char *settings; /* digest of the manifest's settings that it was solved under */
    VEC(LockedRoot) roots;
} Lockfile;

/* An absent file is an empty lockfile, with no `settings`. Every hash is checked. */
bool lockfile_read(Arena *arena, const char *path, Lockfile *out, Err *err);
/* All is sorted, so a change to one package changes only its lines and its dependents' hashes. */
bool lockfile_write(Arena *arena, const char *path, const Lockfile *lockfile, Err *err);

/* NULL if the spec is not locked. */
Node *lockfile_find(const Lockfile *lockfile, const char *spec);
/* Whether they give the same hashes for the same specs. */
bool lockfile_equal(const Lockfile *a, const Lockfile *b);
Graph lockfile_graph(Arena *arena, const Lockfile *lockfile);

/* hpcpkg.lock: the concrete graph of each spec of a manifest. */
#pragma once

#include "spec/graph.h"

/* In place of a digest, for a lockfile that came without its manifest. */
#define LOCKFILE_ANY_SETTINGS "any"

typedef struct {
    const char *spec; /* as spec_format gives it */
    Node *node;
} LockedRoot;

typedef struct LockedGroup LockedGroup;

/* With `groups`, the roots are those of all of them, and the settings those of the first. */
typedef struct {
    const char *settings; /* digest of the manifest's settings at concretization */
    VEC(LockedRoot) roots;
    VEC(LockedGroup) groups; /* none if the manifest has none */
} Lockfile;

/* Groups share no nodes in memory, since equal externals may be at a different path in each. */
struct LockedGroup {
    const char *name;
    const char *host; /* the machine that a partition was concretized for; or NULL */
    Lockfile lock;
};

/* An absent file is an empty lockfile, with no `settings`. Every hash is checked. */
bool lockfile_read(Arena *arena, const char *path, Lockfile *out, Err *err);
/* Everything is sorted, so changing one package changes only its own lines and its dependents'
 * hashes. Read the path first, so as never to replace a file that is damaged or of a newer format.
 */
bool lockfile_write(Arena *arena, const char *path, const Lockfile *lockfile, Err *err);

/* A lockfile without groups is all the default group. One that is absent has an empty `lock`. */
LockedGroup lockfile_group(const Lockfile *lockfile, const char *name);
void lockfile_add_group(Arena *arena, Lockfile *lockfile, LockedGroup group);
/* The roots of `after` that are new to their group, or have another hash. */
Lockfile lockfile_changed(Arena *arena, const Lockfile *before, const Lockfile *after);

/* The nodes of `lockfile` that `other` lacks, dependencies first. */
Nodes lockfile_only_in(Arena *arena, const Lockfile *lockfile, const Lockfile *other);

/* Maps each locked spec to its Node. Of a lockfile with groups, ask the group's `lock`. */
Map lockfile_by_spec(Arena *arena, const Lockfile *lockfile);
/* Whether they give the same hashes for the same specs. */
bool lockfile_equal(const Lockfile *a, const Lockfile *b);
Graph lockfile_graph(Arena *arena, const Lockfile *lockfile);

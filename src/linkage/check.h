/*
 * The linkage check: every library that a file of a prefix needs has to load, with its symbol
 * versions, from the package that the graph names, from a compiler, or from glibc or the driver.
 * Any other library that loads is recorded as the system's.
 *
 * Where the right library exists but would not be loaded, the check can mend the file's RPATH. It
 * appends the library's directory. If another entry shadows the library, it puts LINKAGE_PINS
 * first instead, with a link to that one library, so that nothing else changes its source.
 */
#pragma once

#include "base/file.h"
#include "linkage/record.h"
#include "spec/graph.h"

/* Relative to the prefix. It is made anew on each machine. */
#define LINKAGE_PINS ".hpcpkg/lib"

/* What recipes say about libraries. */
typedef struct {
    Strs unresolved;       /* patterns of the sonames that are exempt from the check */
    Strs stub_directories; /* of libraries that stand in for a driver while linking */
    Map libraries;         /* a package's name to Strs of patterns: the sonames that are its */
} LinkageRules;

typedef struct {
    Node *node;
    Map *prefixes;         /* the hash of each node of the graph to its prefix */
    const char *directory; /* where the node's files are, which may not be its prefix yet */
    DirEntries files;      /* those to check */
    const Map *libraries;  /* as in LinkageRules; or NULL */
    LinkageRecord earlier; /* what an earlier check of these files found */
    bool may_mend;
} LinkageSubject;

typedef struct {
    const char *file; /* relative to the prefix */
    uint64_t offset, room;
} MendedRpath;
typedef VEC(MendedRpath) MendedRpaths;

typedef struct {
    LinkageRecord record;
    Strs problems; /* "bin/app needs libz.so.1, which is not found"; each fault once */
    MendedRpaths mended;
} LinkageResult;

/* Fails only on an I/O error. */
bool linkage_check(Arena *arena, const LinkageSubject *subject, LinkageResult *out, Err *err);

/*
 * An entry's manifest: a package's graph and the digests of its archives, under a signature.
 *
 *   hpcpkg-entry FORMAT SIGNER PUBLIC-KEY SIGNATURE      (the last three only if it is signed)
 *   {"archives": [...], "references": [...], "roots": [...], "nodes": [...]}
 *
 * The signature covers the whole text, less itself and the space before it.
 */
#pragma once

#include "cache/keys.h"
#include "spec/graph.h"

enum { CACHE_FORMAT = 1, ENTRY_MAX_SIZE = 16 << 20 };

/* The output that holds the prefix's description, and every file that no other output claims. */
#define MAIN_OUTPUT "out"

typedef struct {
    const char *output, *sha256;
    uint64_t size;
} Archive;
typedef VEC(Archive) Archives;

typedef struct {
    Node *node;
    Archives archives;
    Strs references; /* the hashes of store_references */
    Key signer;      /* it has no name if the entry is unsigned */
    Str body;
    bool is_newer; /* why it could not be opened: it is not corrupt, but of a later format */
} Entry;

/* `key` is NULL for an unsigned one. */
bool entry_write(Arena *arena, const Entry *entry, const Key *key, Str *out, Err *err);
/* Checks the signature against the key that it names, which may not be a trusted one. */
bool entry_open(Arena *arena, Str text, Entry *out, Err *err);
/* Reads the rest of an opened entry. `known` is as for graph_read_json. */
bool entry_read(Arena *arena, Entry *entry, Map *known, Err *err);
/* The entry's references, as nodes of the graph of `node`, which has this machine's externals. */
Nodes entry_references(Arena *arena, const Entry *entry, const Node *node);
uint64_t entry_size(const Entry *entry);

/* A Graph is the result of concretization: concrete packages and their dependency edges. A node
 * never changes once it is hashed. */
#pragma once

#include "base/map.h"
#include "spec/version.h"

enum { HASH_LENGTH = 32, SHORT_HASH_LENGTH = 7 };

typedef enum { DEP_BUILD = 1, DEP_LINK = 2, DEP_RUN = 4, DEP_TEST = 8 } DepType;
enum { DEP_RUNTIME = DEP_LINK | DEP_RUN, DEP_ANY = DEP_BUILD | DEP_RUNTIME | DEP_TEST };

typedef enum { VARIANT_BOOL, VARIANT_SINGLE, VARIANT_MULTI } VariantKind;

typedef struct {
    const char *name;
    VariantKind kind;
    Strs values; /* a boolean has "true" or "false" */
} Variant;
typedef VEC(Variant) Variants;

typedef struct Node Node;

typedef struct {
    Node *node;
    unsigned types; /* DepType bits */
    Strs virtuals;
} Edge;

typedef struct {
    const char *name;
    Range versions;
} Provision;

struct Node {
    const char *name;
    Version version;
    Variants variants;
    Variants flags;                             /* cflags and the like, in the order given */
    const char *platform, *os, *target, *glibc; /* NULL for an external */
    VEC(Edge) edges;
    VEC(Provision) provides; /* virtuals with their versions, for `^mpi@3`; not hashed */

    const char *external; /* its prefix; NULL for a package that hpcpkg builds */
    Map attributes;       /* of an external, such as "compilers.c" or "stubs", to text */

    const char *source; /* "sha256:HEX", "tree:HEX", "commit:HEX"; NULL if there is none */
    /* The digest of the build rules and patches selected for it. For a Spack package it is
     * "NAMESPACE:HEX", and the solver leaves "NAMESPACE:" here until that is known. For an external
     * it is the digest of its flags and environment, or NULL. */
    const char *rules;
    /* Set in a spliced node: the node that was built, whose files this one has, relocated onto
     * other dependencies. That node is never spliced itself, and is not a part of this one's graph.
     */
    Node *build_spec;
    const char *hash; /* NULL until node_seal */
    int height;       /* of the graph below it, by node_seal */
};

typedef VEC(Node *) Nodes;

typedef struct {
    Nodes roots;
} Graph;

/* Adds a sealed node to the Nodes that the map has under `name`, unless its hash is among them.
 * Says whether it was added. */
bool nodes_list_under(Arena *arena, Map *map, const char *name, Node *node);

/* Each node once: the roots first, then their dependencies, depth first. */
Nodes graph_nodes(Arena *arena, const Graph *graph);
/* Each node once, after all of its dependencies. */
Nodes graph_build_order(Arena *arena, const Graph *graph);
/* Each node once that only the build specs of `nodes` lead to. A file that holds a graph needs
 * these too. */
Nodes graph_build_specs(Arena *arena, Nodes nodes);
/* The graph with `node` as its only root. */
Graph graph_of(Arena *arena, Node *node);

/* Returns the transitive dependencies of a node, nearest first. The first edge followed has one of
 * the `direct` types, and later edges have one of the `below` types. */
Nodes node_closure(Arena *arena, const Node *node, unsigned direct, unsigned below);
/* Says whether the node's record has the virtual, at whatever version. */
bool node_provides(const Node *node, const char *virtual_name);
/* Returns the direct dependency that is or provides `name`, or else the nearest one through link
 * and run edges. */
Node *node_dependency(Arena *arena, const Node *node, const char *name);
/* The node itself or, if it is spliced, its build spec. */
const Node *node_as_built(const Node *node);
/* The virtuals that compilers provide. */
#define LANGUAGE_VIRTUALS STRS("c", "cxx", "fortran")
/* The compiler for the first of those that the node was built with, or NULL. */
Node *node_compiler(const Node *node);
/* The namespace of a node that is built from a Spack package; or NULL. */
const char *node_namespace(Arena *arena, const Node *node);
bool node_is_in(const Node *node, const char *repo);
const Variant *variants_find(const Variants *variants, const char *name);
const Variant *node_variant(const Node *node, const char *name);
bool node_enables(const Node *node, const char *variant);

/* Puts variants and edges in their canonical order and hashes the node. Its dependencies must be
 * sealed. An external's prefix and attributes are left out: they differ between machines. */
void node_seal(Arena *arena, Node *node);

/* "build", "link", ... for each bit that is set. */
Strs dep_type_names(Arena *arena, unsigned types);
/* 0 for an unknown name. */
unsigned dep_type_parse(const char *name);

/* "nccl@2.29.7-1+cuda cuda_arch=90": a spec that the node satisfies. */
const char *node_format(Arena *arena, const Node *node);
/* Its variants and flags alone, as they follow the version. */
const char *node_format_variants(Arena *arena, const Node *node);
/* "nccl@2.29.7-1/abcdefg" */
const char *node_label(Arena *arena, const Node *node);

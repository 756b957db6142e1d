/*
 * Splicing gives a build other dependencies than those that it was built against. The result is a
 * node with a hash of its own and a `build_spec`, and install_run makes its prefix by relocation.
 *
 * A splice is judged twice. The functions here ask the graph and the recipes, and read no prefix.
 * The proof at the level of symbols needs the replacement's files: it is a part of every install of
 * a spliced node, and splicing_prove (install/splicing.h) gives its verdict beforehand.
 */
#pragma once

#include "workspace/workspace.h"

typedef struct {
    Node *replacement; /* sealed */
    /* What it replaces. With NULL, that is its namesake, or the provider of one of its virtuals. */
    const Spec *target;
    /* Where the root and the replacement both need a package, the root's gives way to the
     * replacement's. Otherwise the replacement is spliced onto the root's. */
    bool is_transitive;
} SpliceRequest;

/* The package that a sealed root links and the request would replace, or NULL. */
const Node *splice_target(Workspace *workspace, Node *root, const SpliceRequest *request);
/* The root with the replacement in that place, and with each node between them spliced. With no
 * target, that is the root itself. The result has yet to pass splice_check. */
Node *splice_into(Workspace *workspace, Node *root, const SpliceRequest *request);
/* Fails unless the graph and the recipes allow each spliced node that `root` links or runs, itself
 * included: the ABIs may not differ, no GPU may be lost, and the recipe's dependencies have to
 * hold. */
bool splice_check(Workspace *workspace, Node *root, Err *err);

typedef struct {
    /* Lists the nodes of a package whose files may be used. Each is installed or in a cache. */
    bool (*donors)(void *context, const char *name, Nodes *out, Err *err);
    void *context;
    CachePolicy caches;
    bool needs_stated_abi; /* only where recipes say that old and new share an ABI */
    Nodes locked;          /* roots whose graphs stay as they are, installed or not */
} SpliceDonors;

/*
 * Avoids the builds of a sealed graph where it can. A node that is neither installed nor cached
 * becomes a splice of a donor that differs from it only in what it links, if splice_check allows
 * that. The others stay builds, on top of any splices below them. `out` has the roots in order.
 *
 * If splicing_prove later refuses a node, call this again without that node's build among the
 * donors.
 */
bool splice_avoid_builds(Workspace *workspace, const Graph *graph, const SpliceDonors *donors,
                         Graph *out, Err *err);

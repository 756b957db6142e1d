/* Which package of a graph is to supply each library, and where its copy is. */
#pragma once

#include "linkage/loader.h"
#include "spec/graph.h"

typedef struct {
    const Node *node;
    const char *prefix, *real_prefix;
    bool is_system;   /* an external in /usr, where it shares directories with everything else */
    bool is_linked;   /* the package itself, or one that it reaches by link edges */
    bool is_runtime;  /* likewise, by link and run edges */
    bool is_compiler; /* of one of those */
    Strs libraries;   /* patterns of the sonames that its recipe claims */
    Strs directories; /* where its libraries usually are */
    Strs extra;       /* an external's `extra_rpaths`, whose libraries count as its own */
} Supplier;

typedef struct {
    Loader *loader;
    VEC(Supplier) all;   /* the package itself first */
    const Map *recorded; /* LinkageRecord.packages, from the build */
    Map copies;          /* by soname */
} Suppliers;

typedef struct {
    const Supplier *supplier; /* NULL for the system's copy of a compiler's run-time library */
    const SharedObject *object;
} Copy;
typedef VEC(Copy) Copies;

/* `prefixes` maps the hash of each node of the graph to its prefix. `libraries` (or NULL) maps a
 * package's name to the Strs of Supplier.libraries. */
Suppliers suppliers_of(Loader *loader, Node *root, const Map *prefixes, const Map *libraries,
                       const Map *recorded);
/* One package by itself, with no part in a graph. */
Supplier supplier_at(const Loader *loader, const Node *node, const char *prefix,
                     const Map *libraries);
/* Maps the name of each file where a package keeps libraries and programs to its path. In an
 * external's prefix, not all of them need be that package's. */
bool supplier_files(Arena *arena, const Supplier *supplier, Map *out, Err *err);
/* The copies of a library that the graph allows, the best first. None if no linked package has
 * it. */
bool suppliers_copies(Suppliers *suppliers, const char *soname, Copies *out, Err *err);
/* The newest copy of a compiler's run-time library, or NULL: among those of the graph's compilers
 * or, with `anywhere`, also among those of its linked packages and of the system. */
bool suppliers_newest_runtime(Suppliers *suppliers, const char *soname, bool anywhere,
                              const SharedObject **out, Err *err);
/* The package outside the system's directories whose prefix holds a path, or NULL. */
const Supplier *suppliers_holding(const Suppliers *suppliers, const char *path);
/* The package that supplied a library or an interpreter when the prefix was built, or NULL. */
const Supplier *suppliers_recorded(const Suppliers *suppliers, const char *name);
/* The package that ought to have a library: that one, or else a linked one of the library's name.
 */
const Supplier *suppliers_expected(const Suppliers *suppliers, const char *soname);
bool suppliers_was_recorded(const Suppliers *suppliers, const Supplier *supplier, const char *name);
/* Whether a library or a program is one of this package's, going by its name. */
bool supplier_claims(const Supplier *supplier, const char *file_name);

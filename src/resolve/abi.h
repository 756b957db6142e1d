/* What a recipe states about the binary interface of one of its nodes. */
#pragma once

#include "workspace/workspace.h"

typedef struct {
    const char *name; /* `abi`; or NULL */
    Map parts;        /* `abi_libraries`: each part's name to the Strs of its sonames' patterns */
    Strs libraries;   /* `libraries` */
} Abi;

/* A node whose recipe is gone states nothing. */
bool abi_of(Workspace *workspace, const Node *node, Abi *out, Err *err);
/* Whether both state an ABI, and it is the same. */
bool abi_is_shared(const Abi *a, const Abi *b);

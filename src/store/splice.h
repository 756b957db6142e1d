/* Installs a node from the files of a donor: a node of the same build, on other dependencies. */
#pragma once

#include "linkage/swap.h"
#include "store/store.h"

typedef struct {
    Node *node, *donor;
    Map counterparts; /* from rewire_counterparts */
    Swaps swaps;      /* the linked packages that are other code under `node` */
    Map libraries;    /* as in LinkageRules, for the packages of the swaps */
} Splice;

/* Fails, with what is missing, unless the donor's files in `directory` will work on the
 * replacements. Those have to be installed; the other spliced nodes below need not be. It changes
 * nothing. */
bool store_prove_splice(const Store *store, const Splice *splice, const char *directory, Err *err);
/* As store_relocate, from the donor's install. */
bool store_splice(Store *store, const Splice *splice, bool is_explicit, Err *err);
/* As store_adopt, for files that are a splice's donor's. With NULL, they are the node's own. */
bool store_adopt_as(Store *store, Node *node, const Splice *splice, const char *directory,
                    bool is_explicit, Err *err);

/* The part of that which is not relocation: the sonames in the files, and the packages that the
 * prefix's description names. Lists the RPATHs that have less room afterwards. */
bool splice_convert(Arena *arena, const Store *store, const Splice *splice, const char *directory,
                    MendedRpaths *out, Err *err);

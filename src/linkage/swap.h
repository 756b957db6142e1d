/* A swap puts one package in the place of another under files that were linked against the old one.
 * This module finds which library of the new package answers to each soname of the old. */
#pragma once

#include "linkage/check.h"
#include "linkage/suppliers.h"

/* One library of an ABI that two packages share, with the patterns of its soname in each. */
typedef struct {
    Strs old, new;
} SwapAlias;

typedef struct {
    const Node *old;
    const Node *new;        /* NULL if only another replaced package needed the old one */
    const char *old_prefix; /* NULL unless the old one is still here, as it was */
    VEC(SwapAlias) aliases;
} Swap;
typedef VEC(Swap) Swaps;

/* A swap, with the files on both sides. Each map leads from a file's name to its path. */
typedef struct {
    const Swap *swap;
    const LinkageRecord *record; /* of the files that were linked against the old package */
    Supplier old, new;
    Map old_files, new_files;
} OpenSwap;
typedef VEC(OpenSwap) OpenSwaps;

bool swaps_open(const Loader *loader, const LinkageSubject *subject, Swaps swaps, OpenSwaps *out,
                Err *err);
/* The swap whose old package supplied a soname, or NULL. */
const OpenSwap *swaps_find(Arena *arena, OpenSwaps swaps, const char *soname);
/* The path of the new package's library that takes the place of that soname, or NULL. */
const char *swap_successor(const OpenSwap *swap, const char *soname);
/* Whether a file of either prefix belongs to that package, and does not just share a directory. */
bool swap_owns(Arena *arena, const OpenSwap *swap, const char *file_name);

/* Makes the subject's files, and `subject->earlier`, name the new packages and their sonames. Lists
 * the RPATHs that have given up room for that. The swaps must have passed swap_prove. */
bool swaps_apply(Arena *arena, LinkageSubject *subject, Swaps swaps, MendedRpaths *out, Err *err);

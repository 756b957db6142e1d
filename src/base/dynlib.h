/* Shared libraries that are loaded on first use, because linking them would slow every start. */
#pragma once

#include "base/err.h"

typedef struct {
    const char *name;
    void *slot; /* the address of a function pointer */
} DynSymbol;

/* Fills every slot, or fails. The library stays loaded. A portable build loads its own copy. */
bool dynlib_load(const char *soname, const DynSymbol *symbols, size_t count, Err *err);
/* The same for a library that always comes from the machine, such as a GPU's driver. */
bool dynlib_load_system(const char *soname, const DynSymbol *symbols, size_t count, Err *err);

/* Shared libraries that are loaded on first use, because linking them would slow every start. */
#pragma once

#include "base/err.h"

typedef struct {
    const char *name;
    void *slot; /* the address of a function pointer */
} DynSymbol;

/* Fills every slot, or fails. The library stays loaded. */
bool dynlib_load(const char *soname, const DynSymbol *symbols, size_t count, Err *err);

#include "fetch/libarchive.h"

#include "base/dynlib.h"

Libarchive libarchive;

bool libarchive_load(Err *err)
{
#define SYMBOL(name) {"archive_" #name, &libarchive.name},
    static const DynSymbol symbols[] = {LIBARCHIVE_FUNCTIONS(SYMBOL)};
    static bool loaded;
    loaded = loaded || dynlib_load("libarchive.so.13", symbols, COUNT_OF(symbols), err);
    return loaded;
}

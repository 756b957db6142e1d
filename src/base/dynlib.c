#include "base/dynlib.h"

#include <dlfcn.h>

bool dynlib_load(const char *soname, const DynSymbol *symbols, size_t count, Err *err)
{
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    bool ok = library != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        memcpy(symbols[i].slot, &function, sizeof function);
        ok = function != NULL;
    }
    if (ok)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "cannot load %s: %s", soname, dlerror());
    return err_hint(err, "install the system package that has %s, and check LD_LIBRARY_PATH",
                    soname);
}

#include "base/dynlib.h"

#include "base/file.h"
#include "base/path.h"
#include "base/release.h"

#include <dlfcn.h>

static bool load(const char *name, const DynSymbol *symbols, size_t count, Err *err)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    bool ok = library != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        memcpy(symbols[i].slot, &function, sizeof function);
        ok = function != NULL;
    }
    return ok || err_fail(err, "cannot load %s: %s", name, dlerror());
}

bool dynlib_load_system(const char *soname, const DynSymbol *symbols, size_t count, Err *err)
{
    return load(soname, symbols, count, err) ||
           err_hint(err, "install the system package that has %s, and check LD_LIBRARY_PATH",
                    soname);
}

/* The copy is opened by its path and has a name of its own, libz-hpcpkg.so.1 for libz.so.1. No
 * search path leads to it, so neither a driver nor a child process can pick it up. */
static bool load_bundled(const char *soname, const DynSymbol *symbols, size_t count, Err *err)
{
    Arena *arena = err->arena;
    const char *program = file_link_target(arena, "/proc/self/exe");
    if (!program)
        return err_system(err, "cannot read /proc/self/exe");
    const char *path = str_fmt(arena, "%s/lib/hpcpkg/%s", path_dir(arena, path_dir(arena, program)),
                               str_replace(arena, soname, ".so", "-hpcpkg.so"));
    return load(path, symbols, count, err) ||
           err_hint(err, "unpack hpcpkg's tarball again, and keep its directories together");
}

bool dynlib_load(const char *soname, const DynSymbol *symbols, size_t count, Err *err)
{
    return HPCPKG_PORTABLE ? load_bundled(soname, symbols, count, err)
                           : dynlib_load_system(soname, symbols, count, err);
}

#include "linkage/stubs.h"

#include "base/file.h"
#include "base/path.h"
#include "linkage/object.h"

bool stubs_list(Arena *arena, Strs directories, Map *out, Err *err)
{
    *out = (Map){0};
    vec_each (directory, &directories) {
        Strs paths;
        if (!dir_match(arena, *directory, "*.so*", &paths, err))
            return false;
        vec_each (path, &paths) {
            SharedObject *stub;
            if (!object_read(arena, *path, *path, &stub, err))
                return false;
            const char *soname = stub ? path_base(stub->soname ? stub->soname : *path) : NULL;
            if (soname && !map_get(out, soname))
                map_put(arena, out, soname, *path);
        }
    }
    return true;
}

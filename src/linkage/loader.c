#include "linkage/loader.h"

#include "base/file.h"
#include "base/path.h"
#include "linkage/ld_cache.h"
#include "linkage/sonames.h"
#include "wrapper/names.h"

#include <sys/auxv.h>

#define LD_CACHE "/etc/ld.so.cache"

const char *loader_file(const Loader *loader, const char *path)
{
    if (str_eq(loader->prefix, loader->directory) || !path_within(path, loader->prefix))
        return path;
    return str_fmt(loader->arena, "%s%s", loader->directory, path + strlen(loader->prefix));
}

bool loader_open(Loader *loader, const char *path, const SharedObject **out, Err *err)
{
    const SharedObject **known = map_get(&loader->objects, path);
    SharedObject *object;
    if (!known) {
        if (!object_read(loader->arena, loader_file(loader, path), path, &object, err))
            return false;
        known = arena_copy(loader->arena, (const void *)&object, sizeof object);
        map_put(loader->arena, &loader->objects, path, (const void *)known);
    }
    *out = *known;
    return true;
}

void loader_forget(Loader *loader, const char *path)
{
    map_put(loader->arena, &loader->objects, path, NULL);
}

static bool open_first(Loader *loader, Strs paths, const SharedObject **out, Err *err)
{
    *out = NULL;
    for (size_t i = 0; !*out && i < paths.len; i++)
        if (!loader_open(loader, paths.items[i], out, err))
            return false;
    return true;
}

bool loader_find_system(Loader *loader, const char *name, const SharedObject **out, Err *err)
{
    Arena *arena = loader->arena;
    const MapEntry *known = map_find(&loader->system_objects, name);
    if (known) {
        *out = known->value;
        return true;
    }
    if (!loader->ld_cache.ptr && !file_read(arena, LD_CACHE, &loader->ld_cache, err)) {
        if (!err_forgive_absence(err))
            return false;
        loader->ld_cache = str_of("");
    }
    Strs paths = ld_cache_find(arena, loader->ld_cache, name);
    Strs defaults = STRS(path_join(arena, "/lib", NATIVE_MULTIARCH),
                         path_join(arena, "/usr/lib", NATIVE_MULTIARCH), "/lib64", "/usr/lib64",
                         "/lib", "/usr/lib");
    vec_each (directory, &defaults)
        vec_push(arena, &paths, path_join(arena, *directory, name));
    if (!open_first(loader, paths, out, err))
        return false;
    map_put(arena, &loader->system_objects, name, *out);
    return true;
}

static const char *expand_token(Arena *arena, const char *text, const char *name, const char *value)
{
    text = str_replace(arena, text, str_fmt(arena, "${%s}", name), value);
    return str_replace(arena, text, str_fmt(arena, "$%s", name), value);
}

static const char *expand(Arena *arena, const SharedObject *object, const char *text)
{
    if (!strchr(text, '$'))
        return text;
    bool is_multiarch = file_is_dir(path_join(arena, "/usr/lib", NATIVE_MULTIARCH));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval returns a pointer as a number
    const char *platform = (const char *)getauxval(AT_PLATFORM);
    text = expand_token(arena, text, "LIB",
                        is_multiarch ? path_join(arena, "lib", NATIVE_MULTIARCH) : "lib64");
    text = expand_token(arena, text, "PLATFORM", platform ? platform : "");
    return expand_token(arena, text, "ORIGIN", path_dir(arena, object->path));
}

/* A relative entry depends on where the program is started, so nothing can be relied on there. */
static bool search_rpath(Loader *loader, const SharedObject *object, const char *name,
                         const SharedObject **out, Err *err)
{
    Arena *arena = loader->arena;
    Strs paths = {0};
    Strs directories =
        str_split(arena, expand(arena, object, object->rpath ? object->rpath : ""), ':');
    vec_each (directory, &directories)
        if (**directory == '/')
            vec_push(arena, &paths, path_join(arena, *directory, name));
    return open_first(loader, paths, out, err);
}

/* A DT_RUNPATH serves its own file alone. Without one, the DT_RPATHs of the file and of each file
 * that led to it are searched, nearest first. */
static bool search(Loader *loader, Loads loads, Load *load, Err *err)
{
    const SharedObject *wanter = loads.items[load->wanted_by].object;
    if (strchr(load->name, '/')) {
        const char *path = expand(loader->arena, wanter, load->name);
        return *path != '/' || loader_open(loader, path, &load->object, err);
    }
    const char *chosen = loader->redirect ? loader->redirect(loader->context, load->name) : NULL;
    if (chosen && !loader_open(loader, chosen, &load->object, err))
        return false;
    for (size_t at = load->wanted_by; !load->object; at = loads.items[at].wanted_by) {
        const SharedObject *each = loads.items[at].object;
        if ((each == wanter || !each->is_runpath) &&
            !search_rpath(loader, each, load->name, &load->object, err))
            return false;
        if (!at || wanter->is_runpath)
            break;
    }
    load->is_from_rpath = load->object != NULL;
    return load->object || loader_find_system(loader, load->name, &load->object, err);
}

const Load *loads_find(Loads loads, const char *name)
{
    vec_each (load, &loads)
        if (str_eq(load->name, name) || (load->object && str_eq(load->object->soname, name)))
            return load;
    return NULL;
}

bool loader_load(Loader *loader, const SharedObject *root, Loads *out, Err *err)
{
    *out = (Loads){0};
    vec_push(loader->arena, out, (Load){root->path, .object = root});
    for (size_t at = 0; at < out->len; at++) {
        Strs needed = out->items[at].object ? out->items[at].object->needed : (Strs){0};
        vec_each (name, &needed) {
            Load load = {*name, .wanted_by = at};
            if (loads_find(*out, *name) || soname_kind(*name) == SONAME_DRIVER)
                continue;
            if (!search(loader, *out, &load, err))
                return false;
            vec_push(loader->arena, out, load);
        }
    }
    return true;
}

#include "build/rpath.h"

#include "base/file.h"
#include "base/path.h"
#include "binary/elf.h"
#include "binary/patch.h"

#include <elf.h>

static bool is_stub_directory(Arena *arena, const Plan *plan, const char *real_directory)
{
    vec_each (stubs, &plan->link_only)
        if (str_eq(real_directory, file_real_path(arena, *stubs)))
            return true;
    return str_ends(real_directory, "/stubs") &&
           file_exists(path_join(arena, real_directory, "libcuda.so"));
}

static bool is_wanted(Arena *arena, const Plan *plan, const char *directory)
{
    if (*directory == '$')
        return true;
    const char *real = *directory == '/' ? file_real_path(arena, directory) : NULL;
    const char *stage = real ? file_real_path(arena, plan->stage) : NULL;
    return real && !dir_is_system(arena, directory) && !(stage && path_within(real, stage)) &&
           !is_stub_directory(arena, plan, real);
}

/* The files of a prefix mostly list the same directories, and resolving one is many system calls.
 */
static bool is_kept(RpathTidier *tidier, const char *directory)
{
    Arena *arena = tidier->arena;
    const MapEntry *known = map_find(&tidier->verdicts, directory);
    if (known)
        return known->value != NULL;
    const char *key = str_dup(arena, directory);
    bool verdict = is_wanted(arena, tidier->plan, directory);
    map_put(arena, &tidier->verdicts, key, verdict ? key : NULL);
    return verdict;
}

static const char *tidied(Arena *arena, RpathTidier *tidier, const char *rpath)
{
    const char *store = path_dir(arena, tidier->plan->prefix);
    Strs directories = str_split(arena, rpath, ':'), kept = {0};
    for (int inside = 1; inside >= 0; inside--)
        vec_each (directory, &directories)
            if ((**directory == '$' || path_within(*directory, store)) == inside &&
                is_kept(tidier, *directory))
                strs_add(arena, &kept, *directory);
    return strs_join(arena, kept, ":");
}

static bool rewrite(Arena *arena, RpathTidier *tidier, const char *path, const ElfString *old,
                    Err *err)
{
    const char *wanted = tidied(arena, tidier, old->text);
    if (str_eq(wanted, old->text))
        return true;
    /* The linker may store a symbol such as "lib" as the tail of this string, so the last path
     * component must not be overwritten. */
    size_t room = (size_t)(path_base(old->text) - old->text), len = strlen(wanted);
    if (len >= room && str_ends(wanted, old->text + room) && len == strlen(old->text))
        return patch_write(path, old->offset, str_of(wanted), err);
    if (len >= room)
        return true; /* only the order differs, and changing it is not safe */
    char *bytes = arena_alloc(arena, room);
    memcpy(bytes, wanted, len + 1);
    return patch_write(path, old->offset, (Str){bytes, room}, err);
}

bool rpath_tidy(Arena *arena, RpathTidier *tidier, const char *path, ElfDynamic dynamic, Err *err)
{
    const Elf64_Sxword tag = DT_RPATH;
    if (!dynamic.runpath.text)
        return !dynamic.rpath.text || rewrite(arena, tidier, path, &dynamic.rpath, err);
    return rewrite(arena, tidier, path, &dynamic.runpath, err) &&
           patch_write(path, dynamic.runpath.entry_offset, (Str){(const char *)&tag, sizeof tag},
                       err);
}

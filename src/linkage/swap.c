#include "linkage/swap.h"

#include "base/path.h"
#include "linkage/sonames.h"

#include <fnmatch.h>

bool swaps_open(const Loader *loader, const LinkageSubject *subject, Swaps swaps, OpenSwaps *out,
                Err *err)
{
    Arena *arena = loader->arena;
    *out = (OpenSwaps){0};
    vec_each (swap, &swaps) {
        OpenSwap open = {swap, .record = &subject->earlier};
        open.old = supplier_at(loader, swap->old, swap->old_prefix ? swap->old_prefix : "/",
                               subject->libraries);
        if (swap->new)
            open.new = supplier_at(loader, swap->new, map_get(subject->prefixes, swap->new->hash),
                                   subject->libraries);
        if ((swap->old_prefix && !supplier_files(arena, &open.old, &open.old_files, err)) ||
            (swap->new && !supplier_files(arena, &open.new, &open.new_files, err)))
            return false;
        vec_push(arena, out, open);
    }
    return true;
}

static bool matches_any(Strs patterns, const char *name)
{
    vec_each (pattern, &patterns)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

static Strs recorded_packages(Arena *arena, const OpenSwap *swap, const char *soname)
{
    const char *names = map_get(&swap->record->packages, soname);
    return str_split(arena, names ? names : "", ' ');
}

static bool was_supplied(Arena *arena, const OpenSwap *swap, const char *soname)
{
    Strs recorded = recorded_packages(arena, swap, soname);
    bool is_claimed = supplier_claims(&swap->old, soname);
    vec_each (alias, &swap->swap->aliases)
        is_claimed |= matches_any(alias->old, soname);
    /* Several are recorded where externals shared a prefix, and none was known for the library. */
    if (recorded.len)
        return strs_contain(recorded, swap->swap->old->name) && (recorded.len == 1 || is_claimed);
    if (soname_kind(soname) != SONAME_OTHER)
        return false;
    vec_each (library, &swap->record->system)
        if (str_eq(library->name, soname))
            return false;
    return swap->swap->old->external || !swap->swap->old_prefix
               ? is_claimed
               : map_get(&swap->old_files, soname) != NULL;
}

const OpenSwap *swaps_find(Arena *arena, OpenSwaps swaps, const char *soname)
{
    vec_each (swap, &swaps)
        if (was_supplied(arena, swap, soname))
            return swap;
    return NULL;
}

const char *swap_successor(const OpenSwap *swap, const char *soname)
{
    const char *namesake = map_get(&swap->new_files, soname);
    if (namesake)
        return namesake;
    vec_each (alias, &swap->swap->aliases)
        if (matches_any(alias->old, soname))
            map_each (file, &swap->new_files)
                if (matches_any(alias->new, file->key))
                    return file->value;
    return NULL;
}

bool swap_owns(Arena *arena, const OpenSwap *swap, const char *file_name)
{
    const Node *new = swap->swap->new;
    if (new && !new->external && map_get(&swap->new_files, file_name))
        return true;
    vec_each (alias, &swap->swap->aliases)
        if (matches_any(alias->new, file_name))
            return true;
    return (new &&supplier_claims(&swap->new, file_name)) || was_supplied(arena, swap, file_name);
}

static bool rename_in_file(Arena *arena, const DirEntry *file, const Map *renames,
                           MendedRpaths *out, Err *err)
{
    SharedObject *object = NULL;
    if (S_ISREG(file->info.st_mode) && !object_read(arena, file->path, file->path, &object, err))
        return false;
    for (size_t i = 0; object && i < object->needed.len; i++) {
        const char *from = object->needed.items[i], *to = map_get(renames, from);
        if (!to)
            continue;
        if (!object->rpath || strlen(object->rpath) + strlen(to) + 1 >= object->rpath_room) {
            err_record(err, ERR_FAILED, (Loc){0}, "%s has no room to need %s in place of %s",
                       file->relative, to, from);
            return err_hint(err, "only a file that was linked through the compiler wrapper has");
        }
        if (!object_rename_needed(object, file->path, from, to, err))
            return false;
        vec_push(arena, out,
                 (MendedRpath){file->relative, object->rpath_offset, object->rpath_room});
    }
    return true;
}

bool swaps_apply(Arena *arena, LinkageSubject *subject, Swaps swaps, MendedRpaths *out, Err *err)
{
    OpenSwaps open;
    Map packages = {0}, renames = {0};
    if (!swaps_open(&(Loader){.arena = arena}, subject, swaps, &open, err))
        return false;
    map_each (entry, &subject->earlier.packages) {
        const OpenSwap *swap = swaps_find(arena, open, entry->key);
        const char *path = swap ? swap_successor(swap, entry->key) : NULL;
        const char *soname = path ? path_base(path) : entry->key;
        map_put(arena, &packages, soname,
                swap && swap->swap->new ? swap->swap->new->name : entry->value);
        if (!str_eq(soname, entry->key))
            map_put(arena, &renames, entry->key, soname);
    }
    subject->earlier.packages = packages;
    for (size_t i = 0; renames.entries.len && i < subject->files.len; i++)
        if (!rename_in_file(arena, &subject->files.items[i], &renames, out, err))
            return false;
    return true;
}

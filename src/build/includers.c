#include "build/includers.h"

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"

#include <fcntl.h>
#include <strings.h>

static bool is_source(const char *path)
{
    static const char *const extensions[] = {
        "c",   "cc",  "cpp", "cxx", "cu",  "hip", "s", "h",   "hh",  "hpp", "hxx", "cuh",
        "inc", "inl", "ipp", "tpp", "tcc", "def", "f", "for", "f90", "f95", "f03", "f08"};
    const char *dot = strrchr(path_base(path), '.');
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        if (strcasecmp(dot + 1, extensions[i]) == 0)
            return true;
    return false;
}

/* Notes each quoted or bracketed name on a line that has `include`, or that defines a macro which
 * an #include might use. One name too many costs only a compilation. */
static void note_names(Arena *arena, const char *line, const char *path, Map *includers)
{
    if (!strcasestr(line, "include") && !strstr(line, "define"))
        return;
    for (const char *at = line; (at = strpbrk(at, "\"'<")); at++) {
        const char *name = path_base(str_slice(arena, at + 1, strcspn(at + 1, "\"'>")));
        Strs *paths = map_get(includers, name);
        if (!paths) {
            paths = arena_make(arena, Strs);
            map_put(arena, includers, name, paths);
        }
        vec_push(arena, paths, path);
    }
}

static bool scan(Arena *arena, const char *directory, Map *includers, Err *err)
{
    DirEntries entries;
    if (!dir_walk(arena, directory, &entries, err))
        return false;
    vec_each (entry, &entries) {
        if (!S_ISREG(entry->info.st_mode) || !is_source(entry->path))
            continue;
        Arena *scratch = arena_new();
        Str text;
        bool ok = file_read(scratch, entry->path, &text, err);
        Strs lines = ok ? str_split(scratch, text.ptr, '\n') : (Strs){0};
        vec_each (line, &lines)
            note_names(arena, *line, entry->path, includers);
        arena_free(scratch);
        if (!ok)
            return false;
    }
    return true;
}

bool includers_touch(Arena *arena, Strs directories, Strs names, Err *err)
{
    Map includers = {0}, touched = {0};
    Strs queue = {0};
    vec_extend(arena, &queue, &names);
    vec_each (directory, &directories)
        if (names.len && !scan(arena, *directory, &includers, err))
            return false;
    for (size_t i = 0; i < queue.len; i++) {
        const Strs *paths = map_get(&includers, queue.items[i]);
        for (size_t k = 0; paths && k < paths->len; k++) {
            const char *path = paths->items[k];
            if (map_find(&touched, path))
                continue;
            map_put(arena, &touched, path, NULL);
            vec_push(arena, &queue, path_base(path));
            if (utimensat(AT_FDCWD, path, NULL, 0) != 0)
                return err_system(err, "cannot set the time of %s", path);
        }
    }
    return true;
}

#include "modules/tree/files.h"

#include "base/file.h"
#include "base/path.h"
#include "store/sharing.h"

#include <errno.h>
#include <unistd.h>

static MarkedFile *read_marked(const ModuleTree *tree, const char *path, Err *problem)
{
    enum { LARGEST_MODULE = 1 << 20 };
    Arena *arena = tree->workspace->arena;
    MarkedFile file;
    Str text;
    if (!file_read_at_most(arena, path, LARGEST_MODULE, &text, problem) ||
        !module_read_mark(arena, tree->settings.kind, text.ptr, &file.mark))
        return NULL;
    file.text = text.ptr;
    return arena_copy(arena, &file, sizeof file);
}

MarkedFile *files_read(const ModuleTree *tree, const char *path)
{
    Err ignored = err_new(tree->workspace->arena);
    return read_marked(tree, path, &ignored);
}

bool files_is_orphan(const MarkedFile *file)
{
    return *file->mark.prefix == '/' && file_is_absent(file->mark.prefix);
}

/* Links are the site's own, such as `default`. A directory that cannot be read is another group's,
 * and is passed over. */
static bool scan(const ModuleTree *tree, const char *directory, int depth, Map *out, Err *err)
{
    Arena *arena = tree->workspace->arena;
    Strs names;
    Err problem = err_new(arena);
    if (!dir_list(arena, directory, &names, &problem)) {
        if (err_is_denial(&problem) || err_forgive_absence(&problem))
            return true;
        *err = problem;
        return false;
    }
    vec_each (name, &names) {
        const char *path = path_join(arena, directory, *name);
        struct stat info;
        if (str_starts(*name, ".tmp-"))
            continue;
        if (lstat(path, &info) != 0) {
            if (errno_is_fault(errno))
                return err_system(err, "cannot examine %s", path);
            continue;
        }
        bool descends = S_ISDIR(info.st_mode) && (tree->settings.is_configured || !depth);
        if (descends && !scan(tree, path, depth + 1, out, err))
            return false;
        const MarkedFile *file = S_ISREG(info.st_mode) ? read_marked(tree, path, &problem) : NULL;
        /* A stale module that was taken for someone else's file would stay for good. */
        if (errno_is_fault(problem.system_error)) {
            *err = problem;
            return false;
        }
        /* A file without an owner is always ROOT/NAME/VERSION, so this is another tree's. */
        if (file && (file->mark.owner || depth == 1))
            map_put(arena, out, path, file);
    }
    return true;
}

bool files_scan(const ModuleTree *tree, Map *out, Err *err)
{
    *out = (Map){0};
    return scan(tree, tree->settings.root, 0, out, err);
}

static bool make_shared(const ModuleTree *tree, const char *directory, Err *err)
{
    Sharing all;
    return sharing_of_config(tree->workspace->store, "all", &all, err) &&
           sharing_make_missing(all, directory, err);
}

bool files_make_root(const ModuleTree *tree, Err *err)
{
    return make_shared(tree, tree->settings.root, err);
}

bool files_write(const ModuleTree *tree, const char *package, const char *path, const char *text,
                 const MarkedFile *old, Err *err)
{
    Arena *arena = tree->workspace->arena;
    const char *directory = path_dir(arena, path);
    Sharing own;
    if (!sharing_of_config(tree->workspace->store, package, &own, err))
        return false;
    /* A directory that other packages may share keeps the permissions for all. */
    bool is_packages = str_eq(path_base(directory), package);
    if (!old && (!make_shared(tree, is_packages ? path_dir(arena, directory) : directory, err) ||
                 !sharing_make_missing(own, directory, err)))
        return false;
    return (!is_packages || sharing_apply_own(own, directory, err)) &&
           ((old && str_eq(old->text, text)) || file_replace(path, str_of(text), false, err)) &&
           sharing_apply_own(own, path, err);
}

bool files_remove(const ModuleTree *tree, const char *path, Err *err)
{
    if (!file_remove(path, err))
        return false;
    do
        path = path_dir(tree->workspace->arena, path);
    while (!str_eq(path, tree->settings.root) && rmdir(path) == 0);
    return true;
}

/* The part of file.h that works on directories and whole trees. */
#include "base/file.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool dir_make(const char *path, Err *err)
{
    if (mkdir(path, 0777) == 0)
        return true;
    const char *parent = path_dir(err->arena, path);
    if (errno == ENOENT && !str_eq(parent, path)) {
        if (!dir_make(parent, err))
            return false;
        if (mkdir(path, 0777) == 0)
            return true;
    }
    int cause = errno;
    struct stat info;
    bool is_there = stat(path, &info) == 0;
    if (is_there && S_ISDIR(info.st_mode))
        return true;
    if (is_there || cause != EEXIST || errno == ENOENT)
        errno = cause;
    return err_system(err, "cannot create the directory %s", path);
}

const char *dir_nearest_existing(Arena *arena, const char *path)
{
    while (!file_exists(path) && !str_eq(path, path_dir(arena, path)))
        path = path_dir(arena, path);
    return path;
}

bool dir_is_system(Arena *arena, const char *path)
{
    if (path_is_system(path))
        return true;
    const char *real = file_real_path(arena, path);
    return path_is_system(real ? real : path_absolute(arena, path));
}

bool dir_is_noexec(Arena *arena, const char *path)
{
    struct statvfs info;
    return statvfs(dir_nearest_existing(arena, path), &info) == 0 && (info.f_flag & ST_NOEXEC);
}

mode_t dir_umask(const char *dir)
{
    struct stat info;
    mode_t before = umask(0);
    /* In a directory like /tmp, the right to add something is not the right to change it. */
    bool is_model = stat(dir, &info) == 0 && !(info.st_mode & S_ISVTX);
    umask(is_model ? ~info.st_mode & 0777 : before);
    return before;
}

bool dir_list(Arena *arena, const char *path, Strs *out, Err *err)
{
    *out = (Strs){0};
    DIR *dir = opendir(path);
    if (!dir)
        return err_system(err, "cannot list %s", path);
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(dir)))
        if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
            vec_push(arena, out, str_dup(arena, entry->d_name));
    bool ok = errno == 0 || err_system(err, "cannot list %s", path);
    closedir(dir);
    strs_sort_unique(out);
    return ok;
}

static bool walk(Arena *arena, const char *dir, size_t root_len, DirEntries *out, Err *err)
{
    Strs names;
    if (!dir_list(arena, dir, &names, err))
        return false;
    vec_each (name, &names) {
        DirEntry entry = {.path = path_join(arena, dir, *name)};
        entry.relative = entry.path + root_len;
        if (lstat(entry.path, &entry.info) != 0)
            return err_system(err, "cannot examine %s", entry.path);
        vec_push(arena, out, entry);
        if (S_ISDIR(entry.info.st_mode) && !walk(arena, entry.path, root_len, out, err))
            return false;
    }
    return true;
}

bool dir_walk(Arena *arena, const char *root, DirEntries *out, Err *err)
{
    *out = (DirEntries){0};
    return walk(arena, root, strlen(root) + !str_ends(root, "/"), out, err);
}

static bool remove_tree(Arena *scratch, const char *path, Err *err)
{
    if (unlink(path) == 0 || errno == ENOENT || errno == ENOTDIR)
        return true;
    int cause = errno;
    struct stat info;
    if (lstat(path, &info) != 0)
        return errno == ENOENT || err_system(err, "cannot remove %s", path);
    if (!S_ISDIR(info.st_mode)) {
        errno = cause;
        return err_system(err, "cannot remove %s", path);
    }
    if ((info.st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, info.st_mode | S_IRWXU);
    Strs names;
    if (!dir_list(scratch, path, &names, err))
        return false;
    vec_each (name, &names)
        if (!remove_tree(scratch, path_join(scratch, path, *name), err))
            return false;
    return rmdir(path) == 0 || errno == ENOENT || err_system(err, "cannot remove %s", path);
}

bool file_remove(const char *path, Err *err)
{
    Arena *scratch = arena_new();
    bool ok = remove_tree(scratch, path, err);
    arena_free(scratch);
    return ok;
}

typedef struct {
    const char *path;
    int fd;
} Copy;

static bool copy_window(void *context, const FileWindow *window, Err *err)
{
    const Copy *copy = context;
    return fd_write_sparse(copy->fd, window->offset, window->bytes) ||
           err_system(err, "cannot write %s", copy->path);
}

static bool copy_content(const char *from, const char *to, off_t size, Err *err)
{
    Copy copy = {to, open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    if (copy.fd < 0)
        return err_system(err, "cannot write %s", to);
    bool ok = file_each_window(from, 0, copy_window, &copy, err) &&
              (ftruncate(copy.fd, size) == 0 || err_system(err, "cannot write %s", to));
    if (close(copy.fd) != 0 && ok)
        ok = err_system(err, "cannot write %s", to);
    return ok;
}

static bool copy_tree(Arena *scratch, const char *from, const char *to, Strs skipped, Err *err)
{
    struct stat info;
    if (strs_contain(skipped, from))
        return true;
    if (lstat(from, &info) != 0)
        return err_system(err, "cannot copy %s", from);
    if (S_ISDIR(info.st_mode)) {
        Strs names;
        if (!dir_list(scratch, from, &names, err) || !dir_make(to, err))
            return false;
        vec_each (name, &names)
            if (!copy_tree(scratch, path_join(scratch, from, *name), path_join(scratch, to, *name),
                           skipped, err))
                return false;
        info.st_mode |= S_IRWXU;
    } else if (unlink(to) != 0 && errno != ENOENT) {
        return err_system(err, "cannot replace %s", to);
    } else if (S_ISLNK(info.st_mode)) {
        const char *target = file_link_target(scratch, from);
        return (target && symlink(target, to) == 0) || err_system(err, "cannot create %s", to);
    } else if (!S_ISREG(info.st_mode)) {
        return err_fail(err, "cannot copy %s: it is not a file, a directory or a link", from);
    } else if (!copy_content(from, to, info.st_size, err)) {
        return false;
    }
    /* A directory's setgid bit is how a Unix group shares it. */
    struct stat made;
    mode_t inherited = stat(to, &made) == 0 && S_ISDIR(made.st_mode) ? made.st_mode & S_ISGID : 0;
    const struct timespec times[] = {info.st_atim, info.st_mtim};
    return (chmod(to, (info.st_mode & 0777) | inherited) == 0 &&
            utimensat(AT_FDCWD, to, times, 0) == 0) ||
           err_system(err, "cannot set the mode and time of %s", to);
}

bool file_copy(const char *from, const char *to, Err *err)
{
    return file_copy_except(from, to, (Strs){0}, err);
}

bool file_copy_except(const char *from, const char *to, Strs left_out, Err *err)
{
    Arena *scratch = arena_new();
    Strs skipped = {0};
    vec_each (path, &left_out)
        vec_push(scratch, &skipped, path_join(scratch, from, *path));
    bool ok = path_within(path_absolute(scratch, to), path_absolute(scratch, from))
                  ? err_fail(err, "cannot copy %s into itself", from)
                  : copy_tree(scratch, from, to, skipped, err);
    arena_free(scratch);
    return ok;
}

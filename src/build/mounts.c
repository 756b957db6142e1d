#include "build/mounts.h"

#include "base/file.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 5.12's mount_setattr, which the headers of older systems lack. */
enum { CALL_MOUNT_SETATTR = 442, SETATTR_RECURSIVE = 0x8000, SETATTR_READ_ONLY = 1 };

static bool bind_mount(const char *from, const char *to)
{
    return mount(from, to, NULL, MS_BIND | MS_REC, NULL) == 0;
}

/* An unprivileged remount may not drop a mount's existing flags, so they are passed again. */
static bool remount(const char *path, unsigned long read_only)
{
    struct statvfs info;
    if (statvfs(path, &info) != 0)
        return false;
    unsigned long kept = info.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC);
    return mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | kept | read_only, NULL) == 0;
}

static bool make_all_read_only(Err *err)
{
    uint64_t attributes[4] = {SETATTR_READ_ONLY};
    if (syscall(CALL_MOUNT_SETATTR, AT_FDCWD, "/", SETATTR_RECURSIVE, attributes,
                sizeof attributes) == 0)
        return true;
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return err_system(err, "cannot list the mounts");
    /* A mount that fails here is hidden under another one, or is inaccessible to this user
     * anyway. */
    for (const struct mntent *entry; (entry = getmntent(table));)
        if (!str_eq(entry->mnt_type, "autofs"))
            remount(entry->mnt_dir, MS_RDONLY);
    endmntent(table);
    return remount("/", MS_RDONLY) || err_system(err, "cannot make / read-only");
}

static Strs real_paths(Arena *arena, Strs paths)
{
    Strs real = {0};
    vec_each (path, &paths) {
        const char *found = file_real_path(arena, *path);
        if (found)
            vec_push(arena, &real, found);
    }
    return real;
}

/* Makes an entry of the original directory visible in the private one. Other programs create and
 * remove these at any time, so failures are ignored. */
static void bring_back(Arena *arena, Strs inputs, const char *directory, int old,
                       const struct dirent *entry)
{
    const char *name = entry->d_name, *to = path_join(arena, directory, name);
    Err ignored = err_new(arena);
    struct stat info = {.st_mode = DTTOIF(entry->d_type)};
    if (str_eq(name, ".") || str_eq(name, "..") ||
        (entry->d_type == DT_UNKNOWN && fstatat(old, name, &info, AT_SYMLINK_NOFOLLOW) != 0))
        return;
    const char *from = str_fmt(arena, "/proc/self/fd/%d/%s", old, name);
    if (S_ISLNK(info.st_mode))
        file_copy(from, to, &ignored);
    else if (S_ISDIR(info.st_mode)
                 ? faccessat(old, name, X_OK, 0) == 0 && mkdir(to, 0700) == 0
                 : strs_contain(inputs, to) && file_write(to, str_of(""), &ignored))
        bind_mount(from, to);
}

/* Mounts an empty file system over a directory such as /tmp. Its subdirectories stay visible, since
 * a store, a stage or an external may be in one. A login node has thousands of files there, so they
 * cost no system call. */
static bool make_private(const Sandbox *sandbox, const char *directory, Err *err)
{
    Arena *arena = err->arena;
    Strs inputs = real_paths(arena, sandbox->inputs);
    /* A trial run of the sandbox needs none of the entries. */
    bool needs_entries = sandbox->writable.len || sandbox->needed.len;
    DIR *old = needs_entries ? opendir(directory) : NULL;
    if (needs_entries && !old)
        return err_system(err, "cannot list %s", directory);
    bool ok = mount("tmpfs", directory, "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") == 0 ||
              err_system(err, "cannot mount a private %s", directory);
    for (const struct dirent *entry; ok && old && (errno = 0, entry = readdir(old));)
        bring_back(arena, inputs, directory, dirfd(old), entry);
    ok = ok && (!old || !errno || err_system(err, "cannot list %s", directory));
    if (old)
        closedir(old);
    return ok;
}

static bool hide(const char *path, Err *err)
{
    return !file_exists(path) ||
           (file_is_dir(path) ? mount("tmpfs", path, "tmpfs", MS_RDONLY, "mode=500") == 0
                              : bind_mount("/dev/null", path)) ||
           err_system(err, "cannot hide %s", path);
}

bool mounts_confine(const Sandbox *sandbox, bool own_proc, Err *err)
{
    Arena *arena = err->arena;
    /* Our mounts must not propagate to the host, but the automounter's must still reach us. */
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0)
        return err_system(err, "cannot change mounts");
    if (own_proc && mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) != 0)
        return err_system(err, "cannot mount /proc");

    Strs shared = STRS("/tmp", "/var/tmp", "/dev/shm"), private = {0};
    Strs writable = real_paths(arena, sandbox->writable);
    vec_each (directory, &shared) {
        const char *real = file_real_path(arena, *directory);
        if (!real || strs_contain(private, real) || strs_contain(writable, real))
            continue;
        if (!make_private(sandbox, real, err))
            return false;
        vec_push(arena, &private, real);
    }
    if (!make_all_read_only(err))
        return false;
    /* The CUDA driver fails if it cannot name its threads. */
    vec_push(arena, &private, "/proc");
    vec_each (path, &private)
        if (!remount(*path, 0))
            return err_system(err, "cannot make %s writable", *path);
    vec_each (path, &sandbox->writable)
        if (file_exists(*path) && !(bind_mount(*path, *path) && remount(*path, 0)))
            return err_system(err, "cannot make %s writable", *path);
    vec_each (path, &sandbox->secrets)
        if (!hide(*path, err))
            return false;
    return true;
}

#include "binary/patch.h"

#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

static bool write_all(const char *path, Patches patches, bool resizes, uint64_t size, Err *err)
{
    int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    bool ok = fd >= 0;
    vec_each (patch, &patches)
        ok = ok && lseek(fd, (off_t)patch->offset, SEEK_SET) >= 0 &&
             fd_write_all(fd, patch->bytes.ptr, patch->bytes.len);
    ok = ok && (!resizes || ftruncate(fd, (off_t)size) == 0);
    if (!ok)
        err_record_errno(err, "cannot write %s", path);
    if (fd >= 0 && close(fd) != 0 && ok)
        ok = err_system(err, "cannot write %s", path);
    return ok;
}

bool patches_write(const char *path, Patches patches, uint64_t size, Err *err)
{
    struct stat info;
    if (!patches.len)
        return true;
    if (stat(path, &info) != 0)
        return err_system(err, "cannot examine %s", path);
    mode_t mode = info.st_mode & 07777;
    const struct timespec times[] = {info.st_atim, info.st_mtim};
    if (!(mode & S_IWUSR) && chmod(path, mode | S_IWUSR) != 0)
        return err_system(err, "cannot make %s writable", path);
    bool resizes = size != PATCH_SAME_SIZE && size != (uint64_t)info.st_size;
    return write_all(path, patches, resizes, size, err) &&
           ((chmod(path, mode) == 0 && utimensat(AT_FDCWD, path, times, 0) == 0) ||
            err_system(err, "cannot restore the mode and time of %s", path));
}

bool patch_write(const char *path, uint64_t offset, Str bytes, Err *err)
{
    Patch patch = {offset, bytes};
    return patches_write(path, (Patches){.items = &patch, .len = 1}, PATCH_SAME_SIZE, err);
}

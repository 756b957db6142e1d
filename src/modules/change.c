#include "modules/change.h"

#include "base/err.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *name, *directory;
} SEARCH_PATHS[] = {
    {"PATH", "bin"},
    {"MANPATH", "man"},
    {"MANPATH", "share/man"},
    {"ACLOCAL_PATH", "share/aclocal"},
    {"PKG_CONFIG_PATH", "share/pkgconfig"},
    {"PKG_CONFIG_PATH", "lib64/pkgconfig"},
    {"PKG_CONFIG_PATH", "lib/pkgconfig"},
    {"CMAKE_PREFIX_PATH", ""},
};

bool changes_add_prefix(Arena *arena, Changes *changes, const char *prefix, bool existing_only)
{
    /* A module tree asks this of thousands of prefixes, so the kernel walks each one's path once.
     */
    int fd = existing_only ? open(prefix, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (existing_only && fd < 0)
        return !errno_is_fault(errno);
    int fault = 0;
    for (size_t i = 0; i < COUNT_OF(SEARCH_PATHS); i++) {
        const char *directory = SEARCH_PATHS[i].directory;
        struct stat info;
        errno = 0;
        if (!existing_only || !*directory ||
            (fstatat(fd, directory, &info, 0) == 0 && S_ISDIR(info.st_mode)))
            vec_push(arena, changes,
                     (Change){CHANGE_PREPEND, SEARCH_PATHS[i].name,
                              .value = path_join(arena, prefix, directory)});
        else if (errno_is_fault(errno))
            fault = errno;
    }
    if (existing_only)
        close(fd);
    errno = fault;
    return !fault;
}

void changes_remove(Changes *changes, const Change *unwanted)
{
    vec_each (change, changes) {
        if (change->kind != unwanted->kind || !str_eq(change->name, unwanted->name) ||
            !str_eq(change->value, unwanted->value))
            continue;
        changes->len--;
        memmove(change, change + 1,
                (size_t)(changes->items + changes->len - change) * sizeof *change);
        return;
    }
}

char change_separator(const Change *change)
{
    return (char)(change->separator ? change->separator : ':');
}

bool change_needs_default(const char *name)
{
    return str_eq(name, "MANPATH");
}

bool change_is_to_path(ChangeKind kind)
{
    return kind == CHANGE_PREPEND || kind == CHANGE_APPEND;
}

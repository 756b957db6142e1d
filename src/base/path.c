#include "base/path.h"

#include <limits.h>
#include <unistd.h>

char *path_join(Arena *arena, const char *dir, const char *name)
{
    size_t dir_len = strlen(dir), name_len = strlen(name);
    char *path = arena_alloc(arena, dir_len + name_len + 2);
    char *end = stpcpy(path, dir);
    if (dir_len && name_len && end[-1] != '/')
        *end++ = '/';
    memcpy(end, name, name_len + 1);
    return path;
}

const char *path_dir(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : str_slice(arena, path, (size_t)(slash - path));
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_absolute(Arena *arena, const char *path)
{
    char cwd[PATH_MAX];
    if (*path != '/' && getcwd(cwd, sizeof cwd))
        path = path_join(arena, cwd, path);
    Strs parts = str_split(arena, path, '/'), kept = {0};
    vec_each (part, &parts) {
        if (str_eq(*part, ".."))
            kept.len -= kept.len > 0;
        else if (!str_eq(*part, "."))
            vec_push(arena, &kept, *part);
    }
    return path_join(arena, "/", strs_join(arena, kept, "/"));
}

bool path_within(const char *path, const char *dir)
{
    size_t len = strlen(dir);
    while (len && dir[len - 1] == '/')
        len--;
    return strncmp(path, dir, len) == 0 && (path[len] == '/' || path[len] == '\0');
}

bool path_stays_inside(const char *path)
{
    return *path != '/' && !path_within(path, "..") && !strstr(path, "/../") &&
           !str_ends(path, "/..");
}

bool path_is_system(const char *path)
{
    static const char *const prefixes[] = {"/usr/local", "/usr", ""};
    static const char *const directories[] = {"", "/bin", "/sbin", "/include", "/lib", "/lib64"};
    char plain[64] = {0};
    size_t len = strlen(path);
    while (len && path[len - 1] == '/')
        len--;
    if (*path != '/' || len >= sizeof plain)
        return false;
    memcpy(plain, path, len);
    /* Debian's multiarch directories, such as /usr/lib/x86_64-linux-gnu. */
    if (str_ends(plain, "-linux-gnu"))
        *strrchr(plain, '/') = '\0';
    for (size_t p = 0; p < COUNT_OF(prefixes); p++)
        for (size_t f = 0; f < COUNT_OF(directories); f++)
            if (str_starts(plain, prefixes[p]) &&
                str_eq(plain + strlen(prefixes[p]), directories[f]))
                return true;
    return false;
}

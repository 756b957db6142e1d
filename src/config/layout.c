#include "config/layout.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

#include <pwd.h>
#include <unistd.h>

static const char *find_data_root(Arena *arena, const char *executable)
{
    const char *dir = path_dir(arena, executable);
    /* Look for an installed share/hpcpkg first, since its prefix may be inside a checkout. */
    const char *installed = path_join(arena, path_dir(arena, dir), "share/hpcpkg");
    if (file_is_dir(path_join(arena, installed, "data/mixins")))
        return installed;
    for (; !file_is_dir(path_join(arena, dir, "data/mixins")); dir = path_dir(arena, dir))
        if (str_eq(dir, "/"))
            return NULL;
    return dir;
}

const char *layout_user_home(Arena *arena)
{
    const char *home = env_get("HOME");
    const struct passwd *user = home ? NULL : getpwuid(getuid());
    return user ? str_dup(arena, user->pw_dir) : home;
}

const Layout *layout_for_edits(Arena *arena, const Layout *layout)
{
    if (!layout->edit_dir)
        return layout;
    Layout *copy = arena_copy(arena, layout, sizeof *layout);
    copy->config_dir = layout->edit_dir;
    copy->manifest = copy->manifest_key = copy->manifest_lock = NULL;
    return copy;
}

static bool xdg_dir(Arena *arena, const char *variable, const char *below_home, const char **out,
                    Err *err)
{
    const char *base = env_get(variable);
    /* The XDG specification says to ignore relative paths. */
    if (!base || *base != '/') {
        const char *home = layout_user_home(arena);
        if (!home) {
            err_record(err, ERR_FAILED, (Loc){0}, "cannot determine your home directory");
            return err_hint(err, "set HOME, or set HPCPKG_HOME to a directory for hpcpkg's state");
        }
        base = path_join(arena, home, below_home);
    }
    *out = path_absolute(arena, path_join(arena, base, "hpcpkg"));
    return true;
}

bool layout_find(Arena *arena, Layout *out, Err *err)
{
    *out = (Layout){.executable = file_link_target(arena, "/proc/self/exe")};
    if (!out->executable)
        return err_system(err, "cannot read /proc/self/exe");
    out->data_root = find_data_root(arena, out->executable);
    if (!out->data_root) {
        err_record(err, ERR_FAILED, (Loc){0}, "cannot find the bundled recipes and data of %s",
                   out->executable);
        return err_hint(err, "link to the program instead of copying it, or use 'make install'");
    }
    const char *prefix = path_dir(arena, path_dir(arena, out->executable));
    out->wrapper = path_join(arena, prefix, "libexec/hpcpkg/compiler-wrapper");

    const char *home = env_get("HPCPKG_HOME");
    if (home) {
        out->config_dir = out->data_dir = path_absolute(arena, home);
        out->cache_dir = path_join(arena, out->data_dir, "cache");
        return true;
    }
    out->system_config_dir = "/etc/hpcpkg";
    return xdg_dir(arena, "XDG_CONFIG_HOME", ".config", &out->config_dir, err) &&
           xdg_dir(arena, "XDG_DATA_HOME", ".local/share", &out->data_dir, err) &&
           xdg_dir(arena, "XDG_CACHE_HOME", ".cache", &out->cache_dir, err);
}

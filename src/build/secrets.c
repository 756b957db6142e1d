#include "build/secrets.h"

#include "base/file.h"
#include "base/process.h"
#include "cache/keys.h"

#include <unistd.h>

/* Devices and pipes are left out: config may come from /dev/stdin. */
static void add(Arena *arena, Strs *list, const char *path)
{
    struct stat info;
    const char *real = path ? file_real_path(arena, path) : NULL;
    if (real && stat(real, &info) == 0 &&
        (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode) || S_ISSOCK(info.st_mode)))
        strs_add(arena, list, real);
}

static void add_matches(Arena *arena, Strs *list, const char *dir, Strs patterns)
{
    for (size_t i = 0; dir && i < patterns.len; i++) {
        Strs matches = dir_glob(arena, dir, patterns.items[i]);
        vec_each (match, &matches)
            add(arena, list, *match);
    }
}

Strs secrets_signing_keys(Arena *arena, const Layout *layout)
{
    Strs keys = {0};
    add_matches(arena, &keys, layout->data_dir, STRS("keys/*.secret"));
    /* It is no safer there than in a file, since /proc shows a process's environment. */
    if (env_get(KEY_VARIABLE))
        vec_push(arena, &keys, "in " KEY_VARIABLE);
    return keys;
}

Strs secrets_list(Arena *arena, const Layout *layout, const Config *config)
{
    Strs list = {0};
    /* The URL of a mirror or a proxy may hold a password, so every config file counts. */
    vec_each (file, &config->files)
        add(arena, &list, *file);
    add(arena, &list, layout->manifest);
    add_matches(arena, &list, layout->data_dir,
                STRS("keys", "keys/*.secret", "environments/*/*.yaml"));
    vec_each (mirror, &config->mirrors)
        add(arena, &list, mirror->secret_file);
    Strs named = STRS(KEY_VARIABLE, "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE",
                      "REGISTRY_AUTH_FILE", "SSH_AUTH_SOCK");
    vec_each (variable, &named)
        add(arena, &list, env_get(*variable));
    add_matches(arena, &list, env_get("DOCKER_CONFIG"), STRS("config.json"));
    Strs podmans = STRS(env_get("XDG_RUNTIME_DIR"), env_get("XDG_CONFIG_HOME"));
    vec_each (directory, &podmans)
        add_matches(arena, &list, *directory, STRS("containers/auth.json"));
    add(arena, &list, str_fmt(arena, "/run/containers/%lu/auth.json", (unsigned long)getuid()));
    /* The last two are hpcpkg's usual places, which matter where HPCPKG_HOME points elsewhere. */
    add_matches(arena, &list, layout_user_home(arena),
                STRS(".aws", ".docker", ".git-credentials", ".gnupg", ".netrc", ".ssh",
                     ".config/containers/auth.json", ".config/hpcpkg/*.yaml",
                     ".local/share/hpcpkg/keys"));
    return list;
}

#include "cache/logins.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "cache/credentials.h"
#include "cache/registry.h"
#include "doc/json.h"

#include <unistd.h>

/* The file that `podman login` writes. */
static const char *podman_file(Arena *arena)
{
    if (env_get("REGISTRY_AUTH_FILE"))
        return env_get("REGISTRY_AUTH_FILE");
    if (env_get("XDG_RUNTIME_DIR"))
        return path_join(arena, env_get("XDG_RUNTIME_DIR"), "containers/auth.json");
    return str_fmt(arena, "/run/containers/%lu/auth.json", (unsigned long)getuid());
}

/* What a key of `auths` covers, as HOST or HOST/NAMESPACE. A key that is a URL, such as Docker
 * Hub's https://index.docker.io/v1/, covers its whole host. */
static const char *scope_of(Arena *arena, const char *key)
{
    const char *scheme_end = strstr(key, "://");
    const char *start = scheme_end ? scheme_end + strlen("://") : key;
    size_t len = strcspn(start, "/");
    return str_fmt(arena, "%s%s", registry_canonical_host(str_slice(arena, start, len)),
                   scheme_end ? "" : start + len);
}

/* The entry with the narrowest scope that covers `name`. One with no login in it only says that a
 * credential helper has the login. */
static const Doc *best_entry(Arena *arena, const Doc *auths, const char *name)
{
    const Doc *best = NULL;
    size_t best_len = 0;
    vec_each (entry, &auths->entries) {
        const char *scope = scope_of(arena, entry->key), *auth = doc_get_text(entry->value, "auth");
        bool has_login = (auth && *auth) || (doc_get_text(entry->value, "username") &&
                                             doc_get_text(entry->value, "password"));
        if (has_login && strlen(scope) > best_len && path_within(name, scope)) {
            best = entry->value;
            best_len = strlen(scope);
        }
    }
    return best;
}

static bool encode(Arena *arena, const char *user, const char *password, const char **out, Err *err)
{
    return base64_encode(arena, str_fmt(arena, "%s:%s", user, password), out, err);
}

/* Leaves `*encoded` as it is if the file has no login for `name`. */
static bool read_login(Arena *arena, const char *path, const char *name, const char **encoded,
                       Err *err)
{
    /* The JSON reader's error is dropped, since it would quote a line with a secret. */
    Err ignored = err_new(arena);
    Doc *doc;
    if (!file_exists(path))
        return true;
    if (!json_read_file(arena, path, &doc, &ignored))
        return err_fail(err, "cannot read %s as JSON", path);
    const Doc *auths = doc_get(doc, "auths"),
              *entry = auths ? best_entry(arena, auths, name) : NULL;
    if (!entry)
        return true;
    *encoded = doc_get_text(entry, "auth");
    if (!*encoded || !**encoded)
        return encode(arena, doc_get_text(entry, "username"), doc_get_text(entry, "password"),
                      encoded, err);
    return !strpbrk(*encoded, "\r\n") || err_fail(err, "a login in %s has a line break", path);
}

bool logins_find(const Remote *remote, const char *host, const char *repository, const char **basic,
                 Err *err)
{
    Arena *arena = remote->arena;
    const char *id, *secret, *encoded = NULL;
    if (!credentials_of_mirror(remote, &id, &secret, err) ||
        (id && !encode(arena, id, secret, &encoded, err)))
        return false;
    /* This is the order in which Podman and skopeo read them. */
    Strs files =
        STRS(podman_file(arena),
             path_join(arena, credentials_path(arena, "XDG_CONFIG_HOME", ".config"),
                       "containers/auth.json"),
             path_join(arena, credentials_path(arena, "DOCKER_CONFIG", ".docker"), "config.json"));
    vec_each (file, &files)
        if (!encoded &&
            !read_login(arena, *file, path_join(arena, host, repository), &encoded, err))
            return false;
    *basic = encoded ? str_fmt(arena, "Basic %s", encoded) : NULL;
    return true;
}

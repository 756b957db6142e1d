#include "cache/registry.h"

#include "cache/logins.h"
#include "doc/json.h"

#include <ctype.h>
#include <strings.h>

#define DOCKER_HUB_API "registry-1.docker.io"

const char *registry_canonical_host(const char *host)
{
    return str_eq(host, "index.docker.io") || str_eq(host, DOCKER_HUB_API) ? DOCKER_HUB : host;
}

const char *registry_host_of(Arena *arena, const Url *url)
{
    const char *host = strstr(url->shown, "://") + strlen("://");
    return registry_canonical_host(str_slice(arena, host, strcspn(host, "/")));
}

bool registry_repository_is_valid(const char *name)
{
    return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-/")];
}

bool registry_open(Remote *remote, Registry *out, Err *err)
{
    Arena *arena = remote->arena;
    const Url *url = &remote->url;
    const char *host = registry_host_of(arena, url);
    const char *name = strs_join(arena, str_split(arena, url->path, '/'), "/");
    if (!registry_repository_is_valid(name)) {
        err_record(err, ERR_USAGE, (Loc){0}, "its URL has no valid repository name");
        return err_hint(err, "write it as oci://HOST/NAME, in lower case and with no tag");
    }
    *out = (Registry){remote, .repository = name};
    const char *scheme = str_eq(url->scheme, "oci") ? "https" : "http";
    const char *server = str_eq(host, DOCKER_HUB) ? DOCKER_HUB_API : host;
    return url_parse(arena, str_fmt(arena, "%s://%s/v2/%s", scheme, server, name), &out->api,
                     err) &&
           logins_find(remote, host, name, &out->basic, err);
}

const char *registry_url(const Registry *registry, const char *path)
{
    return str_fmt(registry->remote->arena, "%s/%s", registry->api.text, path);
}

const char *registry_resolve(const Registry *registry, const char *base, const char *reference)
{
    size_t origin = (size_t)(strstr(base, "://") - base) + strlen("://"), end = strcspn(base, "?");
    if (str_starts(reference, "http://") || str_starts(reference, "https://"))
        return reference;
    if (str_starts(reference, "//"))
        end = origin - strlen("//");
    else if (*reference == '/')
        end = origin + strcspn(base + origin, "/?");
    else if (*reference != '?')
        while (end > origin && base[end - 1] != '/')
            end--;
    return str_fmt(registry->remote->arena, "%.*s%s", (int)end, base, reference);
}

/* The parameters of `Bearer realm="...",service=...`. A quoted value may hold commas. */
static Map challenge_parameters(Arena *arena, const char *text)
{
    Map parameters = {0};
    for (const char *at = text + strcspn(text, " "); *(at += strspn(at, " ,"));) {
        char *name = str_slice(arena, at, strcspn(at, "= ,"));
        for (char *c = name; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        at += strlen(name);
        at += strspn(at, "= ");
        bool is_quoted = *at == '"';
        Buf value = {.arena = arena};
        for (at += is_quoted; *at && *at != (is_quoted ? '"' : ','); at++) {
            at += is_quoted && *at == '\\' && at[1];
            buf_add_char(&value, *at);
        }
        at += *at == '"';
        map_put(arena, &parameters, name, buf_text(&value));
    }
    return parameters;
}

static bool suggest_login(const Registry *registry, Err *err)
{
    if (registry->basic)
        return err_hint(err, "check the user and password, and their rights to %s",
                        registry->repository);
    return err_hint(err, "set a user and a password in the mirror's 'access_pair', or log in with "
                         "'docker login' or 'podman login'");
}

static const char *token_url(const Registry *registry, const Map *challenge, const char *realm)
{
    Arena *arena = registry->remote->arena;
    const char *service = map_get(challenge, "service"), *scope = map_get(challenge, "scope");
    Strs scopes = str_split(
        arena, scope ? scope : str_fmt(arena, "repository:%s:pull", registry->repository), ' ');
    Strs query = {0};
    if (service)
        vec_push(arena, &query, str_fmt(arena, "service=%s", url_escape(arena, service)));
    vec_each (each, &scopes)
        vec_push(arena, &query, str_fmt(arena, "scope=%s", url_escape(arena, *each)));
    return str_fmt(arena, "%s%c%s", realm, strchr(realm, '?') ? '&' : '?',
                   strs_join(arena, query, "&"));
}

static bool get_token(Registry *registry, const char *header, Err *err)
{
    Arena *arena = registry->remote->arena;
    Map challenge = challenge_parameters(arena, header);
    const char *realm = map_get(&challenge, "realm");
    Url url;
    if (!realm || !url_parse(arena, realm, &url, err))
        return err_fail(err, "the registry gave no valid URL for getting a token");
    if (str_eq(registry->api.scheme, "https") && !str_eq(url.scheme, "https"))
        return err_fail(err, "the registry asks for a login at %s, without TLS", url.shown);
    HttpRequest request = {.url = token_url(registry, &challenge, realm),
                           .authorization = registry->basic};
    if (!remote_request(registry->remote, &request)) {
        *err = request.err;
        err_record_context(err, "cannot get a token from %s", url.shown);
        return (request.status == 401 || request.status == 403) && suggest_login(registry, err);
    }
    Err ignored = err_new(arena);
    Doc *doc = NULL;
    bool is_json = json_read_text(arena, request.text, NULL, &doc, &ignored);
    const char *token =
        is_json ? doc_get_text(doc, doc_get_text(doc, "token") ? "token" : "access_token") : NULL;
    if (!token || strpbrk(token, "\r\n"))
        return err_fail(err, "%s gave no token", url.shown);
    registry->authorization = str_fmt(arena, "Bearer %s", token);
    return true;
}

/* Only the code is shown, since a message may repeat what was sent. */
static bool explain(const Registry *registry, const HttpRequest *request, Err *err)
{
    Arena *arena = registry->remote->arena;
    Err ignored = err_new(arena);
    Doc *doc;
    *err = request->err;
    if (request->text.len && json_read_text(arena, request->text, NULL, &doc, &ignored)) {
        Docs errors = doc_items(arena, doc_get(doc, "errors"));
        const char *code = errors.len ? doc_get_text(errors.items[0], "code") : NULL;
        if (code)
            err_record(err, ERR_FAILED, (Loc){0}, "the registry answers %s (HTTP status %ld)",
                       remote_quote(arena, code), request->status);
    }
    if (request->status == 403)
        err->cause = CAUSE_DENIED;
    return (request->status == 401 || request->status == 403) && suggest_login(registry, err);
}

/* A token expires, and covers some actions only, so any request may meet a new challenge. */
bool registry_call(Registry *registry, HttpRequest *request, Err *err)
{
    Url url;
    if (!url_parse(registry->remote->arena, request->url, &url, err))
        return false;
    if (str_eq(registry->api.scheme, "https") && !str_eq(url.scheme, "https"))
        return err_fail(err, "the registry refers to %s, without TLS", url.shown);
    bool is_own = url_same_origin(&url, &registry->api);
    request->authorization = is_own ? registry->authorization : NULL;
    if (remote_request(registry->remote, request))
        return true;
    const char *challenge = map_get(&request->response, "www-authenticate");
    if (request->status != 401 || !challenge || !is_own || request->left_origin)
        return explain(registry, request, err);
    if (strncasecmp(challenge, "Bearer ", strlen("Bearer ")) != 0)
        registry->authorization = registry->basic;
    else if (!get_token(registry, challenge, err))
        return false;
    if (!registry->authorization)
        return explain(registry, request, err);
    request->authorization = registry->authorization;
    return remote_request(registry->remote, request) || explain(registry, request, err);
}

bool registry_call_if_there(Registry *registry, HttpRequest *request, bool *found, Err *err)
{
    Err problem = err_new(err->arena);
    *found = registry_call(registry, request, &problem);
    if (*found || request->status == 404)
        return true;
    *err = problem;
    return false;
}

#include "cache/image_name.h"

#include "cache/oci.h"

/* Cuts `text` at its last `mark`, and returns what followed; or NULL. */
static const char *cut_at_last(char *text, char mark)
{
    char *at = strrchr(text, mark);
    if (!at || strchr(at, '/'))
        return NULL;
    *at = '\0';
    return at + 1;
}

/* As for Docker, the first component is a host only if it could not be a user's name. */
static bool is_host(const char *component)
{
    return strpbrk(component, ".:") || str_eq(component, "localhost");
}

bool image_name_parse(Arena *arena, const char *text, ImageName *out, Err *err)
{
    *out = (ImageName){.host = DOCKER_HUB};
    const char *scheme_end = strstr(text, "://");
    const char *scheme =
        scheme_end ? str_slice(arena, text, (size_t)(scheme_end - text)) : "docker";
    out->scheme = str_eq(scheme, "docker") ? NULL : scheme;
    char *rest = str_dup(arena, scheme_end ? scheme_end + strlen("://") : text);
    const char *digest = cut_at_last(rest, '@'), *tag = cut_at_last(rest, ':');
    const char *first = str_slice(arena, rest, strcspn(rest, "/"));
    if (strchr(rest, '/') && (out->scheme || is_host(first))) {
        out->host = registry_canonical_host(first);
        rest += strlen(first) + 1;
    }
    bool is_official = str_eq(out->host, DOCKER_HUB) && !strchr(rest, '/');
    out->repository = is_official ? str_fmt(arena, "library/%s", rest) : rest;
    out->reference = digest ? digest : tag ? tag : "latest";
    if (strs_contain(STRS("docker", "oci", "oci+http"), scheme) && !strchr(out->host, '@') &&
        registry_repository_is_valid(rest) && (!tag || oci_tag_is_valid(tag)) &&
        (!digest || oci_sha256_of(digest)))
        return true;
    /* What comes before an "@" there is a login. */
    err_record(err, ERR_USAGE, (Loc){0}, "'%s' is not the name of an image",
               strchr(out->host, '@') ? strchr(text, '@') + 1 : text);
    return err_hint(err, "write [HOST/]NAME[:TAG] or [HOST/]NAME@sha256:DIGEST, with the name in "
                         "lower case and no login");
}

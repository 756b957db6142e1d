#include "cache/remote.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "fetch/mirror.h"
#include "fetch/source_cache.h"
#include "spec/spec.h"

#include <ctype.h>
#include <unistd.h>

#define ENTRY_SUFFIX ".manifest"
#define BLOB_SUFFIX ".tar.zst"

static const struct {
    const char *scheme;
    const RemoteOps *ops;
} KINDS[] = {
    {"file", &DIRECTORY_OPS}, {"http", &WEB_OPS}, {"https", &WEB_OPS},
    {"s3", &S3_OPS},          {"oci", &OCI_OPS},  {"oci+http", &OCI_OPS},
};

bool remote_open(Arena *arena, const Config *config, const Notices *notices, const Mirror *mirror,
                 Remote *out, Err *err)
{
    *out = (Remote){arena, config, notices, mirror, .spool = config->build_stage};
    if (!url_parse(arena, mirror->url, &out->url, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (str_eq(KINDS[i].scheme, out->url.scheme))
            out->ops = KINDS[i].ops;
    if (!out->ops)
        return err_fail(err, "its URL scheme is not file, http, https, s3, oci or oci+http");
    return !out->ops->open || out->ops->open(out, err);
}

void remote_close(Remote *remote)
{
    http_close(remote->http);
    remote->http = NULL;
}

Object object_of_archive(const Archive *archive)
{
    return (Object){OBJECT_BLOB, .id = archive->sha256, .size = archive->size};
}

bool object_names_entry(const char *name, const char *hash)
{
    return spec_name_is_valid(name) && strlen(hash) == HASH_LENGTH &&
           strspn(hash, "abcdefghijklmnopqrstuvwxyz234567") == HASH_LENGTH;
}

const char *object_directory(ObjectKind kind)
{
    return kind == OBJECT_INDEX   ? MIRROR_CACHE_DIRECTORY
           : kind == OBJECT_ENTRY ? MIRROR_CACHE_DIRECTORY "/entries"
                                  : MIRROR_CACHE_DIRECTORY "/blobs";
}

const char *object_path(Arena *arena, const Object *object)
{
    const char *directory = object_directory(object->kind);
    switch (object->kind) {
    case OBJECT_INDEX:
        return path_join(arena, directory, "index");
    case OBJECT_ENTRY:
        return str_fmt(arena, "%s/%s/%s" ENTRY_SUFFIX, directory, object->name, object->id);
    case OBJECT_BLOB:
        return str_fmt(arena, "%s/%.2s/%s" BLOB_SUFFIX, directory, object->id, object->id);
    default:
        return path_join(arena, directory, object->id);
    }
}

bool object_from_path(Arena *arena, const char *path, Object *out)
{
    const char *base = path_base(path), *id = str_slice(arena, base, strcspn(base, "."));
    const char *parent = path_base(path_dir(arena, path));
    if (object_names_entry(parent, id))
        *out = (Object){OBJECT_ENTRY, .name = parent, .id = id};
    else if (hash_is_hex(id, 64, 64))
        *out = (Object){OBJECT_BLOB, .id = id};
    else
        *out = (Object){OBJECT_LITTER, .id = base};
    return (out->kind != OBJECT_LITTER || str_starts(base, ".tmp-")) &&
           str_eq(object_path(arena, out), path);
}

bool remote_spool_path(const Remote *remote, const char **out, Err *err)
{
    Arena *arena = remote->arena;
    *out =
        file_temp_name(arena, file_sweep_temps_beside(path_join(arena, remote->spool, "archive")));
    return dir_make(remote->spool, err);
}

bool remote_request(Remote *remote, HttpRequest *request)
{
    /* A forked worker must not touch its parent's connections. */
    if (remote->http_owner != getpid())
        remote->http = NULL;
    remote->http_owner = getpid();
    request->err = err_new(remote->arena);
    request->local_only = remote->local_only;
    if (!remote->http &&
        !http_open(remote->arena, remote->config, remote->notices, &remote->http, &request->err))
        return false;
    http_start(remote->http, request);
    http_next(remote->http);
    return request->err.kind == ERR_NONE;
}

HttpRequest remote_blob_request(const Object *blob, int fd)
{
    return (HttpRequest){.fd = fd, .max_size = blob->size, .has_checksum = true};
}

/* It goes wherever the download would, and its answer vouches for no content. */
HttpRequest remote_blob_probe(void)
{
    return (HttpRequest){.method = "HEAD", .has_checksum = true};
}

/* Some proxies give every answer to HEAD the length 0. */
bool remote_size_fits(const HttpRequest *probe, const Object *blob)
{
    const char *text = map_get(&probe->response, "content-length");
    long size;
    return !text || !str_to_long(text, &size) || !size || (uint64_t)size == blob->size;
}

const char *remote_quote(Arena *arena, const char *text)
{
    char *line = str_fmt(arena, "%.200s", text);
    for (char *c = line; *c; c++)
        if (!isprint((unsigned char)*c))
            *c = ' ';
    return line;
}

/* A cache in an OCI registry. An entry is the image NAME.HASH.hpcpkg, whose layers are its archives
 * and whose config holds its manifest. Some registries take only an image's own media types. The
 * list of tags is the index. */
#include "base/sha256.h"
#include "cache/oci.h"
#include "cache/pack.h"

#define ENTRY_LABEL "hpcpkg.entry"

typedef struct {
    Registry registry;
    Map diff_ids; /* of the archives that were uploaded, by their SHA-256 */
} OciCache;

Registry *oci_registry_of(const Remote *remote)
{
    return &((OciCache *)remote->state)->registry;
}

static bool oci_open(Remote *remote, Err *err)
{
    remote->state = arena_make(remote->arena, OciCache);
    return registry_open(remote, oci_registry_of(remote), err);
}

static const char *tag_of(Arena *arena, const Object *entry)
{
    return str_fmt(arena, "%s.%s" OCI_ENTRY_SUFFIX, entry->name, entry->id);
}

static const char *url_of(const Remote *remote, const Object *object)
{
    const Registry *registry = oci_registry_of(remote);
    return object->kind == OBJECT_ENTRY ? oci_manifest_url(registry, tag_of(remote->arena, object))
                                        : oci_blob_url(registry, object->id);
}

static bool get(Remote *remote, const Object *object, HttpRequest *request, bool *found, Err *err)
{
    request->url = url_of(remote, object);
    if (object->kind == OBJECT_ENTRY)
        vec_push(remote->arena, &request->headers, "Accept: " OCI_IMAGE_TYPE);
    Err problem = err_new(remote->arena);
    if (registry_call_if_there(oci_registry_of(remote), request, found, &problem))
        return true;
    /* Artifactory answers 403 for a manifest that it does not have. */
    *(problem.cause == CAUSE_DENIED ? &remote->denial : err) = problem;
    return problem.cause == CAUSE_DENIED;
}

/* An image that is there but yields no manifest gives an empty one, which counts as corrupt. */
static bool oci_read(Remote *remote, const Object *object, Str *out, Err *err)
{
    Arena *arena = remote->arena;
    HttpRequest image = {0}, config = {0};
    bool found, ok = get(remote, object, &image, &found, err);
    *out = found ? str_of("") : (Str){0};
    if (!found)
        return ok;
    const char *sha256 =
        oci_sha256_of(doc_get_text(doc_get(oci_parse(arena, image.text), "config"), "digest"));
    if (!sha256)
        return true;
    ok = get(remote, &(Object){OBJECT_BLOB, .id = sha256}, &config, &found, err);
    const Doc *settings = found ? doc_get(oci_parse(arena, config.text), "config") : NULL;
    const char *text = doc_get_text(doc_get(settings, "Labels"), ENTRY_LABEL);
    *out = str_of(text ? text : "");
    return ok;
}

static bool oci_download(Remote *remote, const Object *blob, int fd, bool *found, Err *err)
{
    HttpRequest request = remote_blob_request(blob, fd);
    return get(remote, blob, &request, found, err);
}

static bool oci_has(Remote *remote, const Object *blob, bool *found, Err *err)
{
    HttpRequest probe = remote_blob_probe();
    bool ok = get(remote, blob, &probe, found, err);
    *found = *found && remote_size_fits(&probe, blob);
    return ok;
}

/* From `Link: <URL>; rel="next"`; NULL on the last page. */
static const char *next_page(const Remote *remote, const HttpRequest *request)
{
    const char *links = map_get(&request->response, "link");
    for (const char *at = links; at && (at = strchr(at, '<'));) {
        const char *link = str_slice(remote->arena, at + 1, strcspn(at + 1, "<"));
        size_t len = strcspn(link, ">");
        if (strstr(link + len, "next"))
            return registry_resolve(oci_registry_of(remote), request->url,
                                    str_slice(remote->arena, link, len));
        at++;
    }
    return NULL;
}

/* A registry cannot list its blobs, and garbage-collects unreferenced ones itself. */
static bool oci_list(Remote *remote, ObjectKind kind, const char *name, Objects *out, Err *err)
{
    (void)name;
    Arena *arena = remote->arena;
    Map visited = {0};
    const char *url =
        kind == OBJECT_ENTRY ? registry_url(oci_registry_of(remote), "tags/list?n=1000") : NULL;
    while (url) {
        if (map_find(&visited, url))
            return err_fail(err, "the pages of the registry's tag list form a loop");
        map_put(arena, &visited, url, NULL);
        HttpRequest request = {.url = url};
        bool found, ok = registry_call_if_there(oci_registry_of(remote), &request, &found, err);
        if (!found)
            return ok;
        const Doc *page = oci_parse(arena, request.text);
        if (!page)
            return err_fail(err, "the server's answer is not a list of tags");
        Docs tags = doc_items(arena, doc_get(page, "tags"));
        vec_each (tag, &tags) {
            Strs parts = str_split(arena, (*tag)->text ? (*tag)->text : "", '.');
            if (parts.len == 3 && str_eq(parts.items[2], "hpcpkg") &&
                object_names_entry(parts.items[0], parts.items[1]))
                vec_push(arena, out,
                         (Object){OBJECT_ENTRY, .name = parts.items[0], .id = parts.items[1]});
        }
        url = next_page(remote, &request);
    }
    return true;
}

static bool oci_upload(Remote *remote, const Object *blob, const char *path, Err *err)
{
    const char *diff_id;
    if (!pack_tar_digest(remote->arena, path, &diff_id, err))
        return false;
    OciCache *cache = remote->state;
    map_put(remote->arena, &cache->diff_ids, str_dup(remote->arena, blob->id), diff_id);
    return oci_send_file(&cache->registry, &(OciBlob){.sha256 = blob->id, .size = blob->size}, path,
                         err);
}

static bool oci_write(Remote *remote, const Object *object, Str text, Archives archives, Err *err)
{
    Arena *arena = remote->arena;
    OciCache *cache = remote->state;
    OciImage image = {.architecture = oci_architecture(object->family),
                      .settings = doc_new(arena, DOC_MAP)};
    oci_set_label(arena, &image, ENTRY_LABEL, text.ptr);
    vec_each (archive, &archives)
        vec_push(arena, &image.layers,
                 (OciLayer){{OCI_LAYER_TYPE "+zstd", archive->sha256, archive->size},
                            .diff_id = map_get(&cache->diff_ids, archive->sha256)});
    const char *digest;
    return oci_send_image(&cache->registry, &image, tag_of(arena, object), &digest, err);
}

/* Deletes by digest, since not every registry can delete by tag. */
static bool oci_remove(Remote *remote, const Object *object, Err *err)
{
    Arena *arena = remote->arena;
    HttpRequest image = {0};
    bool found, ok = get(remote, object, &image, &found, err);
    if (!found)
        return ok;
    const char *path = str_fmt(arena, "manifests/sha256:%s", sha256_hex(arena, image.text));
    HttpRequest request = {.method = "DELETE", .url = registry_url(oci_registry_of(remote), path)};
    if (registry_call_if_there(oci_registry_of(remote), &request, &found, err))
        return true;
    return request.status == 405 &&
           err_hint(err, "this registry does not delete through its API; use its own tools");
}

const RemoteOps OCI_OPS = {
    .open = oci_open,
    .read = oci_read,
    .download = oci_download,
    .has = oci_has,
    .list = oci_list,
    .write = oci_write,
    .upload = oci_upload,
    .remove = oci_remove,
};

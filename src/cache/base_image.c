#include "cache/base_image.h"

#include "base/sha256.h"
#include "cache/image_name.h"

#include <fcntl.h>
#include <unistd.h>

#define ACCEPTED_TYPES                                                      \
    OCI_IMAGE_TYPE ", application/vnd.oci.image.index.v1+json"              \
                   ", application/vnd.docker.distribution.manifest.v2+json" \
                   ", application/vnd.docker.distribution.manifest.list.v2+json"

static bool is_in_registry(Arena *arena, const Mirror *mirror, const ImageName *name, Url *url)
{
    Err ignored = err_new(arena);
    return url_parse(arena, mirror->url, url, &ignored) && str_starts(url->scheme, "oci") &&
           str_eq(registry_host_of(arena, url), name->host) &&
           (!name->scheme || str_eq(name->scheme, url->scheme));
}

static bool open_registry(const Remote *destination, const ImageName *name, BaseImage *base,
                          Err *err)
{
    Arena *arena = destination->arena;
    const Config *config = destination->config;
    Url url;
    const Mirror *known =
        is_in_registry(arena, destination->mirror, name, &url) ? destination->mirror : NULL;
    vec_each (mirror, &config->mirrors)
        if (!known && is_in_registry(arena, mirror, name, &url))
            known = mirror;
    if (!known && !url_parse(arena, str_fmt(arena, "https://%s", name->host), &url, err))
        return false;
    if (!known && config->offline && !url_is_local(&url)) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s cannot be contacted in offline mode", name->host);
        return err_hint(err, "copy the image into the registry of one of your mirrors");
    }
    /* As for Docker, a registry on this machine needs no TLS. */
    const char *scheme = known                ? url.scheme
                         : name->scheme       ? name->scheme
                         : url_is_local(&url) ? "oci+http"
                                              : "oci";
    base->mirror = known ? *known : (Mirror){0};
    base->mirror.url = str_fmt(arena, "%s://%s/%s", scheme, name->host, name->repository);
    if (!remote_open(arena, config, destination->notices, &base->mirror, &base->remote, err))
        return false;
    base->remote.local_only = !known && config->offline;
    return true;
}

/* `sha256` is NULL for what is asked for by a tag. */
static bool get_json(Registry *registry, const char *url, const char *sha256, Doc **out, Err *err)
{
    Arena *arena = registry->remote->arena;
    HttpRequest request = {.url = url, .headers = STRS("Accept: " ACCEPTED_TYPES)};
    if (!registry_call(registry, &request, err))
        return request.status == 404 && err_hint(err, "check its name and its tag");
    if (sha256 && !str_eq(sha256, sha256_hex(arena, request.text)))
        return err_fail(err, "what the registry sent for sha256:%s has another digest", sha256);
    *out = oci_parse(arena, request.text);
    return (*out && (*out)->kind == DOC_MAP) ||
           err_fail(err, "the registry's answer is not a JSON object");
}

static const char *platform_of(Arena *arena, const Doc *doc)
{
    const char *os = doc_get_text(doc, "os"), *architecture = doc_get_text(doc, "architecture");
    return remote_quote(arena, str_fmt(arena, "%s/%s", os ? os : "unknown",
                                       architecture ? architecture : "unknown"));
}

static bool fail_platform(const char *wanted, const char *offered, Err *err)
{
    return err_fail(err, "the packages are for %s, but it is for %s", wanted, offered);
}

/* Of several variants, such as amd64's v2 and v3, the lowest runs on the most machines. */
static bool choose_from_index(Arena *arena, const Doc *index, const char *wanted,
                              const char **digest, Err *err)
{
    Docs manifests = doc_items(arena, doc_get(index, "manifests"));
    Strs offered = {0};
    const char *lowest = NULL;
    vec_each (each, &manifests) {
        const Doc *platform = doc_get(*each, "platform");
        /* An item with no platform fits any, as far as the index tells. */
        const char *name = platform ? platform_of(arena, platform) : wanted;
        const char *variant = doc_get_text(platform, "variant");
        variant = !platform ? "~" : variant ? variant : "";
        if (!str_eq(name, "unknown/unknown"))
            strs_add(arena, &offered, name);
        if (str_eq(name, wanted) && (!lowest || strcmp(variant, lowest) < 0)) {
            lowest = variant;
            *digest = doc_get_text(*each, "digest");
        }
    }
    if (!lowest)
        return fail_platform(wanted, offered.len ? strs_join(arena, offered, ", ") : "no platform",
                             err);
    return oci_sha256_of(*digest) || err_fail(err, "its index has an item with no SHA-256");
}

static bool get_manifest(Registry *registry, const char *reference, const char *platform, Doc **out,
                         Err *err)
{
    enum { DEEPEST = 4 };
    for (int depth = 0; depth < DEEPEST; depth++) {
        if (!get_json(registry, oci_manifest_url(registry, reference), oci_sha256_of(reference),
                      out, err))
            return false;
        if (!doc_get(*out, "manifests"))
            return true;
        if (!choose_from_index(registry->remote->arena, *out, platform, &reference, err))
            return false;
    }
    return err_fail(err, "its indexes are nested more than %d deep", DEEPEST);
}

/* Docker's layers are OCI's under other names. Returns NULL for a layer of any other kind. */
static const char *layer_type(Arena *arena, const char *type)
{
    const char *compressions[] = {"", "gzip", "zstd"};
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        const char *oci = str_fmt(arena, OCI_LAYER_TYPE "%s%s", i ? "+" : "", compressions[i]);
        const char *docker = str_fmt(arena, "application/vnd.docker.image.rootfs.diff.tar%s%s",
                                     i ? "." : "", compressions[i]);
        if (str_eq(type, oci) || str_eq(type, docker))
            return oci;
    }
    return NULL;
}

static bool read_layers(Arena *arena, const Doc *manifest, const Doc *config, OciImage *image,
                        Err *err)
{
    Docs layers = doc_items(arena, doc_get(manifest, "layers"));
    Docs diff_ids = doc_items(arena, doc_get(doc_get(config, "rootfs"), "diff_ids"));
    if (layers.len != diff_ids.len)
        return err_fail(err, "its manifest has %zu layers, but its config has %zu", layers.len,
                        diff_ids.len);
    for (size_t i = 0; i < layers.len; i++) {
        const char *type = doc_get_text(layers.items[i], "mediaType"),
                   *size_text = doc_get_text(layers.items[i], "size");
        OciLayer layer = {{.type = layer_type(arena, type),
                           .sha256 = oci_sha256_of(doc_get_text(layers.items[i], "digest"))},
                          oci_sha256_of(diff_ids.items[i]->text)};
        long size;
        if (!type || !layer.blob.sha256 || !layer.diff_id || !size_text ||
            !str_to_long(size_text, &size) || size <= 0)
            return err_fail(err, "the description of its layer %zu cannot be read", i + 1);
        if (!layer.blob.type)
            return err_fail(err, "its layer %zu has the unsupported type %s", i + 1,
                            remote_quote(arena, type));
        layer.blob.size = (uint64_t)size;
        vec_push(arena, &image->layers, layer);
    }
    return true;
}

static bool read_image(BaseImage *base, const char *reference, const char *architecture, Err *err)
{
    Arena *arena = base->remote.arena;
    Registry *registry = oci_registry_of(&base->remote);
    const char *platform = str_fmt(arena, "linux/%s", architecture);
    Doc *manifest, *config;
    if (!get_manifest(registry, reference, platform, &manifest, err))
        return false;
    const char *sha256 = oci_sha256_of(doc_get_text(doc_get(manifest, "config"), "digest"));
    if (!sha256)
        return err_fail(err, "its manifest is neither OCI's nor version 2 of Docker's");
    if (!get_json(registry, oci_blob_url(registry, sha256), sha256, &config, err))
        return false;
    if (!str_eq(platform_of(arena, config), platform))
        return fail_platform(platform, platform_of(arena, config), err);
    Doc *settings = doc_get(config, "config"), *history = doc_get(config, "history");
    base->image = (OciImage){
        .architecture = architecture,
        .variant = doc_get_text(config, "variant"),
        .settings = settings && settings->kind == DOC_MAP ? settings : doc_new(arena, DOC_MAP),
        .history = history && history->items.len ? history : NULL,
    };
    return read_layers(arena, manifest, config, &base->image, err);
}

bool base_image_open(const Remote *destination, const char *name, const char *architecture,
                     BaseImage *out, Err *err)
{
    ImageName parsed;
    *out = (BaseImage){.label = name};
    return image_name_parse(destination->arena, name, &parsed, err) &&
           ((open_registry(destination, &parsed, out, err) &&
             read_image(out, parsed.reference, architecture, err)) ||
            err_context(err, "cannot use the base image %s", name));
}

/* Within one registry, a blob can join another repository without being sent. A registry may
 * decline, which is no failure. */
static bool try_to_mount(const Registry *from, Registry *to, const OciBlob *blob)
{
    Arena *arena = to->remote->arena;
    const char *path = str_fmt(arena, "blobs/uploads/?mount=sha256%%3A%s&from=%s", blob->sha256,
                               url_escape(arena, from->repository));
    HttpRequest mount = {
        .method = "POST", .repeatable = true, .url = registry_url(to, path), .body = str_of("")};
    Err ignored = err_new(arena);
    return url_same_origin(&from->api, &to->api) && registry_call(to, &mount, &ignored) &&
           mount.status == 201;
}

static bool download(Registry *from, const OciBlob *blob, const char *path, Err *err)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return err_system(err, "cannot write %s", path);
    HttpRequest request = remote_blob_request(&(Object){OBJECT_BLOB, .size = blob->size}, fd);
    request.url = oci_blob_url(from, blob->sha256);
    bool ok = registry_call(from, &request, err);
    close(fd);
    const char *sha256;
    return ok && sha256_file(from->remote->arena, path, &sha256, err) &&
           (str_eq(sha256, blob->sha256) ||
            err_fail(err, "its layer sha256:%s is corrupt", blob->sha256));
}

static bool copy_layer(BaseImage *base, Registry *to, const OciBlob *blob, Err *err)
{
    Registry *from = oci_registry_of(&base->remote);
    bool is_there;
    const char *temp;
    if (!oci_has_blob(to, blob, &is_there, err))
        return false;
    if (is_there || try_to_mount(from, to, blob))
        return true;
    if (!remote_spool_path(to->remote, &temp, err))
        return false;
    notice(to->remote->notices, "Copying a layer of %s, %s", base->label,
           str_from_size(to->remote->arena, blob->size));
    bool ok = download(from, blob, temp, err) && oci_send_file(to, blob, temp, err);
    unlink(temp);
    return ok;
}

bool base_image_copy_layers(BaseImage *base, Registry *to, Err *err)
{
    vec_each (layer, &base->image.layers)
        if (!copy_layer(base, to, &layer->blob, err))
            return err_context(err, "cannot copy the base image %s", base->label);
    return true;
}

void base_image_close(BaseImage *base)
{
    remote_close(&base->remote);
}

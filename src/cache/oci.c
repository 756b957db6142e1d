#include "cache/oci.h"

#include "base/encoding.h"
#include "base/sha256.h"
#include "doc/json.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

#define CONFIG_TYPE "application/vnd.oci.image.config.v1+json"
#define DIGEST_START "sha256:"

const char *oci_architecture(const char *family)
{
    return str_eq(family, "x86_64") ? "amd64" : str_eq(family, "aarch64") ? "arm64" : family;
}

bool oci_tag_is_valid(const char *tag)
{
    enum { LONGEST = 128 };
    bool is_valid = (isalnum((unsigned char)*tag) || *tag == '_') && strlen(tag) <= LONGEST;
    for (const char *c = tag; *c; c++)
        is_valid &= isalnum((unsigned char)*c) || strchr("._-", *c);
    return is_valid;
}

const char *oci_sha256_of(const char *digest)
{
    const char *hex =
        digest && str_starts(digest, DIGEST_START) ? digest + strlen(DIGEST_START) : "";
    return hash_is_hex(hex, 64, 64) ? hex : NULL;
}

static const char *digest_of(Arena *arena, const char *sha256)
{
    return str_fmt(arena, DIGEST_START "%s", sha256);
}

Doc *oci_parse(Arena *arena, Str text)
{
    Err ignored = err_new(arena);
    Doc *doc;
    return json_read_text(arena, text, NULL, &doc, &ignored) ? doc : NULL;
}

Doc *oci_string(Arena *arena, const char *text)
{
    Doc *doc = doc_new_text(arena, text);
    doc->quoted = true;
    return doc;
}

void oci_set_label(Arena *arena, OciImage *image, const char *name, const char *value)
{
    Doc *labels = doc_get(image->settings, "Labels");
    if (!labels || labels->kind != DOC_MAP)
        labels = doc_new(arena, DOC_MAP);
    doc_put(arena, labels, name, oci_string(arena, value));
    doc_put(arena, image->settings, "Labels", labels);
}

const char *oci_blob_url(const Registry *registry, const char *sha256)
{
    return registry_url(registry,
                        str_fmt(registry->remote->arena, "blobs/" DIGEST_START "%s", sha256));
}

const char *oci_manifest_url(const Registry *registry, const char *reference)
{
    return registry_url(registry, str_fmt(registry->remote->arena, "manifests/%s", reference));
}

bool oci_has_blob(Registry *registry, const OciBlob *blob, bool *found, Err *err)
{
    HttpRequest probe = remote_blob_probe();
    probe.url = oci_blob_url(registry, blob->sha256);
    /* Some registries answer 403 for what they do not have. If it is a refusal, the upload says so.
     */
    Err problem = err_new(err->arena);
    if (registry_call_if_there(registry, &probe, found, &problem) || problem.cause == CAUSE_DENIED)
        return true;
    *err = problem;
    return false;
}

/* `put` has the body. A broken upload spoils its session, so another try starts a new one. */
static bool send_blob(Registry *registry, const char *sha256, HttpRequest *put, Err *err)
{
    enum { MOST_SESSIONS = 2 };
    Arena *arena = registry->remote->arena;
    put->method = "PUT";
    vec_push(arena, &put->headers, "Content-Type: application/octet-stream");
    for (int sessions = 1;; sessions++) {
        HttpRequest start = {.method = "POST",
                             .repeatable = true,
                             .url = registry_url(registry, "blobs/uploads/"),
                             .body = str_of("")};
        if (!registry_call(registry, &start, err))
            return false;
        const char *location = map_get(&start.response, "location");
        if (!location)
            return err_fail(err, "the registry did not say where to upload");
        location = registry_resolve(registry, start.url, location);
        put->url = str_fmt(arena, "%s%cdigest=sha256%%3A%s", location,
                           strchr(location, '?') ? '&' : '?', sha256);
        if (registry_call(registry, put, err))
            return true;
        if (sessions == MOST_SESSIONS ||
            !(put->status == 400 || put->status == 404 || put->status == 416))
            return false;
    }
}

bool oci_send_file(Registry *registry, const OciBlob *blob, const char *path, Err *err)
{
    HttpRequest put = {.body_fd = open(path, O_RDONLY | O_CLOEXEC), .body_size = blob->size};
    if (put.body_fd < 0)
        return err_system(err, "cannot read %s", path);
    bool ok = send_blob(registry, blob->sha256, &put, err);
    close(put.body_fd);
    return ok;
}

static Str config_text(Arena *arena, const OciImage *image)
{
    JsonWriter json = {.buf = {.arena = arena}};
    json_begin_map(&json, NULL);
    json_string(&json, "architecture", image->architecture);
    if (image->variant)
        json_string(&json, "variant", image->variant);
    json_string(&json, "os", "linux");
    if (image->created)
        json_string(&json, "created", image->created);
    json_begin_map(&json, "rootfs");
    json_string(&json, "type", "layers");
    json_begin_list(&json, "diff_ids");
    vec_each (layer, &image->layers)
        json_string(&json, NULL, digest_of(arena, layer->diff_id));
    json_end_list(&json);
    json_end_map(&json);
    json_doc(&json, "config", image->settings);
    if (image->history)
        json_doc(&json, "history", image->history);
    json_end_map(&json);
    return json_text(&json);
}

static void write_descriptor(JsonWriter *json, const char *key, const OciBlob *blob)
{
    json_begin_map(json, key);
    json_string(json, "mediaType", blob->type);
    json_string(json, "digest", digest_of(json->buf.arena, blob->sha256));
    json_long(json, "size", (long)blob->size);
    json_end_map(json);
}

static Str manifest_text(Arena *arena, const OciImage *image, const OciBlob *config)
{
    JsonWriter json = {.buf = {.arena = arena}};
    json_begin_map(&json, NULL);
    json_long(&json, "schemaVersion", 2);
    json_string(&json, "mediaType", OCI_IMAGE_TYPE);
    write_descriptor(&json, "config", config);
    json_begin_list(&json, "layers");
    vec_each (layer, &image->layers)
        write_descriptor(&json, NULL, &layer->blob);
    json_end_list(&json);
    json_end_map(&json);
    return json_text(&json);
}

bool oci_send_image(Registry *registry, const OciImage *image, const char *tag, const char **digest,
                    Err *err)
{
    Arena *arena = registry->remote->arena;
    Str config = config_text(arena, image);
    OciBlob blob = {CONFIG_TYPE, sha256_hex(arena, config), config.len};
    HttpRequest put = {.method = "PUT",
                       .url = oci_manifest_url(registry, tag),
                       .headers = STRS("Content-Type: " OCI_IMAGE_TYPE),
                       .body = manifest_text(arena, image, &blob)};
    *digest = digest_of(arena, sha256_hex(arena, put.body));
    return send_blob(registry, blob.sha256, &(HttpRequest){.body = config}, err) &&
           registry_call(registry, &put, err);
}

/* OCI images: their manifests and configs, and how they and their blobs go into a registry. */
#pragma once

#include "cache/registry.h"
#include "doc/doc.h"

#define OCI_IMAGE_TYPE "application/vnd.oci.image.manifest.v1+json"
#define OCI_LAYER_TYPE "application/vnd.oci.image.layer.v1.tar"
/* The tags that end in this are the entries of a cache. */
#define OCI_ENTRY_SUFFIX ".hpcpkg"

typedef struct {
    const char *type; /* its media type */
    const char *sha256;
    uint64_t size;
} OciBlob;

typedef struct {
    OciBlob blob;
    const char *diff_id; /* the SHA-256 of its tar stream, uncompressed */
} OciLayer;

/* An image for Linux. */
typedef struct {
    const char *architecture, *variant; /* "arm64", "v8"; the variant may be NULL */
    const char *created;                /* in RFC 3339; or NULL */
    Doc *settings;                      /* the map with Env, Entrypoint, Labels and so on */
    Doc *history;                       /* a list with an item for each layer; or NULL */
    VEC(OciLayer) layers;               /* lowest first */
} OciImage;

/* The registry of an open remote whose operations are OCI_OPS. */
Registry *oci_registry_of(const Remote *remote);

/* What images call a CPU family: amd64 for x86_64. */
const char *oci_architecture(const char *family);
bool oci_tag_is_valid(const char *tag);
/* The digits of "sha256:HEX". NULL for anything else, and for NULL. */
const char *oci_sha256_of(const char *digest);
/* NULL if the text is not JSON. */
Doc *oci_parse(Arena *arena, Str text);
/* A value that is written as a JSON string. */
Doc *oci_string(Arena *arena, const char *text);
void oci_set_label(Arena *arena, OciImage *image, const char *name, const char *value);

const char *oci_blob_url(const Registry *registry, const char *sha256);
/* `reference` is a tag or a digest. */
const char *oci_manifest_url(const Registry *registry, const char *reference);
bool oci_has_blob(Registry *registry, const OciBlob *blob, bool *found, Err *err);
bool oci_send_file(Registry *registry, const OciBlob *blob, const char *path, Err *err);
/* Writes the config and then the manifest, whose digest it gives. The layers must be there. */
bool oci_send_image(Registry *registry, const OciImage *image, const char *tag, const char **digest,
                    Err *err);

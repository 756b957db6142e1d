/* The name of an image in a registry, as container tools take it. */
#pragma once

#include "base/err.h"

typedef struct {
    const char *scheme; /* "oci" or "oci+http"; NULL if it was not given */
    const char *host;   /* with its port, as from registry_canonical_host */
    const char *repository;
    const char *reference; /* a tag, or a digest */
} ImageName;

/* Reads [SCHEME://][HOST/]NAME[:TAG][@DIGEST]. The defaults are Docker Hub and "latest". */
bool image_name_parse(Arena *arena, const char *text, ImageName *out, Err *err);

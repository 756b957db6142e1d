/* The image that packages are laid on. It may be in OCI's format or in Docker's, in any registry.
 */
#pragma once

#include "cache/oci.h"

typedef struct {
    const char *label; /* as the user has named it */
    Mirror mirror;
    Remote remote;
    OciImage image; /* with OCI's media types */
} BaseImage;

/* Reads the manifest and the config for one architecture, and verifies their digests. A registry
 * that `destination` or a configured mirror is in gets that mirror's scheme and login. `out` must
 * stay in place, and needs base_image_close after a failure too. */
bool base_image_open(const Remote *destination, const char *name, const char *architecture,
                     BaseImage *out, Err *err);
/* Puts the layers into a repository, unless they are there. */
bool base_image_copy_layers(BaseImage *base, Registry *to, Err *err);
void base_image_close(BaseImage *base);

/* Finds the login for an OCI registry: the mirror's `access_pair`, or else what `podman login` or
 * `docker login` has stored. Having none is no error. */
#pragma once

#include "cache/remote.h"

/* Gives the value of an Authorization header, or NULL. `host` is as from registry_host_of. */
bool logins_find(const Remote *remote, const char *host, const char *repository, const char **basic,
                 Err *err);

/* Requests to an OCI registry, with the login that it asks for: Basic, or a bearer token. */
#pragma once

#include "cache/remote.h"

typedef struct {
    Remote *remote;
    Url api; /* https://HOST/v2/REPOSITORY */
    const char *repository;
    const char *basic;         /* the user's credentials, or NULL */
    const char *authorization; /* what the last challenge led to */
} Registry;

bool registry_open(Remote *remote, Registry *out, Err *err);
/* The URL of a path in the repository. */
const char *registry_url(const Registry *registry, const char *path);
/* The URL that a Location or Link header gives, which may be relative. */
const char *registry_resolve(const Registry *registry, const char *base, const char *reference);
bool registry_call(Registry *registry, HttpRequest *request, Err *err);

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

#define DOCKER_HUB "docker.io"

/* "host:port" as logins name it: each name of Docker Hub gives DOCKER_HUB. */
const char *registry_canonical_host(const char *host);
/* That of an oci:// URL. */
const char *registry_host_of(Arena *arena, const Url *url);
bool registry_repository_is_valid(const char *name);

bool registry_open(Remote *remote, Registry *out, Err *err);
/* The URL of a path in the repository. */
const char *registry_url(const Registry *registry, const char *path);
/* The URL that a Location or Link header gives, which may be relative. */
const char *registry_resolve(const Registry *registry, const char *base, const char *reference);
bool registry_call(Registry *registry, HttpRequest *request, Err *err);
/* The same, but status 404 is no failure. */
bool registry_call_if_there(Registry *registry, HttpRequest *request, bool *found, Err *err);

/* The concretizer: a Problem in, a Graph or an explanation out. It sees no store, network or
 * host; what it needs of them it asks for through callbacks, and only when it needs it. */
#pragma once

#include "config/config.h"
#include "recipe/repo.h"

typedef struct {
    void *context;
    /* Sealed nodes of this name that may be reused, best first. NULL: there are none. */
    bool (*reusable)(void *context, const char *name, Nodes *out, Err *err);
    /* The one sealed node whose hash starts like this. */
    bool (*by_hash)(void *context, const char *prefix, Node **out, Err *err);
    /* As host_gpus, host_known_gpus and host_check_gpu. */
    Strs (*native_gpus)(void *context, GpuKind kind);
    bool (*known_gpus)(void *context, GpuKind kind, Strs *out, Err *err);
    bool (*check_gpu)(void *context, GpuKind kind, const GpuArch *arch, Err *err);
} World;

typedef struct {
    Specs requests; /* solved together: a root for each, in order */
    Repos *repos;
    const Config *config;
    const Facts *facts;
    World world;
    bool allow_deprecated;
    bool test_roots; /* include the roots' test dependencies */
    const Notices *notices;
} Problem;

/*
 * Reused nodes come back as they are, with all below them. New ones, externals included, are not
 * yet sealed, and have no `source` or `rules`. A refusal is ERR_NO_SOLUTION, with the clashing
 * constraints as its detail and the nearest requests that solve as its hint.
 */
bool concretize(Arena *arena, const Problem *problem, Graph *out, Err *err);

typedef struct {
    const char *heading;
    Strs lines;
} Explanation;
typedef VEC(Explanation) Explanations;

/* Solves, and says why a package is in the graph, why not at a newer version, and why not with
 * its default variants. */
bool concretize_why(Arena *arena, const Problem *problem, const char *package, Explanations *out,
                    Err *err);

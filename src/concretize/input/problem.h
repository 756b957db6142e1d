/* What the concretizer is given. */
#pragma once

#include "concretize/input/precedent.h"
#include "concretize/sat/sat.h"
#include "config/config.h"
#include "recipe/repo.h"

/* How the concretizer asks about the store, the build caches and the host. */
typedef struct {
    void *context;
    /* Lists the sealed nodes of this name that may be reused, best first. If it is NULL, nothing
     * is reused. */
    bool (*reusable)(void *context, const char *name, Nodes *out, Err *err);
    /* Finds the one sealed node whose hash starts with the prefix. */
    bool (*by_hash)(void *context, const char *prefix, Node **out, Err *err);
    /* These answer as host_gpus, host_known_gpus and host_check_gpu do. */
    Strs (*native_gpus)(void *context, GpuKind kind);
    bool (*known_gpus)(void *context, GpuKind kind, Strs *out, Err *err);
    bool (*check_gpu)(void *context, GpuKind kind, const GpuArch *arch, Err *err);
} World;

typedef struct {
    Arena *arena;   /* holds the problem, and lasts as long as the nodes that the world gives */
    Specs requests; /* solved together: a root for each, in order */
    /* Sealed roots that the answer has to agree with, as if they were requested by hash. A package
     * or a virtual that they link or run can only be what it is there. */
    Nodes locked;
    Map offered; /* name to the sealed Nodes that are reused ahead of the world's, even with none */
    /* If set, a selection adds the catalog's sticky_values here, and a solve starts with them. That
     * saves it the restart that the selection needed, and does not change its answer. */
    Map *sticky_values;
    Repos *repos;
    const Config *config;
    const Facts *facts;
    World world;
    bool allow_deprecated;
    bool test_roots;              /* include the roots' test dependencies */
    bool skips_explanation;       /* of a refusal, which then has only its kind */
    bool selects_hopefully;       /* only for a selection; see search/select.h */
    const Precedents *precedents; /* NULL except in an upgrade */
    const Notices *notices;
    Progress progress;
} Problem;

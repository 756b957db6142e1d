/* What the files that implement repo.h share. */
#pragma once

#include "recipe/index/repo_index.h"
#include "recipe/repo.h"

/* The lists of recipes/repo.yaml. */
typedef struct {
    Strs toolchain, yielding;
} Manifest;

struct Repos {
    Arena *arena;
    VEC(RepoIndex *) indexes;
    RepoIndex *bundled;  /* it serves only the toolchain, unless it is among `indexes` */
    RepoIndex *upstream; /* of spack-packages; or NULL */
    bool uses_bundled, may_lack_providers;
    Manifest manifest;
    SpackDriver spack; /* for all Spack repositories together */
    const char *mixin_dir;
    Recipe *interconnect_mixin; /* once it is needed */
    Map recipes;                /* name to Recipe, or to NULL if there is none */
    Map yaml;                   /* the same, among YAML recipes alone */
    Map providers;              /* virtual to Strs */
    Map with_versions;          /* a path and versions, to the Recipe that has them too */
};

/* The repository in which a name is found, or NULL. */
RepoIndex *repos_home_of(Repos *repos, const char *name);

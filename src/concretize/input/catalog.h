/* What is known of each package name before solving. Everything is read on first use, since a
 * request touches few of a repository's recipes. One catalog serves all solvers of a request. */
#pragma once

#include "concretize/input/problem.h"
#include "concretize/sat/sat.h"
#include "recipe/interconnect.h"

/* An external or an install: a way to have a package without building it. */
typedef struct {
    Node *node;
    const External *external; /* NULL for an install, and for the external of a pinned install */
    bool pinned;              /* named by a /hash of the request, or linked by such an install */
} Candidate;
typedef VEC(Candidate) Candidates;

/* A recipe in place of the one that a name finds; see stand_in.h. */
typedef struct {
    const Recipe *recipe;
    const char *why; /* for the notice; NULL if a spec names its namespace */
} StandIn;

typedef struct PackageInfo PackageInfo;
typedef VEC(PackageInfo *) PackageInfos;

struct PackageInfo {
    const char *name;
    size_t id;                   /* counts up from 0 */
    const PackageConfig *config; /* or NULL */

    /* catalog_recipe, catalog_providers and candidates_of fill these in. */
    bool has_recipe, has_providers, has_candidates;
    const Recipe *recipe;
    PackageInfos providers;
    bool is_placeholder; /* see catalog_placeholder */
    Candidates candidates;
};

typedef struct {
    Arena *arena;
    const Problem *problem;
    Facts facts;              /* with the target and the network that the request chose */
    const PackageConfig *all; /* config's `packages: all`, or NULL */
    Map packages;             /* name to PackageInfo */
    Map stand_ins;            /* name to StandIn, where repos_find is overruled */
    bool keeps_choices;       /* no dependent can call for another stand-in */
    Map pins;                 /* name to the Nodes that are pinned */
    Map locked;               /* name of a package or a virtual to the Nodes that it may be */
    Map refs;                 /* see catalog_refs */
    bool has_refs;
    Map arch_kinds; /* variant name to a VariantRule that gives it GPU architectures */
    Strs native[3]; /* this machine's GPU architectures, by GpuKind */
    bool has_native[3];
    Strs all_archs[3];   /* what `all` stands for, once that is known */
    Map sticky_values;   /* variant name to the Strs that something sets it to */
    bool hides_installs; /* see candidates_hide_installs */
    bool builds_nothing; /* every package counts as unbuildable */
    bool is_selecting;   /* any request may be left out; see search/select.h */
    InterconnectJudge judge;
    Budget budget;
    Err *err;
    bool failed; /* the first failure stays in `err`; later look-ups find nothing */
} Catalog;

/* Returns the entry for a name, and creates it if need be. The name need not be a known one. */
PackageInfo *catalog_lookup(Catalog *catalog, const char *name);
/* Returns the recipe, or NULL for a virtual and for a package with only externals or installs. */
const Recipe *catalog_recipe(Catalog *catalog, PackageInfo *info);
/* Returns the git refs that the requests and config ask for, as unlisted_refs does. */
const Map *catalog_refs(Catalog *catalog);
/* Gives a recipe that has been read its dependencies on the plugins for the graph's network. */
void catalog_add_plugins(Catalog *catalog, PackageInfo *info);
/* Returns the providers, sorted by name. Only a virtual has any. */
PackageInfos catalog_providers(Catalog *catalog, PackageInfo *info);
/* Returns the entry that stands for any provider of the virtual that an outdated recipe index
 * lacks, or NULL if there can be none that matters. It has no recipe, and is never in an answer. */
PackageInfo *catalog_placeholder(Catalog *catalog, const PackageInfo *virtual_info);
/* Returns why the package cannot be built, with its place in `*loc`, or NULL if it can be. */
const char *catalog_unbuildable(Catalog *catalog, PackageInfo *info, Loc *loc);
/* Says whether a recipe builds nothing, and is no compiler. */
bool catalog_is_only_for_externals(const Recipe *recipe);
/* Says whether the package is external-only and has no candidate. Call candidates_of first. */
bool catalog_is_undeclared(const PackageInfo *info);

/* Returns the index of the first range in config's `version` list that contains the version, or
 * the length of the list if none does. */
size_t catalog_version_rank(const Catalog *catalog, const PackageInfo *info, Version version);
/* Returns the values that config prefers for a variant, or NULL. */
const Term *catalog_preferred_values(const Catalog *catalog, const PackageInfo *info,
                                     const char *variant);
/* Returns false if an unconditional `require` on the virtual names only other providers. */
bool catalog_allows_provider(const PackageInfo *virtual_info, const PackageInfo *provider);
/* Returns those specs of an entry under `packages: all` that apply to a recipe. A spec does not
 * apply if the recipe lacks a variant or a dependency that it names. */
Specs catalog_applicable_specs(Arena *arena, const Recipe *recipe, Specs specs);

/* Records that something may set a sticky variant of this name to the value, so that packages
 * opened from now on get a literal for it. */
void catalog_note_sticky_value(Catalog *catalog, const char *variant, const char *value);
/* Adds one map of such values to another, with copies of the strings. */
void sticky_values_merge(Arena *arena, const Map *from, Map *to);

/* Says whether an external's attributes name a compiler for this language. */
bool external_compiles(const Map *attributes, const char *virtual_name);
/* Says whether the name is c, cxx or fortran. */
bool virtual_is_language(const char *name);
/* Says whether `${variant}` passes this value on to a dependency; `none` and `auto` stay behind. */
bool value_is_forwarded(const char *value);

/* Repositories of recipes and of Spack's packages. A recipe is read when it is first asked for.
 *
 * They are searched in the order given, with two exceptions. A site's Spack repository comes before
 * the bundled one. spack-packages itself comes last, but it takes the place of the bundled recipes
 * that recipes/repo.yaml says yield to it. */
#pragma once

#include "recipe/recipe.h"
#include "recipe/spack/driver.h"

typedef struct Repos Repos;

typedef struct {
    Strs dirs;             /* "builtin" names the bundled repository */
    const char *data_root; /* holds recipes/ and data/mixins/ */
    const char *cache_dir; /* for indexes; it may be absent or read-only */
    Confiner confiner;     /* for reading Spack's packages */
    const Notices *notices;
} ReposOptions;

/* The toolchain that mixins depend on (recipes/repo.yaml lists it) is found in the bundled
 * repository even when that is not among `dirs`, unless another one has the name. */
bool repos_open(Arena *arena, const ReposOptions *options, Repos **out, Err *err);
/* Fails for a directory that must not be written to, such as a repository of a newer format. */
bool repo_check_format(Arena *arena, const char *dir, Err *err);
/* Fails for a directory that repos_open would refuse. */
bool repo_check(Arena *arena, const char *dir, Err *err);
/* Whether a directory has a recipe, or a file that marks it as a repository of either kind. */
bool repo_is_marked_or_filled(Arena *arena, const char *dir);
/* Records the error for a directory that is not so. Returns false. */
bool repo_fail_unfilled(Arena *arena, const char *dir, Err *err);
/* Brings the index of spack-packages up to date, if that is in use. */
bool repos_index_upstream(Repos *repos, Err *err);
/* The mixin that lists the network plugins, as a recipe that uses nothing else. */
bool repos_interconnect_mixin(Repos *repos, const Recipe **out, Err *err);
/* The roots of the Spack repositories, highest precedence first. */
Strs repos_spack_roots(const Repos *repos);
const SpackDriver *repos_spack_driver(const Repos *repos);

/* In the next three, `name` may start with the namespace of a Spack repository: builtin.nccl. */

/* The file that repos_find would read, or NULL. */
const char *repos_locate(Repos *repos, const char *name);
/* `*out` is NULL if there is no such package; a broken recipe is a failure. A broken
 * Spack package is found, with its fault. */
bool repos_find(Repos *repos, const char *name, const Recipe **out, Err *err);
/* As repos_find, but any broken package is an error, and so is an unknown one. */
bool repos_get(Repos *repos, const char *name, const Recipe **out, Err *err);
/* Whether the name finds a Spack package. It starts no Python. */
bool repos_is_spacks(Repos *repos, const char *name);
/* As repos_find, for the `detect` key. Where the name is a Spack package's, it finds the YAML
 * recipe that this hides, if any, and so starts no Python. */
bool repos_find_detectable(Repos *repos, const char *name, const Recipe **out, Err *err);
/* Whether the name finds a recipe that is neither bundled nor in spack-packages. */
bool repos_is_sites_own(Repos *repos, const char *name);
/* Whether the name finds a bundled recipe while spack-packages is in use. */
bool repos_has_stand_in(Repos *repos, const char *name);
/* All such names. */
bool repos_stand_in_names(Repos *repos, Strs *out, Err *err);
/* The Spack package that can stand in for a bundled recipe which repos_find gives; or NULL. */
bool repos_find_stand_in(Repos *repos, const char *name, const Recipe **out, Err *err);
/* Replaces `*recipe` with the result of recipe_with_versions. */
bool repos_add_versions(Repos *repos, Versions versions, const Recipe **recipe, Err *err);
/* The recipe that a node came from, which need not be the one that its name finds now; or NULL. An
 * external has a YAML recipe if there is one, since that knows the layout of its prefix. */
bool repos_find_for(Repos *repos, const Node *node, const Recipe **out, Err *err);
/* As repos_find_for, but it is an error if the recipe is gone or broken. */
bool repos_get_for(Repos *repos, const Node *node, const Recipe **out, Err *err);
/* As recipe_select. It adds the patches that the node's dependents put on it, and to a Spack
 * package the ABI and the vars of its YAML namesake, which other recipes read. */
bool repos_select(Repos *repos, const Recipe *recipe, const Node *node, const Facts *facts,
                  BuildRules *out, Err *err);
/* Sorted names of the packages in `dirs`. */
bool repos_names(Repos *repos, Strs *out, Err *err);
/* Sorted names of the packages that can provide a virtual; none if it is not one. */
bool repos_providers(Repos *repos, const char *virtual_name, Strs *out, Err *err);

/* Listing a virtual's providers reliably means checking every recipe for changes, since an edit can
 * make any of them a provider. Between repos_trust_index and repos_confirm, repos_providers answers
 * from the cached index instead. If an answer that matters was stale, repos_confirm sets
 * `*outdated` and the caller must redo its work. */
void repos_trust_index(Repos *repos);
/* Whether a repository is so large that it is checked only as far as the next two calls ask. */
bool repos_may_lack_providers(const Repos *repos);
/* Declares that a missing provider matters only if it is one of these, or a recipe that is read. */
void repos_suspect(Repos *repos, Strs names);
/* Takes that back: any missing provider could matter. */
void repos_need_all_providers(Repos *repos);
/* Declares that no result relies on the answers given so far. */
void repos_forget_answers(Repos *repos);
bool repos_confirm(Repos *repos, bool *outdated, Err *err);

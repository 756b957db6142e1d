/* Reads the recipes of one repository through a cached index that updates itself. The recipe files
 * are authoritative: a missing or damaged cache only costs time. */
#pragma once

#include "recipe/recipe.h"
#include "recipe/spack/checkout.h"
#include "recipe/spack/driver.h"

typedef struct RepoIndex RepoIndex;

/* Reads nothing yet. `cache_dir` may be NULL. */
RepoIndex *repo_index_open(Arena *arena, const char *dir, const char *mixin_dir,
                           const char *cache_dir);
/* The same for a repository of Spack's. `driver` names those that its packages may import. */
RepoIndex *repo_index_open_spack(Arena *arena, const SpackRepo *repo, const SpackDriver *driver,
                                 const char *cache_dir);
/* The namespace of a Spack repository; NULL for one of YAML recipes. */
const char *repo_index_namespace(const RepoIndex *index);
bool repo_index_has(RepoIndex *index, const char *name);
/* Where the recipe is, or would be. */
const char *repo_index_path(RepoIndex *index, const char *name);
/* `*out` is NULL if there is no such package. */
bool repo_index_find(RepoIndex *index, const char *name, Recipe **out, Err *err);
/* These two append to `out`. A broken recipe that appears to provide the virtual is listed too, so
 * that its error gets reported. */
bool repo_index_names(RepoIndex *index, Strs *out, Err *err);
bool repo_index_providers(RepoIndex *index, const char *virtual_name, Strs *out, Err *err);

/* Makes repo_index_providers answer from the cached index, unchecked. Returns true if the index is
 * so large that the caller should choose between the next two, which start checks on other threads.
 */
bool repo_index_trust(RepoIndex *index);
void repo_index_check_all(RepoIndex *index);
void repo_index_check_some(RepoIndex *index, Strs names);
/* Says whether it answers unchecked. It does not if all its recipes were checked earlier. */
bool repo_index_is_trusted(const RepoIndex *index);
/* Keeps the trust only if it was enough to check some recipes, and neither those nor any that was
 * read have changed. Otherwise the next list of providers waits for all to be checked. */
void repo_index_review_trust(RepoIndex *index);
void repo_index_end_trust(RepoIndex *index);

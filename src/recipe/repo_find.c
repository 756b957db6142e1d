/* Finds the recipe that a name or a node stands for. */
#include "base/path.h"
#include "recipe/repo_internal.h"
#include "recipe/unlisted.h"
#include "spec/working_tree.h"

bool repos_index_upstream(Repos *repos, Err *err)
{
    return !repos->upstream || repo_index_names(repos->upstream, &(Strs){0}, err);
}

bool repos_interconnect_mixin(Repos *repos, const Recipe **out, Err *err)
{
    bool ok = repos->interconnect_mixin ||
              recipe_load_text(repos->arena, repos->mixin_dir, str_of("use: [interconnect]"),
                               repos->mixin_dir, &repos->interconnect_mixin, err);
    *out = repos->interconnect_mixin;
    return ok;
}

const SpackDriver *repos_spack_driver(const Repos *repos)
{
    return &repos->spack;
}

Strs repos_spack_roots(const Repos *repos)
{
    return repos->spack.repos;
}

static bool yields(Repos *repos, const RepoIndex *index, const char *name)
{
    return index == repos->bundled && repos->upstream &&
           strs_contain(repos->manifest.yielding, name) && repo_index_has(repos->upstream, name);
}

static RepoIndex *index_of_namespace(const Repos *repos, const char *name, size_t length)
{
    vec_each (index, &repos->indexes) {
        const char *own = repo_index_namespace(*index);
        if (own && strlen(own) == length && !strncmp(own, name, length))
            return *index;
    }
    return NULL;
}

static const char *without_namespace(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

RepoIndex *repos_home_of(Repos *repos, const char *name)
{
    const char *bare = without_namespace(name);
    if (bare != name) {
        RepoIndex *index = index_of_namespace(repos, name, (size_t)(bare - 1 - name));
        return index && repo_index_has(index, bare) ? index : NULL;
    }
    vec_each (index, &repos->indexes)
        if (repo_index_has(*index, name) && !yields(repos, *index, name))
            return *index;
    bool is_toolchain = !repos->uses_bundled && strs_contain(repos->manifest.toolchain, name);
    return is_toolchain ? repos->bundled : NULL;
}

const char *repos_locate(Repos *repos, const char *name)
{
    RepoIndex *home = repos_home_of(repos, name);
    return home ? repo_index_path(home, without_namespace(name)) : NULL;
}

/* Finds a YAML recipe that may be hidden by a Spack package. For the sake of such a package, the
 * bundled repository counts even if it is not in use. */
static bool find_yaml(Repos *repos, const char *name, const Recipe **out, Err *err)
{
    const MapEntry *known = map_find(&repos->yaml, name);
    Recipe *recipe = known ? known->value : NULL;
    if (!known) {
        vec_each (index, &repos->indexes)
            if (!recipe && !repo_index_namespace(*index) &&
                !repo_index_find(*index, name, &recipe, err))
                return false;
        if (!recipe && !repos->uses_bundled && !repo_index_find(repos->bundled, name, &recipe, err))
            return false;
        map_put(repos->arena, &repos->yaml, str_dup(repos->arena, name), recipe);
    }
    *out = recipe;
    return true;
}

bool repos_find(Repos *repos, const char *name, const Recipe **out, Err *err)
{
    const MapEntry *known = map_find(&repos->recipes, name);
    *out = known ? known->value : NULL;
    if (known)
        return true;
    RepoIndex *home = repos_home_of(repos, name);
    Recipe *recipe = NULL;
    if (home && !repo_index_find(home, without_namespace(name), &recipe, err))
        return false;
    if (recipe && recipe->spack) {
        recipe->spack->repos = repos->spack.repos;
        /* Without the bundled stack, +cuda stays where it is put, so the graph is Spack's own. */
        vec_each (rule, &recipe->variants)
            rule->propagate &= repos->uses_bundled || rule->architectures;
        map_put(repos->arena, &repos->recipes,
                str_fmt(repos->arena, "%s.%s", recipe->spack->repo, recipe->name), recipe);
    }
    map_put(repos->arena, &repos->recipes, str_dup(repos->arena, name), recipe);
    *out = recipe;
    return true;
}

bool repos_is_spacks(Repos *repos, const char *name)
{
    const RepoIndex *home = repos->spack.repos.len ? repos_home_of(repos, name) : NULL;
    return home && repo_index_namespace(home);
}

bool repos_find_detectable(Repos *repos, const char *name, const Recipe **out, Err *err)
{
    return repos_is_spacks(repos, name) ? find_yaml(repos, name, out, err)
                                        : repos_find(repos, name, out, err);
}

bool repos_is_sites_own(Repos *repos, const char *name)
{
    const RepoIndex *home = repos_home_of(repos, name);
    return home && home != repos->bundled && home != repos->upstream;
}

bool repos_has_stand_in(Repos *repos, const char *name)
{
    return repos->upstream && repos_home_of(repos, name) == repos->bundled;
}

bool repos_stand_in_names(Repos *repos, Strs *out, Err *err)
{
    Strs names = {0};
    *out = (Strs){0};
    if (repos->upstream && !repo_index_names(repos->bundled, &names, err))
        return false;
    vec_each (name, &names)
        if (repos_has_stand_in(repos, *name))
            vec_push(repos->arena, out, *name);
    return true;
}

bool repos_find_stand_in(Repos *repos, const char *name, const Recipe **out, Err *err)
{
    *out = NULL;
    return !repos_has_stand_in(repos, name) ||
           repos_find(repos, str_fmt(repos->arena, SPACK_UPSTREAM ".%s", name), out, err);
}

bool repos_add_versions(Repos *repos, Versions versions, const Recipe **recipe, Err *err)
{
    Arena *arena = repos->arena;
    const char *key = (*recipe)->path;
    /* The recipe outlives the versions, which may be in a solver's arena. */
    Versions kept = {0};
    vec_each (version, &versions) {
        Version copy = *version;
        copy.text = str_dup(arena, copy.text);
        copy.key = str_dup(arena, copy.key);
        vec_push(arena, &kept, copy);
        key = str_fmt(arena, "%s %s", key, version_format(arena, copy));
    }
    const Recipe *known = map_get(&repos->with_versions, key);
    if (!known && !recipe_with_versions(arena, *recipe, kept, repos->mixin_dir, &known, err))
        return false;
    map_put(arena, &repos->with_versions, key, *recipe = known);
    return true;
}

/* A node from a git ref or a working tree has its version whether or not the recipe lists it. */
static bool add_version_of(Repos *repos, const Node *node, const Recipe **recipe, Err *err)
{
    if (!*recipe || !(node->version.has_ref ? recipe_repository(repos->arena, *recipe)
                                            : node_working_tree(node)))
        return true;
    Version version = node->version;
    return repos_add_versions(repos, (Versions){.items = &version, .len = 1}, recipe, err);
}

bool repos_find_for(Repos *repos, const Node *node, const Recipe **out, Err *err)
{
    const char *repo = node_namespace(repos->arena, node);
    return (repo ? repos_find(repos, str_fmt(repos->arena, "%s.%s", repo, node->name), out, err)
                 : repos_find_detectable(repos, node->name, out, err)) &&
           add_version_of(repos, node, out, err);
}

/* Adds the patches of one dependent, in its order. Two dependents may bring the same patch. */
static bool add_patches_of(Repos *repos, const char *dependent, const Node *node,
                           const Facts *facts, Strs *added, BuildRules *rules, Err *err)
{
    const Variant *tags = variants_find(&node->flags, PATCHES_TERM);
    const Recipe *recipe;
    if (!repos_find(repos, dependent, &recipe, err))
        return false;
    for (size_t i = 0; recipe && recipe->spack && i < recipe->spack->dependency_patches.len; i++) {
        const DependencyPatch *patch = &recipe->spack->dependency_patches.items[i];
        const char *content = strchr(patch->tag, ':');
        if (!strs_contain(tags->values, patch->tag) || strs_contain(*added, content) ||
            !cond_holds(patch->when, node, facts))
            continue;
        vec_push(repos->arena, added, content);
        vec_push(repos->arena, &rules->patches, patch->patch);
    }
    return true;
}

bool repos_select(Repos *repos, const Recipe *recipe, const Node *node, const Facts *facts,
                  BuildRules *out, Err *err)
{
    Arena *arena = repos->arena;
    const Recipe *namesake = NULL;
    *out = recipe_select(arena, recipe, node, facts);
    if (recipe->spack && !find_yaml(repos, recipe->name, &namesake, err))
        return false;
    if (namesake) {
        BuildRules yaml = recipe_select(arena, namesake, node, facts);
        out->vars = yaml.vars;
        out->abi = yaml.abi;
        out->abi_libraries = yaml.abi_libraries;
    }
    const Variant *tags = variants_find(&node->flags, PATCHES_TERM);
    Strs added = {0};
    for (size_t i = 0; tags && i < tags->values.len; i++) {
        const char *tag = tags->values.items[i];
        if (!add_patches_of(repos, str_slice(arena, tag, strcspn(tag, ":")), node, facts, &added,
                            out, err))
            return false;
    }
    return true;
}

static bool fail_in_namespace(Repos *repos, const char *name, Err *err)
{
    const char *bare = without_namespace(name);
    int length = (int)(bare - 1 - name);
    if (index_of_namespace(repos, name, (size_t)length)) {
        (void)err_usage(err, "the namespace %.*s has no package '%s'", length, name, bare);
        return err_hint(err, "'hpcpkg list' shows the available packages");
    }
    (void)err_usage(err, "no Spack repository has the namespace '%.*s'", length, name);
    return err_hint(err, "add it with 'hpcpkg repo add', or write just %s", bare);
}

bool repos_get(Repos *repos, const char *name, const Recipe **out, Err *err)
{
    Strs names = {0}, providers = {0};
    if (!repos_find(repos, name, out, err))
        return false;
    if (*out && (*out)->spack && (*out)->spack->fault)
        return err_at(err, (*out)->spack->fault_loc, "cannot load %s: %s", name,
                      (*out)->spack->fault);
    if (*out)
        return true;
    if (without_namespace(name) != name)
        return fail_in_namespace(repos, name, err);
    if (!repos_providers(repos, name, &providers, err) || !repos_names(repos, &names, err))
        return false;
    if (providers.len) {
        (void)err_usage(err, "'%s' is a virtual package, with no recipe of its own", name);
        return err_hint(err, "it is provided by: %s", strs_join(err->arena, providers, ", "));
    }
    (void)err_usage(err, "unknown package '%s'", name);
    if (str_nearest(name, names))
        return err_suggest(err, name, names);
    return err_hint(err, "'hpcpkg list' shows the available packages");
}

bool repos_get_for(Repos *repos, const Node *node, const Recipe **out, Err *err)
{
    const char *repo = node_namespace(repos->arena, node);
    if (repo)
        return repos_get(repos, str_fmt(repos->arena, "%s.%s", repo, node->name), out, err) &&
               add_version_of(repos, node, out, err);
    return repos_find_for(repos, node, out, err) &&
           (*out || (repos_get(repos, node->name, out, err) &&
                     err_usage(err, "%s came from a recipe.yaml that no repository has any more",
                               node_label(repos->arena, node))));
}

bool repos_names(Repos *repos, Strs *out, Err *err)
{
    *out = (Strs){0};
    vec_each (index, &repos->indexes)
        if (!repo_index_names(*index, out, err))
            return false;
    strs_sort_unique(out);
    return true;
}

/* Leaves out a provider that an earlier repository hides behind a recipe of the same name. */

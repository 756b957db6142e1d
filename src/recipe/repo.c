#include "recipe/repo.h"

#include "base/file.h"
#include "base/path.h"
#include "doc/yaml.h"
#include "recipe/index/repo_index.h"
#include "recipe/unlisted.h"
#include "spec/working_tree.h"

#include <dirent.h>
#include <errno.h>

enum { REPO_FORMAT = 1 };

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

/* Reads the optional repo.yaml. */
static bool read_manifest(Arena *arena, const char *dir, Manifest *out, Err *err)
{
    const char *path = path_join(arena, dir, "repo.yaml");
    Doc *doc;
    long format = REPO_FORMAT;
    if (!file_may_exist(path))
        return true;
    if (!yaml_read_file(arena, path, &doc, err) ||
        !doc_long(doc_get(doc, "format"), "'format'", &format, err))
        return err_forgive_absence(err);
    if (format > REPO_FORMAT) {
        err_record(err, ERR_USAGE, doc_get(doc, "format")->loc,
                   "this repository has format %ld, but this hpcpkg supports only up to %d", format,
                   REPO_FORMAT);
        return err_hint(err, "upgrade hpcpkg");
    }
    return doc_check_keys(doc, "repo.yaml", STRS("format", "toolchain", "yield_to_spack"), err) &&
           doc_strs(arena, doc_get(doc, "toolchain"), "a package", &out->toolchain, err) &&
           doc_strs(arena, doc_get(doc, "yield_to_spack"), "a package", &out->yielding, err);
}

bool repo_check_format(Arena *arena, const char *dir, Err *err)
{
    SpackRepos found = {0};
    if (!spack_repos_find(arena, dir, &found, err))
        return false;
    if (!found.len)
        return read_manifest(arena, dir, &(Manifest){0}, err);
    (void)err_usage(err, "%s is a Spack repository, which holds no recipe.yaml", dir);
    return err_hint(err, "give a directory of your own for recipes");
}

bool repo_is_marked_or_filled(Arena *arena, const char *dir)
{
    if (file_exists(path_join(arena, dir, "repo.yaml")) ||
        file_exists(path_join(arena, dir, "spack-repo-index.yaml")))
        return true;
    DIR *listing = opendir(dir);
    bool found = false;
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = *entry->d_name != '.' &&
                !file_is_absent(str_fmt(arena, "%s/%s/recipe.yaml", dir, entry->d_name));
    if (listing)
        closedir(listing);
    return found;
}

bool repo_fail_unfilled(Arena *arena, const char *dir, Err *err)
{
    (void)err_usage(err, "%s has no recipes and no Spack packages", dir);
    Strs patterns = STRS("../repo.yaml", "../../repo.yaml", "*/repo.yaml", "*/*/repo.yaml");
    vec_each (pattern, &patterns) {
        Strs found = dir_glob(arena, dir, *pattern);
        if (found.len)
            return err_hint(err, "the nearest repository is %s",
                            path_dir(arena, path_absolute(arena, found.items[0])));
    }
    return err_hint(err, "a repository holds NAME/recipe.yaml, or Spack's repo.yaml and packages/; "
                         "a new one starts as an empty directory");
}

static bool check_is_repository(Arena *arena, const char *dir, Err *err)
{
    struct stat info = {0};
    if (stat(dir, &info) != 0 && errno_is_fault(errno))
        return err_system(err, "cannot read the repository %s", dir);
    if (!S_ISDIR(info.st_mode)) {
        (void)err_usage(err, "there is no repository at %s", dir);
        return err_hint(
            err, "a repository is a directory that holds NAME/recipe.yaml, or one of Spack's");
    }
    if (file_exists(path_join(arena, dir, "recipe.yaml"))) {
        (void)err_usage(err, "%s is one recipe, not a repository", dir);
        return err_hint(err, "give the directory above it: %s", path_dir(arena, dir));
    }
    /* `create` fills a directory that is still empty. */
    if (repo_is_marked_or_filled(arena, dir) || !dir_glob(arena, dir, "*").len)
        return true;
    return repo_fail_unfilled(arena, dir, err);
}

/* A directory of either kind. */
typedef struct {
    const char *dir;
    const SpackRepo *spack;
} Place;
typedef VEC(Place) Places;

static bool is_upstream(const Place *place)
{
    return place->spack && str_eq(place->spack->name, SPACK_UPSTREAM);
}

static void add_place(Arena *arena, Places *places, Place place)
{
    vec_each (earlier, places)
        if (str_eq(earlier->dir, place.dir))
            return;
    vec_push(arena, places, place);
}

static bool find_places(Arena *arena, Strs dirs, const char *bundled, Places *out, Err *err)
{
    vec_each (it, &dirs) {
        const char *dir = str_eq(*it, "builtin") ? bundled : path_absolute(arena, *it);
        SpackRepos found = {0};
        if (!check_is_repository(arena, dir, err) ||
            (!str_eq(dir, bundled) &&
             (!spack_repos_find(arena, dir, &found, err) ||
              (!found.len && !read_manifest(arena, dir, &(Manifest){0}, err)))))
            return false;
        if (!found.len)
            add_place(arena, out, (Place){dir, NULL});
        vec_each (repo, &found)
            add_place(arena, out, (Place){repo->root, repo});
    }
    return true;
}

bool repo_check(Arena *arena, const char *dir, Err *err)
{
    return find_places(arena, STRS(dir), "", &(Places){0}, err);
}

static Places order_places(Arena *arena, Places given, const char *bundled)
{
    Places ordered = {0};
    vec_each (place, &given) {
        vec_each (site, &given)
            if (str_eq(place->dir, bundled) && site->spack && !is_upstream(site))
                add_place(arena, &ordered, *site);
        if (!is_upstream(place))
            add_place(arena, &ordered, *place);
    }
    vec_each (place, &given)
        add_place(arena, &ordered, *place);
    return ordered;
}

/* Python can import only one repository of a namespace, so a later one is hidden whole. */
static Places drop_hidden(Arena *arena, Places places)
{
    Places kept = {0};
    Strs names = {0};
    vec_each (place, &places) {
        if (place->spack && strs_contain(names, place->spack->name))
            continue;
        vec_push(arena, &kept, *place);
        if (place->spack)
            vec_push(arena, &names, place->spack->name);
    }
    return kept;
}

static RepoIndex *open_spack(Repos *repos, const Place *place, const ReposOptions *options,
                             const char *data_root)
{
    repos->spack =
        (SpackDriver){data_root, repos->spack.repos, options->confiner, options->notices};
    SpackDriver driver = repos->spack;
    /* spack-packages imports from no other repository, so one index serves it under any of them. */
    if (is_upstream(place)) {
        driver.repos = (Strs){0};
        vec_push(repos->arena, &driver.repos, place->dir);
    }
    return repo_index_open_spack(repos->arena, place->spack, &driver, options->cache_dir);
}

bool repos_open(Arena *arena, const ReposOptions *options, Repos **out, Err *err)
{
    Repos *repos = *out = arena_make(arena, Repos);
    repos->arena = arena;
    const char *root = path_absolute(arena, options->data_root);
    const char *bundled = path_join(arena, root, "recipes");
    const char *mixin_dir = repos->mixin_dir = path_join(arena, root, "data/mixins");
    Places places = {0};
    if (!find_places(arena, options->dirs, bundled, &places, err))
        return false;
    places = drop_hidden(arena, order_places(arena, places, bundled));
    vec_each (place, &places)
        if (place->spack)
            vec_push(arena, &repos->spack.repos, place->dir);
    repos->bundled = repo_index_open(arena, bundled, mixin_dir, options->cache_dir);
    vec_each (place, &places) {
        RepoIndex *index = repos->bundled;
        if (place->spack)
            index = open_spack(repos, place, options, root);
        else if (!str_eq(place->dir, bundled))
            index = repo_index_open(arena, place->dir, mixin_dir, options->cache_dir);
        repos->uses_bundled |= index == repos->bundled;
        repos->upstream = is_upstream(place) ? index : repos->upstream;
        vec_push(arena, &repos->indexes, index);
    }
    return read_manifest(arena, bundled, &repos->manifest, err);
}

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

/* Returns the repository in which a name is found, or NULL. */
static RepoIndex *home_of(Repos *repos, const char *name)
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
    RepoIndex *home = home_of(repos, name);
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
    RepoIndex *home = home_of(repos, name);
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
    const RepoIndex *home = repos->spack.repos.len ? home_of(repos, name) : NULL;
    return home && repo_index_namespace(home);
}

bool repos_find_detectable(Repos *repos, const char *name, const Recipe **out, Err *err)
{
    return repos_is_spacks(repos, name) ? find_yaml(repos, name, out, err)
                                        : repos_find(repos, name, out, err);
}

bool repos_is_sites_own(Repos *repos, const char *name)
{
    const RepoIndex *home = home_of(repos, name);
    return home && home != repos->bundled && home != repos->upstream;
}

bool repos_has_stand_in(Repos *repos, const char *name)
{
    return repos->upstream && home_of(repos, name) == repos->bundled;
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
static bool add_providers(Repos *repos, RepoIndex *index, const char *virtual_name, Strs *out,
                          Err *err)
{
    Strs names = {0};
    if (!repo_index_providers(index, virtual_name, &names, err))
        return false;
    vec_each (name, &names)
        if (home_of(repos, *name) == index)
            vec_push(repos->arena, out, *name);
    return true;
}

bool repos_providers(Repos *repos, const char *virtual_name, Strs *out, Err *err)
{
    Strs *providers = map_get(&repos->providers, virtual_name);
    if (!providers) {
        providers = arena_make(repos->arena, Strs);
        vec_each (index, &repos->indexes)
            if (!add_providers(repos, *index, virtual_name, providers, err))
                return false;
        if (!repos->uses_bundled && repos->manifest.toolchain.len &&
            !add_providers(repos, repos->bundled, virtual_name, providers, err))
            return false;
        strs_sort_unique(providers);
        map_put(repos->arena, &repos->providers, str_dup(repos->arena, virtual_name), providers);
    }
    *out = (Strs){0};
    vec_extend(repos->arena, out, providers);
    return true;
}

void repos_trust_index(Repos *repos)
{
    vec_each (index, &repos->indexes)
        repos->may_lack_providers |= repo_index_trust(*index);
}

bool repos_may_lack_providers(const Repos *repos)
{
    return repos->may_lack_providers;
}

void repos_need_all_providers(Repos *repos)
{
    repos->may_lack_providers = false;
    vec_each (index, &repos->indexes)
        repo_index_check_all(*index);
}

void repos_suspect(Repos *repos, Strs names)
{
    vec_each (index, &repos->indexes)
        repo_index_check_some(*index, names);
}

void repos_forget_answers(Repos *repos)
{
    repos->providers = (Map){0};
}

bool repos_confirm(Repos *repos, bool *outdated, Err *err)
{
    Map answers = repos->providers;
    repos->providers = (Map){0};
    for (size_t i = 0; answers.entries.len && i < repos->indexes.len; i++)
        repo_index_review_trust(repos->indexes.items[i]);
    bool ok = true;
    *outdated = false;
    map_each (answer, &answers) {
        Strs providers;
        ok = ok && repos_providers(repos, answer->key, &providers, err);
        *outdated |= ok && !strs_equal(providers, *(const Strs *)answer->value);
    }
    /* Lists that were good enough for this caller need not be for the next. */
    repos->providers = (Map){0};
    repos->may_lack_providers = false;
    vec_each (index, &repos->indexes)
        repo_index_end_trust(*index);
    return ok;
}

/* Checks the directories that are given as repositories, and puts them in order. */
#include "base/file.h"
#include "base/path.h"
#include "doc/yaml.h"
#include "recipe/repo_internal.h"

#include <dirent.h>
#include <errno.h>

enum { REPO_FORMAT = 1 };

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

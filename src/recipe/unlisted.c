#include "recipe/unlisted.h"

#include "base/regex.h"

static const char *github_repository(Arena *arena, const char *url)
{
    Err ignored = err_new(arena);
    Strs found = {0};
    if (url)
        regex_search(arena, "^https://github\\.com/[\\w.-]+/[\\w.-]+(?=/)", url, &found, &ignored);
    return found.len ? str_fmt(arena, "%s.git", found.items[0]) : NULL;
}

const char *recipe_repository(Arena *arena, const Recipe *recipe)
{
    const char *url = recipe->git;
    vec_each (rule, &recipe->versions)
        url = url ? url : rule->source.git;
    url = url ? url : doc_get_text(recipe->update, "git");
    vec_each (block, &recipe->blocks)
        url = url ? url : github_repository(arena, block->rules->url.text);
    vec_each (rule, &recipe->versions)
        url = url ? url : github_repository(arena, rule->source.url.text);
    return url;
}

/* A ref is checked out as the version that it counts as, or else as the newest one in git. */
static bool needs_submodules(const Recipe *recipe, Version release)
{
    const VersionRule *like = recipe_version(recipe, release);
    vec_each (rule, &recipe->versions)
        like = like && like->source.git ? like : rule;
    return like && like->source.git ? like->source.submodules : recipe->submodules;
}

static bool add_ref(Arena *arena, Recipe *recipe, Version version, Err *err)
{
    VersionRule rule = {.version = version, .loc = {.file = recipe->path}};
    rule.source = (SourceRule){
        .git = recipe_repository(arena, recipe),
        .branch = version_ref(version),
        .submodules = needs_submodules(recipe, version_without_ref(arena, version)),
    };
    if (!rule.source.git) {
        err_record(err, ERR_USAGE, rule.loc,
                   "%s@%s cannot be built, since its recipe names no git repository", recipe->name,
                   version_format(arena, version));
        return err_hint(err, recipe->spack
                                 ? "give the package a 'git' attribute"
                                 : "add 'git: URL' to the recipe, or to one that extends it");
    }
    vec_push(arena, &recipe->versions, rule);
    return true;
}

bool recipe_with_versions(Arena *arena, const Recipe *recipe, Versions versions,
                          const char *mixin_dir, const Recipe **out, Err *err)
{
    Versions unknown = {0};
    vec_each (version, &versions) {
        Version release = version_without_ref(arena, *version);
        if (!recipe_version(recipe, release))
            vec_push(arena, &unknown, release);
    }
    Recipe *copy = arena_copy(arena, recipe, sizeof *recipe);
    /* A dependency with ${version} in it has a rule for each version that the loader knew of. */
    if (unknown.len && !recipe->spack &&
        !recipe_load_expecting(arena, recipe->dir, unknown, mixin_dir, &copy, err))
        return false;
    copy->versions = (__typeof__(copy->versions)){0};
    vec_extend(arena, &copy->versions, &recipe->versions);
    vec_each (version, &versions) {
        if (recipe_version(copy, *version))
            continue;
        if (!version->has_ref)
            vec_push(arena, &copy->versions,
                     (VersionRule){.version = *version, .loc = {.file = recipe->path}});
        else if (!add_ref(arena, copy, *version, err))
            return false;
    }
    recipe_sort_versions(copy);
    *out = copy;
    return true;
}

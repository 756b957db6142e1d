/* Follows `extends` from a recipe to the ones that it builds on. */
#include "recipe/loader.h"

#include "base/file.h"
#include "base/path.h"
#include "doc/yaml.h"

#define BUNDLED "builtin"

const char *recipe_bundled_repo(Arena *arena, const char *mixin_dir)
{
    return path_absolute(arena, path_join(arena, mixin_dir, "../../recipes"));
}

static const char *bundled_repo(const Loader *loader)
{
    return recipe_bundled_repo(loader->arena, loader->mixin_dir);
}

Block load_top_block(Loader *loader, const Doc *doc, const char *dir)
{
    const char *repo = path_dir(loader->arena, dir);
    return (Block){
        .doc = doc, .dir = dir, .repo = str_eq(repo, bundled_repo(loader)) ? NULL : repo};
}

bool load_probe(Loader *loader, const char *path)
{
    strs_add(loader->arena, loader->inputs, path);
    return !file_is_absent(path);
}

/* The directory of the recipe that the value of `extends` names, or NULL if it names none. */
static const char *base_dir(Loader *loader, const Block *top, const char *value)
{
    Arena *arena = loader->arena;
    const char *repo = path_dir(arena, top->dir), *name = path_base(top->dir);
    if (strchr(value, '/')) {
        repo = *value == '/' ? value : path_join(arena, repo, value);
    } else if (str_eq(value, BUNDLED) || str_starts(value, BUNDLED ".")) {
        repo = bundled_repo(loader);
        name = str_eq(value, BUNDLED) ? name : value + strlen(BUNDLED ".");
    } else {
        name = value;
    }
    return spec_name_is_valid(name) ? path_absolute(arena, path_join(arena, repo, name)) : NULL;
}

static bool fail_absent(Loader *loader, const Doc *value, const char *dir)
{
    Arena *arena = loader->arena;
    const char *name = path_base(dir), *repo = path_dir(arena, dir);
    if (str_eq(repo, bundled_repo(loader))) {
        err_record(loader->err, ERR_USAGE, value->loc,
                   "cannot extend %s, since no bundled recipe has that name", name);
        return err_hint(loader->err,
                        "write 'extends: " BUNDLED ".NAME' for a recipe of another name; a Spack "
                        "package is extended by a subclass in a Spack repository");
    }
    err_record(loader->err, ERR_USAGE, value->loc, "cannot extend %s, since %s has no such recipe",
               name, repo);
    if (file_exists(str_fmt(arena, "%s/%s/recipe.yaml", bundled_repo(loader), name)))
        return err_hint(loader->err, "write 'extends: " BUNDLED ".%s' for the bundled one", name);
    return err_hint(loader->err, "give " BUNDLED ", " BUNDLED ".NAME, another recipe of this "
                                 "repository, or the path of another repository");
}

static bool check_no_cycle(Loader *loader, Blocks chain, const Doc *value, const char *path)
{
    Arena *arena = loader->arena;
    const char *real = file_real_path(arena, path);
    Strs cycle = {0};
    vec_each (top, &chain) {
        const char *file = path_join(arena, top->dir, "recipe.yaml");
        if (cycle.len || str_eq(file, path) || (real && str_eq(file_real_path(arena, file), real)))
            vec_push(arena, &cycle, file);
    }
    if (!cycle.len)
        return true;
    err_record(loader->err, ERR_USAGE, value->loc, "'extends' forms a cycle: %s -> %s",
               strs_join(arena, cycle, " -> "), path);
    return err_hint(loader->err, "make one of them stand alone, or extend a bundled recipe with "
                                 "'extends: " BUNDLED "'");
}

bool load_bases(Loader *loader, Blocks *chain)
{
    Arena *arena = loader->arena;
    for (;;) {
        const Block *top = &chain->items[chain->len - 1];
        const Doc *value = doc_get(top->doc, "extends");
        const char *text = NULL;
        if (!value)
            return true;
        if (!doc_text(value, "'extends'", &text, loader->err))
            return false;
        const char *dir = base_dir(loader, top, text);
        if (!dir) {
            err_record(loader->err, ERR_USAGE, value->loc, "'%s' names no recipe or repository",
                       text);
            return err_hint(loader->err, "write 'extends: " BUNDLED "' for the bundled recipe");
        }
        const char *path = path_join(arena, dir, "recipe.yaml");
        Doc *doc;
        if (!check_no_cycle(loader, *chain, value, path))
            return false;
        if (!load_probe(loader, path))
            return fail_absent(loader, value, dir);
        if (!yaml_read_file(arena, path, &doc, loader->err))
            return false;
        vec_push(arena, &loader->recipe->bases, path);
        vec_push(arena, chain, load_top_block(loader, doc, dir));
    }
}

/* Walks a recipe's blocks in the order in which they merge: the recipe that it extends, mixins, own
 * keys, `when`. */
#include "recipe/loader.h"

#include "base/file.h"
#include "base/path.h"
#include "doc/limits.h"
#include "doc/yaml.h"

static const char *const KEYS[] = {
    /* Those that describe the whole package come first. */
    "summary", "homepage", "license", "versions", "git", "bundled", "source", "deprecated",
    "preferred", "absent_variants", "extends",
    /* A mixin may have these too, but no `when` block may. */
    "tags", "buildable", "detect", "update",
    /* Any block */
    "use", "when", "variants", "depends", "build_depends", "link_depends", "run_depends",
    "build_run_depends", "test_depends", "provides", "provides_together", "gpu_aware", "conflicts",
    "requires", "broken", BUILD_KEYS};

enum { MOST_BLOCKS = 10000 };

typedef enum { RECIPE_TOP = 0, MIXIN_TOP = 11, ANY_BLOCK = 15 } FirstKey;

static bool load_block(Loader *loader, const Block *block, FirstKey first_key);

static bool check_keys(Loader *loader, const Doc *doc, FirstKey first_key)
{
    Strs all = {.items = (const char **)KEYS, .len = COUNT_OF(KEYS)};
    Strs misplaced = {.items = all.items, .len = first_key};
    if (!doc_check_keys(doc, "a recipe", all, loader->err))
        return false;
    vec_each (entry, &doc->entries) {
        if (strs_contain(misplaced, entry->key)) {
            err_record(loader->err, ERR_USAGE, entry->loc, "'%s' is not allowed in %s", entry->key,
                       first_key == ANY_BLOCK ? "a 'when' block" : "a mixin");
            return err_hint(loader->err, "move it to the top level of the recipe");
        }
    }
    return true;
}

static bool unknown_mixin(Loader *loader, const Block *user, const char *name, Loc loc)
{
    Strs files = dir_glob(loader->arena, loader->mixin_dir, "*.yaml");
    Strs own = user->repo ? dir_glob(loader->arena, user->repo, "mixins/*.yaml") : (Strs){0};
    vec_extend(loader->arena, &files, &own);
    vec_each (file, &files) {
        const char *base = path_base(*file);
        *file = str_slice(loader->arena, base, strlen(base) - strlen(".yaml"));
    }
    err_record(loader->err, ERR_USAGE, loc, "unknown mixin '%s'", name);
    return err_suggest(loader->err, name, files);
}

static bool encloses(const Cond *outer, const Cond *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

/* Finds a mixin's file, and sets the `dir` and `repo` of its block. A repository's own mixin hides
 * the bundled one of its name, except from itself, so that it can add to that. */
static const char *find_mixin(Loader *loader, const Block *user, const Doc *item, Block *out)
{
    Arena *arena = loader->arena;
    const char *bundled = str_fmt(arena, "%s/%s.yaml", loader->mixin_dir, item->text);
    const char *dir = user->repo ? path_join(arena, user->repo, "mixins") : NULL;
    const char *own = dir ? str_fmt(arena, "%s/%s.yaml", dir, item->text) : NULL;
    bool has_bundled = file_exists(bundled);
    if (own && !(has_bundled && str_eq(own, item->loc.file)) && load_probe(loader, own)) {
        out->dir = dir;
        out->repo = user->repo;
        return own;
    }
    out->dir = loader->mixin_dir;
    return has_bundled ? bundled : NULL;
}

static bool load_mixin(Loader *loader, const Block *user, const Doc *item)
{
    const char *name = NULL;
    if (!doc_text(item, "a mixin", &name, loader->err))
        return false;
    Block block = {.when = user->when};
    const char *path = spec_name_is_valid(name) ? find_mixin(loader, user, item, &block) : NULL;
    if (!path)
        return unknown_mixin(loader, user, name, item->loc);
    vec_each (use, &loader->uses) {
        if (str_eq(use->path, path) && use->open)
            return err_at(loader->err, item->loc, "the mixin '%s' uses itself", name);
        if (str_eq(use->path, path) && encloses(use->when, user->when))
            return true;
    }
    Doc *doc;
    if (!yaml_read_file(loader->arena, path, &doc, loader->err))
        return false;
    block.doc = doc;
    size_t index = loader->uses.len;
    vec_push(loader->arena, &loader->uses, (MixinUse){path, user->when, true});
    strs_add(loader->arena, &loader->recipe->mixins, name);
    bool ok = load_block(loader, &block, MIXIN_TOP);
    loader->uses.items[index].open = false;
    return ok;
}

/* `when` is a map or, so that a condition can come twice, a list of maps. */
static bool load_nested_blocks(Loader *loader, const Block *block)
{
    Docs maps = doc_items(loader->arena, doc_get(block->doc, "when"));
    vec_each (map, &maps) {
        if (!doc_expect_map(*map, "'when'", loader->err))
            return false;
        vec_each (entry, &(*map)->entries) {
            Block inner = {.doc = entry->value, .dir = block->dir, .repo = block->repo};
            if (!load_key_condition(loader, entry, block->when, &inner.when) ||
                !doc_expect_map(entry->value, "the block of a condition", loader->err) ||
                !load_block(loader, &inner, ANY_BLOCK))
                return false;
        }
    }
    return true;
}

static bool load_package_traits(Loader *loader, const Doc *doc)
{
    Recipe *recipe = loader->recipe;
    bool buildable = !recipe->external_only;
    if (!doc_strs(loader->arena, doc_get(doc, "tags"), "a tag", &recipe->tags, loader->err) ||
        !doc_bool(doc_get(doc, "buildable"), "'buildable'", &buildable, loader->err))
        return false;
    recipe->external_only = !buildable;
    if (doc_get(doc, "detect"))
        recipe->detect = doc_get(doc, "detect");
    if (doc_get(doc, "update"))
        recipe->update = doc_get(doc, "update");
    return true;
}

static bool load_block(Loader *loader, const Block *block, FirstKey first_key)
{
    if (++loader->blocks > MOST_BLOCKS)
        return err_at(loader->err, block->doc->loc,
                      "a recipe may have at most %d 'when' blocks, with those of its mixins",
                      MOST_BLOCKS);
    if (!check_keys(loader, block->doc, first_key))
        return false;
    Docs mixins = doc_items(loader->arena, doc_get(block->doc, "use"));
    vec_each (mixin, &mixins)
        if (!load_mixin(loader, block, *mixin))
            return false;
    return load_package_traits(loader, block->doc) && load_variants(loader, block) &&
           load_spec_lines(loader, block) && load_constraints(loader, block) &&
           load_build_rules(loader, block) && load_nested_blocks(loader, block);
}

static bool load_description(Loader *loader, const Doc *doc)
{
    Recipe *recipe = loader->recipe;
    return load_prose(loader, doc_get(doc, "summary"), "'summary'", &recipe->summary) &&
           load_prose(loader, doc_get(doc, "homepage"), "'homepage'", &recipe->homepage) &&
           load_prose(loader, doc_get(doc, "license"), "'license'", &recipe->license) &&
           doc_strs(loader->arena, doc_get(doc, "absent_variants"), "a variant",
                    &loader->absent_variants, loader->err);
}

static bool load_chain(Loader *loader, Blocks chain)
{
    for (size_t i = chain.len; i-- > 0;) {
        if (!load_block(loader, &chain.items[i], RECIPE_TOP) ||
            !load_description(loader, chain.items[i].doc))
            return false;
        if (i)
            load_inherit_variants(loader);
    }
    return load_versions(loader, chain);
}

static bool load_recipe(Loader *loader, const char *dir, Str text, Recipe **out)
{
    Arena *arena = loader->arena;
    Err *err = loader->err;
    Recipe *recipe = loader->recipe = arena_make(arena, Recipe);
    recipe->dir = path_absolute(arena, dir);
    recipe->name = path_base(recipe->dir);
    recipe->path = path_join(arena, recipe->dir, "recipe.yaml");
    Loc top = {.file = recipe->path};
    if (!spec_name_is_valid(recipe->name)) {
        err_record(err, ERR_USAGE, top, "'%s' is not a valid package name", recipe->name);
        return err_hint(err, "name the directory with letters, digits, '_' and '-'");
    }
    Doc *doc;
    if (!yaml_read_text(arena, text, recipe->path, &doc, err))
        return false;
    if (doc->kind == DOC_NULL) {
        err_record(err, ERR_USAGE, top, "the recipe is empty");
        return err_hint(err, "give it at least 'versions'");
    }
    Blocks chain = {0};
    vec_push(arena, &chain, load_top_block(loader, doc, recipe->dir));
    if (!load_bases(loader, &chain) || !load_chain(loader, chain) ||
        !load_expand_spec_lines(loader) || !load_check_names(loader))
        return false;
    *out = recipe;
    return true;
}

bool recipe_load_tracked(Arena *arena, const char *dir, Str text, const char *mixin_dir,
                         Strs *inputs, Recipe **out, Err *err)
{
    Loader loader = {.arena = arena, .err = err, .mixin_dir = mixin_dir, .inputs = inputs};
    return load_recipe(&loader, dir, text, out);
}

bool recipe_load_text(Arena *arena, const char *dir, Str text, const char *mixin_dir, Recipe **out,
                      Err *err)
{
    return recipe_load_tracked(arena, dir, text, mixin_dir, &(Strs){0}, out, err);
}

bool recipe_load_expecting(Arena *arena, const char *dir, Versions expected, const char *mixin_dir,
                           Recipe **out, Err *err)
{
    Loader loader = {.arena = arena,
                     .err = err,
                     .mixin_dir = mixin_dir,
                     .inputs = &(Strs){0},
                     .expected = expected};
    Str text;
    return file_read_at_most(arena, path_join(arena, dir, "recipe.yaml"), YAML_MAX_BYTES, &text,
                             err) &&
           load_recipe(&loader, dir, text, out);
}

bool recipe_load(Arena *arena, const char *dir, const char *mixin_dir, Recipe **out, Err *err)
{
    return recipe_load_expecting(arena, dir, (Versions){0}, mixin_dir, out, err);
}

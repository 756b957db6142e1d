#include "recipe/index.h"

#include "base/file.h"
#include "base/path.h"

struct Index {
    Arena *arena;
    const char *dir, *mixin_dir;
    bool scanned;
    Map providers;
};

Index *index_open(Arena *arena, const char *dir, const char *mixin_dir, const char *cache_dir)
{
    (void)cache_dir;
    return arena_copy(arena, &(Index){.arena = arena, .dir = dir, .mixin_dir = mixin_dir},
                      sizeof(Index));
}

const char *index_path(Index *index, const char *name)
{
    return str_fmt(index->arena, "%s/%s/recipe.yaml", index->dir, name);
}

bool index_has(Index *index, const char *name)
{
    return spec_name_is_valid(name) && file_exists(index_path(index, name));
}

bool index_find(Index *index, const char *name, const Recipe **out, Err *err)
{
    Recipe *recipe = NULL;
    bool ok = !index_has(index, name) ||
              recipe_load(index->arena, path_join(index->arena, index->dir, name), index->mixin_dir,
                          &recipe, err);
    *out = recipe;
    return ok;
}

bool index_names(Index *index, Strs *out, Err *err)
{
    Strs names = {0};
    if (!dir_list(index->arena, index->dir, &names, err))
        return false;
    vec_each (name, &names)
        if (index_has(index, *name))
            vec_push(index->arena, out, *name);
    return true;
}

static void scan_provider(Index *index, const char *name)
{
    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    const char *dir = path_join(scratch, index->dir, name);
    Str text;
    Recipe *recipe;
    if (file_read(scratch, path_join(scratch, dir, "recipe.yaml"), &text, &ignored) &&
        (strstr(text.ptr, "provides") || strstr(text.ptr, "use:") || strlen(text.ptr) < text.len) &&
        recipe_load(scratch, dir, index->mixin_dir, &recipe, &ignored)) {
        vec_each (rule, &recipe->provides) {
            Strs *list = map_get(&index->providers, rule->spec->name);
            if (!list) {
                list = arena_make(index->arena, Strs);
                map_put(index->arena, &index->providers, str_dup(index->arena, rule->spec->name),
                        list);
            }
            strs_add(index->arena, list, name);
        }
    }
    arena_free(scratch);
}

bool index_providers(Index *index, const char *virtual_name, Strs *out, Err *err)
{
    Strs names = {0};
    if (!index->scanned && !index_names(index, &names, err))
        return false;
    index->scanned = true;
    vec_each (name, &names)
        scan_provider(index, *name);
    const Strs *list = map_get(&index->providers, virtual_name);
    if (list)
        vec_extend(index->arena, out, list);
    return true;
}

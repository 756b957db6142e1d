/* Checks that need the whole recipe: a mistyped name must not silently mean nothing. */
#include "recipe/loader.h"

/* Returns the names of the recipe's variants, as the keys of a map. */
static Map variant_names(const Loader *loader)
{
    Map names = {0};
    vec_each (rule, &loader->recipe->variants)
        map_put(loader->arena, &names, rule->name, NULL);
    return names;
}

static bool check_placeholders(Loader *loader)
{
    Map names = variant_names(loader);
    Strs built_in =
        STRS("version", "prefix", "source", "jobs", "name", "build", "args", "prefix_path",
             "rpaths", "target", "cflags", "cxxflags", "fflags", "cppflags", "ldflags", "ldlibs");
    vec_each (name, &built_in)
        map_put(loader->arena, &names, *name, NULL);
    vec_each (block, &loader->recipe->blocks)
        vec_each (var, &block->rules->vars)
            map_put(loader->arena, &names, var->name, NULL);
    vec_each (mention, &loader->mentions) {
        if (mention->dependency || map_find(&names, mention->name))
            continue;
        Strs known = map_keys(loader->arena, &names);
        err_record(loader->err, ERR_USAGE, mention->loc, "unknown placeholder '${%s}'",
                   mention->name);
        if (str_nearest(mention->name, known))
            return err_suggest(loader->err, mention->name, known);
        return err_hint(loader->err,
                        "define it under 'vars', or write $${%s} to leave it to a shell or make",
                        mention->name);
    }
    return true;
}

/* Everything that a `${name}` may stand for, under any condition. */
typedef struct {
    Templates templates;
    enum { UNCHECKED, CHECKING, CHECKED } state;
} Definition;

static void define(Arena *arena, Map *definitions, const char *name, Templates templates)
{
    Definition *definition = map_get(definitions, name);
    if (!definition) {
        definition = arena_make(arena, Definition);
        map_put(arena, definitions, name, definition);
    }
    vec_extend(arena, &definition->templates, &templates);
}

static Map gather_definitions(const Loader *loader)
{
    Map definitions = {0};
    vec_each (block, &loader->recipe->blocks) {
        const BuildRules *rules = block->rules;
        vec_each (var, &rules->vars)
            define(loader->arena, &definitions, var->name, var->values);
        const Settings *maps[] = {&rules->cmake_define, &rules->autotools_enable,
                                  &rules->autotools_with};
        define(loader->arena, &definitions, "args", rules->args);
        for (size_t i = 0; i < COUNT_OF(maps); i++)
            vec_each (setting, maps[i])
                define(loader->arena, &definitions, "args", setting->values);
    }
    return definitions;
}

static bool check_no_cycle(Loader *loader, const Map *definitions, Mentions mentions, int depth)
{
    vec_each (mention, &mentions) {
        Definition *definition = mention->dependency ? NULL : map_get(definitions, mention->name);
        if (!definition || definition->state == CHECKED)
            continue;
        if (definition->state == CHECKING)
            return err_at(loader->err, mention->loc, "'${%s}' is defined in terms of itself",
                          mention->name);
        if (depth == DEEPEST_VARS)
            return err_at(loader->err, mention->loc, "vars are nested deeper than the limit of %d",
                          DEEPEST_VARS);
        definition->state = CHECKING;
        Mentions inner = {0};
        vec_each (template, &definition->templates)
            if (!template_mentions(loader->arena, *template, &inner, loader->err))
                return false;
        if (!check_no_cycle(loader, definitions, inner, depth + 1))
            return false;
        definition->state = CHECKED;
    }
    return true;
}

static bool check_vars(Loader *loader)
{
    Map definitions = gather_definitions(loader);
    return check_no_cycle(loader, &definitions, loader->mentions, 0);
}

/* Checks that conditions name known variants. Those in a mixin are exempt: they may name the
 * variants of another mixin that the recipe does not use. */
static bool check_conditions(Loader *loader)
{
    const Recipe *recipe = loader->recipe;
    Map names = variant_names(loader);
    vec_each (name, &loader->absent_variants)
        map_put(loader->arena, &names, *name, NULL);
    vec_each (it, &loader->conditions) {
        const Spec *spec = *it;
        if ((spec->name && !str_eq(spec->name, recipe->name)) ||
            !recipe_has_file(recipe, spec->loc.file))
            continue;
        vec_each (term, &spec->terms) {
            if (term->kind != TERM_VARIANT || map_find(&names, term->name))
                continue;
            Strs known = map_keys(loader->arena, &names);
            (void)err_usage(loader->err, "%s has no variant '%s'", recipe->name, term->name);
            spec_blame(spec, term->offset, loader->err);
            if (str_nearest(term->name, known))
                return err_suggest(loader->err, term->name, known);
            return err_hint(loader->err, "define it under 'variants'");
        }
    }
    return true;
}

static bool check_build_systems(Loader *loader)
{
    bool takes_args = false;
    vec_each (mention, &loader->mentions)
        takes_args |=
            str_eq(mention->name, "args") && recipe_has_file(loader->recipe, mention->loc.file);
    vec_each (entry, &loader->systems) {
        if (takes_args || strs_contain(loader->recipe->mixins, entry->key) ||
            !recipe_has_file(loader->recipe, entry->loc.file))
            continue;
        err_record(loader->err, ERR_USAGE, entry->loc, "'%s' has no effect without its mixin",
                   entry->key);
        return err_hint(loader->err, "add %s to 'use'", entry->key);
    }
    return true;
}

bool load_check_names(Loader *loader)
{
    return check_placeholders(loader) && check_vars(loader) && check_conditions(loader) &&
           check_build_systems(loader);
}

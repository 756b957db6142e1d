/* Checks that need the whole recipe: a mistyped name must not silently mean nothing. */
#include "recipe/loader.h"

static Strs variant_names(const Loader *loader)
{
    Strs names = {0};
    vec_each (rule, &loader->recipe->variants)
        vec_push(loader->arena, &names, rule->name);
    return names;
}

static bool check_placeholders(Loader *loader)
{
    Strs known = variant_names(loader);
    Strs built_in =
        STRS("version", "prefix", "source", "jobs", "name", "build", "args", "prefix_path",
             "rpaths", "target", "cflags", "cxxflags", "fflags", "cppflags", "ldflags", "ldlibs");
    vec_extend(loader->arena, &known, &built_in);
    vec_each (block, &loader->recipe->blocks)
        vec_each (var, &block->rules->vars)
            strs_add(loader->arena, &known, var->name);
    vec_each (mention, &loader->mentions) {
        if (mention->dependency || strs_contain(known, mention->name))
            continue;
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

/* Everything that `${name}` may stand for, under any condition. */
static Templates definitions(const Loader *loader, const char *name)
{
    Templates found = {0};
    vec_each (block, &loader->recipe->blocks) {
        const BuildRules *rules = block->rules;
        const Setting *var = settings_find(&rules->vars, name);
        if (var)
            vec_extend(loader->arena, &found, &var->values);
        if (!str_eq(name, "args"))
            continue;
        const Settings *maps[] = {&rules->cmake_define, &rules->autotools_enable,
                                  &rules->autotools_with};
        vec_extend(loader->arena, &found, &rules->args);
        for (size_t i = 0; i < COUNT_OF(maps); i++)
            vec_each (setting, maps[i])
                vec_extend(loader->arena, &found, &setting->values);
    }
    return found;
}

/* `state` maps each name that was met to whether it is "open" or "done". */
static bool check_no_cycle(Loader *loader, const char *name, Map *state)
{
    if (map_get(state, name))
        return true;
    map_put(loader->arena, state, name, "open");
    Templates templates = definitions(loader, name);
    Mentions mentions = {0};
    vec_each (template, &templates)
        if (!template_mentions(loader->arena, *template, &mentions, loader->err))
            return false;
    vec_each (mention, &mentions) {
        if (mention->dependency)
            continue;
        if (str_eq(map_get(state, mention->name), "open"))
            return err_at(loader->err, mention->loc, "'${%s}' is defined in terms of itself",
                          mention->name);
        if (!check_no_cycle(loader, mention->name, state))
            return false;
    }
    map_put(loader->arena, state, name, "done");
    return true;
}

static bool check_vars(Loader *loader)
{
    Map state = {0};
    vec_each (mention, &loader->mentions)
        if (!mention->dependency && !check_no_cycle(loader, mention->name, &state))
            return false;
    return true;
}

/* A mixin may mention the variants of another, which the recipe need not use. */
static bool check_conditions(Loader *loader)
{
    const Recipe *recipe = loader->recipe;
    Strs known = variant_names(loader);
    vec_each (it, &loader->conditions) {
        const Spec *spec = *it;
        if ((spec->name && !str_eq(spec->name, recipe->name)) ||
            !str_eq(spec->loc.file, recipe->path))
            continue;
        vec_each (term, &spec->terms) {
            if (term->kind != TERM_VARIANT || strs_contain(known, term->name) ||
                strs_contain(loader->absent_variants, term->name))
                continue;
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
            str_eq(mention->name, "args") && str_eq(mention->loc.file, loader->recipe->path);
    vec_each (entry, &loader->systems) {
        if (takes_args || strs_contain(loader->recipe->mixins, entry->key) ||
            !str_eq(entry->loc.file, loader->recipe->path))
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

#include "recipe/recipe.h"

bool recipe_has_file(const Recipe *recipe, const char *path)
{
    return str_eq(recipe->path, path) || strs_contain(recipe->bases, path);
}

const VersionRule *recipe_version(const Recipe *recipe, Version version)
{
    vec_each (rule, &recipe->versions)
        if (version_compare(rule->version, version) == 0)
            return rule;
    return NULL;
}

bool recipe_has_version_in(const Recipe *recipe, const Range *range)
{
    vec_each (rule, &recipe->versions)
        if (range_contains(range, rule->version))
            return true;
    return false;
}

static int compare_newest_first(const void *a, const void *b)
{
    return version_compare(((const VersionRule *)b)->version, ((const VersionRule *)a)->version);
}

void recipe_sort_versions(Recipe *recipe)
{
    vec_sort(&recipe->versions, compare_newest_first);
}

Strs recipe_virtuals(Arena *arena, const Recipe *recipe)
{
    Strs virtuals = {0};
    vec_each (rule, &recipe->provides)
        strs_add(arena, &virtuals, rule->spec->name);
    return virtuals;
}

const VariantRule *recipe_variant(const Recipe *recipe, const char *name, const Node *node,
                                  const Facts *facts)
{
    for (size_t i = recipe->variants.len; i-- > 0;) {
        const VariantRule *rule = &recipe->variants.items[i];
        if (str_eq(rule->name, name) && cond_holds(rule->when, node, facts))
            return rule;
    }
    return NULL;
}

static void set_switches(Settings *settings, const Node *node, const Facts *facts)
{
    vec_each (setting, settings)
        setting->on = setting->test && cond_holds(setting->test, node, facts);
}

BuildRules recipe_select(Arena *arena, const Recipe *recipe, const Node *node, const Facts *facts)
{
    BuildRules rules = {0};
    vec_each (block, &recipe->blocks)
        if (cond_holds(block->when, node, facts))
            build_rules_merge(arena, &rules, block->rules);
    const VersionRule *version = recipe_version(recipe, node->version);
    rules.unexpanded = version && version->source.unexpanded;
    set_switches(&rules.cmake_option, node, facts);
    set_switches(&rules.autotools_enable, node, facts);
    set_switches(&rules.autotools_with, node, facts);
    return rules;
}

#include "concretize/input/stand_in.h"

#include "config/toolchains.h"

/* Says whether a conflict rules out the version, whatever the variants and dependencies are. */
static bool is_ruled_out(const Catalog *catalog, const Recipe *recipe, Version version)
{
    Node node = {.name = recipe->name, .version = version};
    vec_each (rule, &recipe->conflicts) {
        bool is_plain = true;
        for (const Cond *cond = rule->clash; cond; cond = cond->parent)
            is_plain &= !cond->negated;
        if (is_plain && cond_holds(rule->clash, &node, &catalog->facts))
            return true;
    }
    return false;
}

static bool has_version(const Catalog *catalog, const Recipe *recipe, const Range *range)
{
    vec_each (rule, &recipe->versions)
        if (range_contains(range, rule->version) &&
            (!rule->deprecated || catalog->problem->allow_deprecated) &&
            (recipe->spack || !is_ruled_out(catalog, recipe, rule->version)))
            return true;
    return false;
}

static bool takes_value(const VariantRule *rule, const char *value)
{
    if (rule->kind == VARIANT_BOOL)
        return str_eq(value, "true") || str_eq(value, "false");
    vec_each (listed, &rule->values)
        if (str_eq(listed->value, value))
            return true;
    return rule->architectures || !rule->values.len;
}

static bool has_value(const Recipe *recipe, const char *variant, const char *value)
{
    vec_each (rule, &recipe->variants)
        if (str_eq(rule->name, variant) && takes_value(rule, value))
            return true;
    return false;
}

/* Returns the part of the spec that the recipe does not offer, or NULL. */
static const char *lack_of(const Catalog *catalog, const Recipe *recipe, const Spec *spec)
{
    if (spec->versions.intervals.len && !has_version(catalog, recipe, &spec->versions))
        return str_fmt(catalog->arena, "@%s", spec->versions.text);
    vec_each (term, &spec->terms)
        vec_each (value, &term->values) {
            if (term->kind != TERM_VARIANT || term->propagate ||
                has_value(recipe, term->name, *value))
                continue;
            Buf text = {.arena = catalog->arena};
            term_format(&text, &(Term){.name = term->name, .values = STRS(*value)});
            return buf_text(&text);
        }
    return NULL;
}

/* With no `asker`, the spec's place stands for it. */
static bool find_for_lack(Catalog *catalog, const Recipe *recipe, const Spec *spec,
                          const char *asker, StandIn *out)
{
    const char *lack = recipe && !recipe->spack ? lack_of(catalog, recipe, spec) : NULL;
    if (!lack || catalog->failed)
        return false;
    catalog->failed =
        !repos_find_stand_in(catalog->problem->repos, recipe->name, &out->recipe, catalog->err);
    asker = asker ? asker : loc_text(catalog->arena, (Loc){spec->loc.file, spec->loc.line, 0});
    out->why =
        str_fmt(catalog->arena, "the bundled recipe lacks %s, which %s asks for", lack, asker);
    return !catalog->failed && out->recipe && !lack_of(catalog, out->recipe, spec);
}

bool stand_in_needed(Catalog *catalog, PackageInfo *info, const Spec *spec, StandIn *out)
{
    Repos *repos = catalog->problem->repos;
    if (!repos_spack_roots(repos).len || catalog->keeps_choices ||
        map_get(&catalog->stand_ins, info->name))
        return false;
    const Recipe *recipe = catalog_recipe(catalog, info);
    if (!spec->repo || !str_eq(spec->name, info->name))
        return find_for_lack(catalog, recipe, spec, NULL, out);
    *out = (StandIn){0};
    catalog->failed =
        catalog->failed ||
        !repos_get(repos, spec_qualified_name(catalog->arena, spec), &out->recipe, catalog->err);
    return !catalog->failed && !str_eq(out->recipe->path, recipe ? recipe->path : NULL);
}

void stand_in_choose(Catalog *catalog, StandIn choice)
{
    map_put(catalog->arena, &catalog->stand_ins, choice.recipe->name,
            arena_copy(catalog->arena, &choice, sizeof choice));
}

static bool choose_namespace(Catalog *catalog, const Spec *spec)
{
    const StandIn *earlier = map_get(&catalog->stand_ins, spec->name);
    const Recipe *recipe;
    if (!repos_get(catalog->problem->repos, spec_qualified_name(catalog->arena, spec), &recipe,
                   catalog->err))
        return false;
    if (earlier && !earlier->why && !str_eq(earlier->recipe->spack->repo, spec->repo))
        return err_usage(catalog->err, "%s cannot come from both %s and %s", spec->name,
                         earlier->recipe->spack->repo, spec->repo);
    stand_in_choose(catalog, (StandIn){recipe, NULL});
    return true;
}

static bool external_may_serve(const Catalog *catalog, const char *name, const Spec *spec)
{
    const PackageConfig *config = config_package(catalog->problem->config, name);
    for (size_t i = 0; config && i < config->externals.len; i++) {
        const External *external = &config->externals.items[i];
        bool serves = range_contains(&spec->versions, external->version);
        vec_each (term, &spec->terms)
            serves &= term->kind != TERM_VARIANT || spec_term(external->spec, term->name);
        if (serves)
            return true;
    }
    return false;
}

/* Reads a spec and those of its dependencies. `name` is what it is about if it has no name. */
static bool choose_for(Catalog *catalog, const char *name, const Spec *spec, const char *asker)
{
    vec_each (edge, &spec->edges)
        if (!choose_for(catalog, NULL, edge->spec, asker))
            return false;
    if (spec->repo)
        return choose_namespace(catalog, spec) || spec_blame(spec, spec->offset, catalog->err);
    name = spec->name ? spec->name : name;
    Repos *repos = catalog->problem->repos;
    if (!name || (!spec->versions.intervals.len && !spec->terms.len) ||
        !repos_has_stand_in(repos, name) || map_get(&catalog->stand_ins, name) ||
        external_may_serve(catalog, name, spec))
        return true;
    const Recipe *recipe;
    StandIn choice;
    if (!repos_find(repos, name, &recipe, catalog->err))
        return false;
    if (find_for_lack(catalog, recipe, spec, asker, &choice))
        stand_in_choose(catalog, choice);
    return !catalog->failed;
}

/* Of several alternatives only the first counts, since that is the one that is preferred. */
static bool choose_for_config(Catalog *catalog, const PackageConfig *config)
{
    const Requirements *lists[] = {&config->require, &config->prefer};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_each (entry, lists[i])
            if (entry->specs.len && !entry->when &&
                !choose_for(catalog, config->name, entry->specs.items[0], "config"))
                return false;
    map_each (entry, &config->providers) {
        const Specs *providers = entry->value;
        if (providers->len && !choose_for(catalog, NULL, providers->items[0], "config"))
            return false;
    }
    return (!config->variants || choose_for(catalog, config->name, config->variants, "config")) &&
           (!config->versions.len ||
            choose_for(catalog, config->name, &(Spec){.versions = config->versions.items[0]},
                       "config"));
}

static bool check_loads(Catalog *catalog, const Spec *spec)
{
    Repos *repos = catalog->problem->repos;
    const Recipe *recipe = NULL;
    if (!spec->name || spec->repo || external_may_serve(catalog, spec->name, spec))
        return true;
    return repos_find(repos, spec->name, &recipe, catalog->err) &&
           (!recipe || repos_get(repos, spec->name, &recipe, catalog->err));
}

bool stand_in_choose_for_user(Catalog *catalog)
{
    const Problem *problem = catalog->problem;
    bool has_spack = repos_spack_roots(problem->repos).len;
    map_each (entry, &problem->config->packages)
        if (has_spack && !choose_for_config(catalog, entry->value))
            return false;
    vec_each (written, &problem->requests) {
        Spec *request = *written;
        if (!toolchains_expand(catalog->arena, problem->config, &request, catalog->err) ||
            !choose_for(catalog, NULL, request, "the request") ||
            (has_spack && !check_loads(catalog, request)))
            return false;
    }
    return true;
}

bool stand_in_choose_set(Catalog *catalog, StandInSet set)
{
    const char *why =
        set == STAND_INS_ALL
            ? "there is no solution with the bundled recipe"
            : "the bundled recipe is only for an external, and none that is known will do";
    Repos *repos = catalog->problem->repos;
    Strs names;
    if (!repos_stand_in_names(repos, &names, catalog->err))
        return false;
    vec_each (name, &names) {
        const Recipe *recipe;
        if (!repos_find(repos, *name, &recipe, catalog->err))
            return false;
        if (set == STAND_INS_FOR_EXTERNALS && !catalog_is_only_for_externals(recipe))
            continue;
        if (!repos_find_stand_in(repos, *name, &recipe, catalog->err))
            return false;
        if (recipe && !recipe->spack->fault && !map_get(&catalog->stand_ins, *name))
            stand_in_choose(catalog, (StandIn){recipe, why});
    }
    return true;
}

void stand_in_report(Catalog *catalog, const Graph *graph)
{
    const Notices *notices = catalog->problem->notices;
    Nodes nodes = catalog->stand_ins.entries.len ? graph_nodes(catalog->arena, graph) : (Nodes){0};
    Strs reported = {0};
    vec_each (node, &nodes) {
        const StandIn *choice = map_get(&catalog->stand_ins, (*node)->name);
        if (!choice || !choice->why || !node_is_in(*node, choice->recipe->spack->repo) ||
            strs_contain(reported, (*node)->name))
            continue;
        vec_push(catalog->arena, &reported, (*node)->name);
        notice(notices, "%s comes from Spack's package: %s", (*node)->name, choice->why);
    }
    map_each (entry, &catalog->packages) {
        const Recipe *recipe = ((const PackageInfo *)entry->value)->recipe;
        if (recipe && recipe->spack && recipe->spack->fault)
            warning(notices, "%s: %s is not built, since it cannot be loaded: %s",
                    loc_text(catalog->arena, recipe->spack->fault_loc), recipe->name,
                    recipe->spack->fault);
    }
}

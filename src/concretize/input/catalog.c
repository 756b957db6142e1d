#include "concretize/input/catalog.h"

#include "concretize/input/unlisted.h"

PackageInfo *catalog_lookup(Catalog *catalog, const char *name)
{
    PackageInfo *info = map_get(&catalog->packages, name);
    if (info)
        return info;
    info = arena_make(catalog->arena, PackageInfo);
    info->name = name;
    info->id = catalog->packages.entries.len;
    info->config = config_package(catalog->problem->config, name);
    map_put(catalog->arena, &catalog->packages, name, info);
    return info;
}

/* Nobody expects a compiler to be built unasked. */
bool catalog_is_only_for_externals(const Recipe *recipe)
{
    return recipe && recipe->external_only && !strs_contain(recipe->tags, "compiler");
}

static bool is_of_no_use(const PackageInfo *info, const Recipe *recipe)
{
    return catalog_is_only_for_externals(recipe) &&
           !(info->config &&
             (info->config->externals.len || info->config->buildable == BUILDABLE_NO));
}

static bool find_recipe(Catalog *catalog, PackageInfo *info)
{
    Repos *repos = catalog->problem->repos;
    const StandIn *chosen = map_get(&catalog->stand_ins, info->name);
    StandIn other = {.why = "the bundled recipe is only for an external, and none is known"};
    if (chosen) {
        info->recipe = chosen->recipe;
        return true;
    }
    if (!repos_find(repos, info->name, &info->recipe, catalog->err) ||
        (is_of_no_use(info, info->recipe) &&
         !repos_find_stand_in(repos, info->name, &other.recipe, catalog->err)))
        return false;
    if (other.recipe) {
        info->recipe = other.recipe;
        map_put(catalog->arena, &catalog->stand_ins, info->name,
                arena_copy(catalog->arena, &other, sizeof other));
    }
    return true;
}

void catalog_add_plugins(Catalog *catalog, PackageInfo *info)
{
    if (catalog->facts.interconnect && info->recipe && !catalog->failed)
        catalog->failed = !recipe_with_plugins(catalog->arena, catalog->problem->repos,
                                               info->recipe, &info->recipe, catalog->err);
}

const Map *catalog_refs(Catalog *catalog)
{
    if (!catalog->has_refs)
        catalog->refs =
            unlisted_refs(catalog->arena, catalog->problem->requests, catalog->problem->config);
    catalog->has_refs = true;
    return &catalog->refs;
}

/* A problem with no requests only checks sealed nodes, which bring their own versions. */
static void add_unlisted_versions(Catalog *catalog, PackageInfo *info)
{
    if (!info->recipe || catalog->failed || !catalog->problem->requests.len)
        return;
    Versions versions =
        unlisted_of(catalog->arena, catalog_refs(catalog), info->recipe, info->config);
    if (versions.len)
        catalog->failed =
            !repos_add_versions(catalog->problem->repos, versions, &info->recipe, catalog->err);
}

const Recipe *catalog_recipe(Catalog *catalog, PackageInfo *info)
{
    if (info->has_recipe || catalog->failed)
        return info->recipe;
    info->has_recipe = true;
    if (!find_recipe(catalog, info)) {
        catalog->failed = true;
        info->recipe = NULL;
    }
    add_unlisted_versions(catalog, info);
    catalog_add_plugins(catalog, info);
    if (info->recipe)
        vec_each (rule, &info->recipe->variants)
            if (rule->architectures)
                map_put(catalog->arena, &catalog->arch_kinds, rule->name, rule);
    return info->recipe;
}

static void add_sticky_value(Arena *arena, Map *to, const char *variant, const char *value)
{
    Strs *values = map_get(to, variant);
    if (!values) {
        values = arena_make(arena, Strs);
        map_put(arena, to, variant, values);
    }
    strs_add(arena, values, value);
}

void catalog_note_sticky_value(Catalog *catalog, const char *variant, const char *value)
{
    add_sticky_value(catalog->arena, &catalog->sticky_values, variant, value);
}

void sticky_values_merge(Arena *arena, const Map *from, Map *to)
{
    map_each (entry, from)
        vec_each (value, (const Strs *)entry->value)
            add_sticky_value(arena, to, str_dup(arena, entry->key), str_dup(arena, *value));
}

bool virtual_is_language(const char *name)
{
    return strs_contain(STRS("c", "cxx", "fortran"), name);
}

bool external_compiles(const Map *attributes, const char *virtual_name)
{
    static const char prefix[] = "compilers.";
    if (virtual_is_language(virtual_name))
        map_each (entry, attributes)
            if (str_starts(entry->key, prefix) && str_eq(entry->key + strlen(prefix), virtual_name))
                return true;
    return false;
}

static void add_external_compilers(Catalog *catalog, const char *language, Strs *names)
{
    map_each (entry, &catalog->problem->config->packages) {
        const PackageConfig *config = entry->value;
        vec_each (external, &config->externals)
            if (external_compiles(&external->attributes, language))
                vec_push(catalog->arena, names, entry->key);
    }
}

PackageInfos catalog_providers(Catalog *catalog, PackageInfo *info)
{
    if (info->has_providers || catalog_recipe(catalog, info) || catalog->failed)
        return info->providers;
    info->has_providers = true;
    Strs listed = {0}, names = {0};
    catalog->failed = !repos_providers(catalog->problem->repos, info->name, &listed, catalog->err);
    vec_each (name, &listed)
        if (!map_get(&catalog->stand_ins, *name))
            vec_push(catalog->arena, &names, *name);
    map_each (entry, &catalog->stand_ins) {
        const Recipe *recipe = ((const StandIn *)entry->value)->recipe;
        if (strs_contain(recipe_virtuals(catalog->arena, recipe), info->name))
            vec_push(catalog->arena, &names, entry->key);
    }
    if (virtual_is_language(info->name))
        add_external_compilers(catalog, info->name, &names);
    strs_sort_unique(&names);
    vec_each (name, &names)
        vec_push(catalog->arena, &info->providers, catalog_lookup(catalog, *name));
    return info->providers;
}

PackageInfo *catalog_placeholder(Catalog *catalog, const PackageInfo *virtual_info)
{
    if (!repos_may_lack_providers(catalog->problem->repos))
        return NULL;
    PackageInfo *info =
        catalog_lookup(catalog, str_fmt(catalog->arena, "(a provider of %s)", virtual_info->name));
    info->is_placeholder = info->has_recipe = info->has_providers = info->has_candidates = true;
    return catalog_allows_provider(virtual_info, info) ? info : NULL;
}

size_t catalog_version_rank(const Catalog *catalog, const PackageInfo *info, Version version)
{
    const PackageConfig *config = info->config;
    if (!config || !config->versions.len)
        config = catalog->all;
    size_t rank = 0;
    while (config && rank < config->versions.len &&
           !range_contains(&config->versions.items[rank], version))
        rank++;
    return rank;
}

const Term *catalog_preferred_values(const Catalog *catalog, const PackageInfo *info,
                                     const char *variant)
{
    const Precedent *precedent = precedent_of(catalog->problem->precedents, info->name);
    if (precedent && spec_term(&precedent->values, variant))
        return spec_term(&precedent->values, variant);
    const PackageConfig *configs[] = {info->config, catalog->all};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        const Spec *preferred = configs[i] ? configs[i]->variants : NULL;
        const Term *term = preferred ? spec_term(preferred, variant) : NULL;
        if (term)
            return term;
    }
    return NULL;
}

/* Returns the entry of config that decides `buildable`: the package's own, else that of a virtual
 * that it provides, else `all`. */
static const PackageConfig *buildable_setting(Catalog *catalog, PackageInfo *info)
{
    if (info->config && info->config->buildable)
        return info->config;
    vec_each (rule, &info->recipe->provides) {
        const PackageConfig *config = catalog_lookup(catalog, rule->spec->name)->config;
        if (config && config->buildable)
            return config;
    }
    return catalog->all;
}

const char *catalog_unbuildable(Catalog *catalog, PackageInfo *info, Loc *loc)
{
    const Recipe *recipe = catalog_recipe(catalog, info);
    *loc = (Loc){.file = recipe ? recipe->path : NULL};
    if (!recipe)
        return "it has no recipe";
    if (catalog->builds_nothing)
        return "only installs and externals are being tried";
    if (recipe->spack && recipe->spack->fault) {
        *loc = recipe->spack->fault_loc;
        return str_fmt(catalog->arena, "it cannot be loaded: %s", recipe->spack->fault);
    }
    if (recipe->external_only)
        return "it is only available as an external";
    const PackageConfig *config = buildable_setting(catalog, info);
    if (config && config->buildable == BUILDABLE_NO) {
        *loc = config->buildable_loc;
        return "config sets buildable: false";
    }
    return recipe->versions.len ? NULL : "its recipe lists no version";
}

bool catalog_is_undeclared(const PackageInfo *info)
{
    return info->recipe && info->recipe->external_only && !info->candidates.len;
}

/* Says whether a spec about a virtual allows this provider. */
static bool spec_admits(const Spec *spec, const PackageInfo *virtual_info,
                        const PackageInfo *provider)
{
    return !spec->name || str_eq(spec->name, virtual_info->name) ||
           str_eq(spec->name, provider->name);
}

bool catalog_allows_provider(const PackageInfo *virtual_info, const PackageInfo *provider)
{
    if (!virtual_info->config)
        return true;
    vec_each (requirement, &virtual_info->config->require) {
        bool allowed = requirement->when != NULL;
        vec_each (spec, &requirement->specs)
            allowed |= spec_admits(*spec, virtual_info, provider);
        if (!allowed)
            return false;
    }
    return true;
}

static bool recipe_mentions(const Recipe *recipe, const SpecEdge *edge)
{
    vec_each (rule, &recipe->depends) {
        const char *name = rule->spec->name;
        if (edge->virtuals.len
                ? strs_contain(edge->virtuals, name)
                : str_eq(name, edge->spec->name) || (edge->direct && virtual_is_language(name)))
            return true;
    }
    return false;
}

static bool spec_applies(const Recipe *recipe, const Spec *spec)
{
    vec_each (term, &spec->terms) {
        bool known = term->kind != TERM_VARIANT;
        vec_each (rule, &recipe->variants)
            known |= str_eq(rule->name, term->name);
        if (!known)
            return false;
    }
    vec_each (edge, &spec->edges)
        if (!edge->when && !recipe_mentions(recipe, edge))
            return false;
    return true;
}

Specs catalog_applicable_specs(Arena *arena, const Recipe *recipe, Specs specs)
{
    Specs applicable = {0};
    vec_each (spec, &specs)
        if (recipe && spec_applies(recipe, *spec))
            vec_push(arena, &applicable, *spec);
    return applicable;
}

bool value_is_forwarded(const char *value)
{
    return !str_eq(value, "none") && !str_eq(value, "auto");
}

#include "concretize/input/unlisted.h"

static void add_version(Arena *arena, Map *refs, const char *name, Version version)
{
    Versions *list = map_get(refs, name);
    if (!list)
        map_put(arena, refs, name, list = arena_make(arena, Versions));
    vec_push(arena, list, version);
}

static void add_refs(Arena *arena, Map *refs, const char *name, const Range *range)
{
    Versions named = range_refs(arena, range);
    for (size_t i = 0; name && i < named.len; i++)
        add_version(arena, refs, name, named.items[i]);
}

/* `name` is the package that the specs are about if they name none. */
static void add_specs(Arena *arena, Map *refs, const char *name, Specs specs)
{
    vec_each (spec, &specs) {
        add_refs(arena, refs, (*spec)->name ? (*spec)->name : name, &(*spec)->versions);
        vec_each (edge, &(*spec)->edges)
            add_specs(arena, refs, NULL, (Specs){.items = &edge->spec, .len = 1});
    }
}

static void add_config(Arena *arena, Map *refs, const PackageConfig *package)
{
    vec_each (range, &package->versions)
        add_refs(arena, refs, package->name, range);
    vec_each (entry, &package->require)
        add_specs(arena, refs, package->name, entry->specs);
    vec_each (entry, &package->prefer)
        add_specs(arena, refs, package->name, entry->specs);
    map_each (entry, &package->providers)
        add_specs(arena, refs, NULL, *(const Specs *)entry->value);
}

Map unlisted_refs(Arena *arena, Specs requests, const Config *config)
{
    Map refs = {0};
    add_specs(arena, &refs, NULL, requests);
    map_each (entry, &config->packages)
        add_config(arena, &refs, entry->value);
    return refs;
}

bool unlisted_has(const Map *refs, const Node *node)
{
    const Versions *versions = map_get(refs, node->name);
    for (size_t i = 0; versions && i < versions->len; i++)
        if (version_compare(versions->items[i], node->version) == 0)
            return true;
    return false;
}

/* A working tree may have any version, so the one in its spec is added if the recipe lacks it. */
Versions unlisted_of(Arena *arena, const Map *refs, const Recipe *recipe,
                     const PackageConfig *config)
{
    const Versions *asked = map_get(refs, recipe->name);
    const Spec *spec = config && config->develop ? config->develop->spec : NULL;
    const char *text = spec ? spec->versions.text : NULL;
    Err is_a_range = err_new(arena);
    Versions versions = {0};
    Version version;
    if (asked)
        vec_extend(arena, &versions, asked);
    if (text && !recipe_has_version_in(recipe, &spec->versions) &&
        version_parse(arena, str_of(text + (*text == '=')), &version, &is_a_range))
        vec_push(arena, &versions, version);
    return versions;
}

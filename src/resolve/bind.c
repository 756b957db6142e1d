#include "resolve/bind.h"

#include "base/pointer_set.h"
#include "config/external_settings.h"
#include "spec/implies.h"

/* Whether the variant exists only where the switch is set, as cuda_arch does under +cuda. */
static bool depends_on(const VariantRule *rule, const Variant *variant)
{
    for (const Cond *cond = rule->when; cond; cond = cond->parent) {
        const Term *term = cond->negated || cond->any.len != 1
                               ? NULL
                               : spec_term(cond->any.items[0], variant->name);
        if (term && str_eq(term->values.items[0], variant->values.items[0]))
            return true;
    }
    return false;
}

/* Whether detection found the switch to be on, among the variants that only Spack's package has. */
static bool is_spacks_variant(Arena *arena, const External *external, const Variant *variant)
{
    const char *text = map_get(&external->attributes, "spack_variants");
    Err ignored = err_new(arena);
    Spec *spec;
    const Term *term = text && spec_parse(arena, text, (Loc){0}, &spec, &ignored)
                           ? spec_term(spec, variant->name)
                           : NULL;
    return term && strs_equal(term->values, variant->values);
}

/* Config need not state a switch that is off, since nothing can rely on it; nor one that another
 * variant implies; nor a sticky one, which says how an external is used and not how it was built.
 */
static bool may_be_unstated(const Workspace *workspace, const External *external,
                            const Variant *variant)
{
    Err ignored = err_new(workspace->arena);
    const Recipe *recipe = NULL;
    if ((variant->kind == VARIANT_BOOL && strs_contain(variant->values, "false")) ||
        is_spacks_variant(workspace->arena, external, variant))
        return true;
    if (variant->kind == VARIANT_BOOL &&
        repos_find(workspace->repos, external->spec->name, &recipe, &ignored) && recipe)
        vec_each (rule, &recipe->variants)
            if ((rule->sticky && str_eq(rule->name, variant->name)) ||
                (spec_term(external->spec, rule->name) && depends_on(rule, variant)))
                return true;
    return false;
}

/* The solver expands these words, so a node has a list of architectures in their place. */
static bool is_expanded(const Term *term)
{
    return strs_contain(STRS("cuda_arch", "amdgpu_target"), term->name) &&
           (strs_contain(term->values, "all") || strs_contain(term->values, "native"));
}

static bool stands_for(const Workspace *workspace, const External *external, const Node *node)
{
    if (version_compare(external->version, node->version) != 0)
        return false;
    vec_each (variant, &node->variants) {
        const Term *stated = spec_term(external->spec, variant->name);
        Term wanted = {.name = variant->name, .values = variant->values};
        if (stated
                ? !is_expanded(stated) && !term_is_among(workspace->arena, &wanted, stated->values)
                : !may_be_unstated(workspace, external, variant))
            return false;
    }
    return true;
}

const External *bind_find(const Workspace *workspace, const Node *node)
{
    const PackageConfig *package = config_package(workspace->config, node->name);
    const External *found = NULL;
    if (package)
        vec_each (external, &package->externals) {
            if (!stands_for(workspace, external, node) ||
                !str_eq(external_settings_digest(workspace->arena, external), node->rules))
                continue;
            if (str_eq(external->prefix, node->external))
                return external;
            found = found ? found : external;
        }
    return found;
}

bool bind_has_other_settings(const Workspace *workspace, const Node *node)
{
    const PackageConfig *package = config_package(workspace->config, node->name);
    if (package && !bind_find(workspace, node))
        vec_each (external, &package->externals)
            if (stands_for(workspace, external, node))
                return true;
    return false;
}

/* Nodes that were read from different files may have the same hash, and each has to be bound. */
static bool bind_below(Workspace *workspace, Node *node, PointerSet *seen, Err *err)
{
    if (!pointer_set_add(workspace->arena, seen, node))
        return true;
    if (node->external && !workspace_need(workspace, NEED_DETECTED, err))
        return false;
    const External *external = node->external ? bind_find(workspace, node) : NULL;
    if (external) {
        node->external = external->prefix;
        node->attributes = external->attributes;
    }
    vec_each (edge, &node->edges)
        if (!bind_below(workspace, edge->node, seen, err))
            return false;
    return !node->build_spec || bind_below(workspace, node->build_spec, seen, err);
}

bool bind_externals(Workspace *workspace, const Graph *graph, Err *err)
{
    PointerSet seen = {0};
    vec_each (root, &graph->roots)
        if (!bind_below(workspace, *root, &seen, err))
            return false;
    return true;
}

External bind_describe(Arena *arena, const Node *node)
{
    Spec *spec = arena_make(arena, Spec);
    spec->name = node->name;
    spec->versions = range_exact(arena, node->version);
    vec_each (variant, &node->variants)
        vec_push(arena, &spec->terms,
                 (Term){.kind = TERM_VARIANT, .name = variant->name, .values = variant->values});
    return (External){.spec = spec,
                      .version = node->version,
                      .prefix = node->external,
                      .attributes = node->attributes};
}

void bind_adopt(Workspace *workspace, const Graph *graph)
{
    Arena *arena = workspace->arena;
    Config *config = workspace->config;
    Nodes nodes = graph_nodes(arena, graph);
    workspace->has_detected = true;
    map_each (entry, &config->packages)
        config_package_entry(arena, config, entry->key)->externals = (Externals){0};
    vec_each (node, &nodes)
        if ((*node)->external)
            vec_push(arena, &config_package_entry(arena, config, (*node)->name)->externals,
                     bind_describe(arena, *node));
}

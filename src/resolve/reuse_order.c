#include "resolve/reuse_order.h"

/* Dependencies that lie deeper than this count as being at the last level. */
enum { LEVELS = 8 };

/* How far some nodes are from what a fresh solve would like. */
typedef struct {
    uint64_t newer_versions; /* that are known */
    uint64_t changed_values; /* variants away from their defaults, and compiler flags */
} Distance;

typedef struct {
    Distance levels[LEVELS]; /* of the node, of what it links or runs, of what those do, ... */
} Cost;

static uint64_t count_newer_versions(const Recipe *recipe, const PackageConfig *config,
                                     Version version)
{
    uint64_t count = 0;
    while (recipe && count < recipe->versions.len &&
           version_compare(recipe->versions.items[count].version, version) > 0)
        count++;
    if (config)
        vec_each (external, &config->externals)
            count += version_compare(external->version, version) > 0;
    return count;
}

static bool is_same_set(Strs a, Strs b)
{
    vec_each (value, &a)
        if (!strs_contain(b, *value))
            return false;
    return a.len == b.len;
}

static const Term *preferred_values(const PackageConfig *config, const char *variant)
{
    return config && config->variants ? spec_term(config->variants, variant) : NULL;
}

static uint64_t count_changed_values(const Workspace *workspace, const Recipe *recipe,
                                     const PackageConfig *config, const Node *node)
{
    const PackageConfig *all = config_package(workspace->config, "all");
    uint64_t count = node->flags.len;
    vec_each (variant, &node->variants) {
        const Term *preferred = preferred_values(config, variant->name);
        preferred = preferred ? preferred : preferred_values(all, variant->name);
        const VariantRule *rule = recipe_variant(recipe, variant->name, node, workspace->facts);
        if (preferred)
            count += !is_same_set(variant->values, preferred->values);
        else if (rule && rule->default_if)
            count += strs_contain(variant->values, "true") !=
                     cond_holds(rule->default_if, node, workspace->facts);
        else if (rule && !rule->architectures)
            count += !is_same_set(variant->values, rule->defaults);
    }
    return count;
}

/* A recipe that does not load is reported by whoever needs it. */
static Distance own_distance(Workspace *workspace, const Node *node, bool with_values)
{
    Err ignored = err_new(workspace->arena);
    const PackageConfig *config = config_package(workspace->config, node->name);
    const Recipe *recipe;
    if (!repos_find_for(workspace->repos, node, &recipe, &ignored))
        recipe = NULL;
    with_values &= recipe && !node->external;
    return (Distance){count_newer_versions(recipe, config, node->version),
                      with_values ? count_changed_values(workspace, recipe, config, node) : 0};
}

static const Cost *cost_of(Workspace *workspace, Map *costs, const Node *node)
{
    Cost *cost = map_get(costs, node->hash);
    if (cost)
        return cost;
    cost = arena_make(workspace->arena, Cost);
    cost->levels[0] = own_distance(workspace, node, true);
    vec_each (edge, &node->edges) {
        const Cost *below =
            edge->types & DEP_RUNTIME ? cost_of(workspace, costs, edge->node) : NULL;
        for (size_t i = 0; below && i < LEVELS; i++) {
            Distance *sum = &cost->levels[i + 1 < LEVELS ? i + 1 : i];
            sum->newer_versions += below->levels[i].newer_versions;
            sum->changed_values += below->levels[i].changed_values;
        }
    }
    map_put(workspace->arena, costs, node->hash, cost);
    return cost;
}

/* Lower is better, and the first difference decides. */
typedef struct {
    Node *node;
    uint64_t keys[2 * LEVELS + 3];
} Ranked;

/* The target that a build would get comes first, and then the more specific ones. */
static uint64_t target_rank(const Facts *facts, const Node *node)
{
    const Target *target = node->target ? map_get(&facts->targets, node->target) : NULL;
    return str_eq(node->target, facts->target) ? 0
                                               : UINT64_MAX - (target ? target->ancestors.len : 0);
}

static Ranked rank(Workspace *workspace, Map *costs, Node *node)
{
    const Cost *cost = cost_of(workspace, costs, node);
    Ranked ranked = {node, {0}};
    uint64_t *key = ranked.keys;
    for (size_t i = 0; i < LEVELS; i++) {
        *key++ = cost->levels[i].newer_versions;
        *key++ = cost->levels[i].changed_values;
    }
    *key++ = target_rank(workspace->facts, node);
    vec_each (edge, &node->edges)
        if (!(edge->types & DEP_RUNTIME))
            *key += own_distance(workspace, edge->node, false).newer_versions;
    *++key = node->build_spec != NULL;
    return ranked;
}

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    for (size_t i = 0; i < COUNT_OF(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return strcmp(a->node->hash, b->node->hash);
}

void reuse_order_sort(Workspace *workspace, Map *costs, Node **builds, size_t count)
{
    Arena *scratch = arena_new();
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && version_compare(builds[end]->version, builds[first]->version) == 0)
            end++;
        VEC(Ranked) run = {0};
        for (size_t i = first; end - first > 1 && i < end; i++)
            vec_push(scratch, &run, rank(workspace, costs, builds[i]));
        vec_sort(&run, compare_ranked);
        for (size_t i = 0; i < run.len; i++)
            builds[first + i] = run.items[i].node;
    }
    arena_free(scratch);
}

#include "concretize/search/providers.h"

#include "concretize/encode/package.h"
#include "concretize/input/candidates.h"

static bool rank_in_specs(const Specs *specs, const char *name, size_t *passed)
{
    for (size_t i = 0; specs && i < specs->len; i++, ++*passed)
        if (str_eq(specs->items[i]->name, name))
            return true;
    return false;
}

/* Returns the provider's place in config's lists for the virtual, laid end to end. */
static size_t provider_rank(const Solver *solver, const Package *virtual_package, const char *name)
{
    const PackageConfig *own = virtual_package->info->config;
    size_t rank = 0;
    if (own) {
        const Requirements *lists[] = {&own->require, &own->prefer};
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            vec_each (entry, lists[i])
                if (!entry->when && rank_in_specs(&entry->specs, name, &rank))
                    return rank;
    }
    const PackageConfig *configs[] = {solver->roots.items[0]->info->config, solver->catalog->all};
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        if (configs[i] &&
            rank_in_specs(map_get(&configs[i]->providers, virtual_package->name), name, &rank))
            break;
    return rank;
}

bool providers_is_listed(const Solver *solver, const Package *virtual_package, const char *name)
{
    size_t unlisted = provider_rank(solver, virtual_package, "");
    return !unlisted || provider_rank(solver, virtual_package, name) < unlisted;
}

bool providers_has_install(Solver *solver, const Package *virtual_package, PackageInfo *provider)
{
    Candidates candidates = candidates_of(solver->catalog, provider);
    vec_each (candidate, &candidates)
        if (!candidate->node->external && node_provides(candidate->node, virtual_package->name))
            return true;
    return false;
}

typedef struct {
    ProviderOption option;
    size_t tier, rank, index;
} RankedOption;

static int compare_options(const void *left, const void *right)
{
    const RankedOption *a = left, *b = right;
    if (a->tier != b->tier)
        return a->tier < b->tier ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

ProviderOptions providers_ranked(Solver *solver, const Package *virtual_package)
{
    enum { NAMED, EXISTING, NAMED_REBUILT, NEW };
    VEC(RankedOption) ranked = {0};
    for (size_t i = 0; i < virtual_package->out.len; i++) {
        Arc arc = virtual_package->out.items[i];
        PackageInfo *provider = arc.to->info;
        if (!catalog_allows_provider(virtual_package->info, provider))
            continue;
        bool named = package_is_named(solver, provider);
        bool exists = candidates_have_external(solver->catalog, provider) ||
                      providers_has_install(solver, virtual_package, provider);
        size_t rank = provider_rank(solver, virtual_package, provider->name);
        if (exists)
            vec_push(solver->arena, &ranked,
                     (RankedOption){{arc, true}, named ? NAMED : EXISTING, rank, i});
        size_t tier = !named ? NEW : exists ? NAMED_REBUILT : NAMED;
        vec_push(solver->arena, &ranked, (RankedOption){{arc, false}, tier, rank, i});
    }
    vec_sort(&ranked, compare_options);
    ProviderOptions options = {0};
    vec_each (at, &ranked)
        vec_push(solver->arena, &options, at->option);
    return options;
}

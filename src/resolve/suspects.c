#include "resolve/suspects.h"

static void add_specs(Arena *arena, const Specs *specs, Strs *out)
{
    vec_each (spec, specs)
        if ((*spec)->name)
            vec_push(arena, out, (*spec)->name);
}

static void add_configured(Arena *arena, const Config *config, Strs *out)
{
    map_each (entry, &config->packages) {
        const PackageConfig *package = entry->value;
        vec_push(arena, out, entry->key);
        vec_each (requirement, &package->require)
            add_specs(arena, &requirement->specs, out);
        vec_each (preference, &package->prefer)
            add_specs(arena, &preference->specs, out);
        map_each (listed, &package->providers)
            add_specs(arena, listed->value, out);
    }
    vec_each (external, &config->externals_by_module)
        vec_push(arena, out, external->spec->name);
}

static void add_sealed(Arena *arena, const Workspace *workspace, const Problem *problem, Strs *out)
{
    Nodes nodes = graph_nodes(arena, &(Graph){.roots = problem->locked});
    vec_extend(arena, &nodes, &workspace->offered);
    map_each (entry, &problem->offered)
        vec_extend(arena, &nodes, (const Nodes *)entry->value);
    vec_each (node, &nodes)
        if ((*node)->provides.len)
            vec_push(arena, out, (*node)->name);
}

void suspects_declare(Arena *arena, const Reuse *reuse, const Problem *problem)
{
    Workspace *workspace = reuse->workspace;
    bool reuses = problem->world.reusable != NULL;
    /* Listing what the caches have may take many requests. */
    bool has_caches = reuse->caches.use != CACHE_NEVER && workspace->caches->all.len;
    Strs names = {0};
    if (!repos_may_lack_providers(problem->repos) || problem->precedents ||
        (reuses && (has_caches || !store_list_providers(workspace->store, arena, &names)))) {
        repos_need_all_providers(problem->repos);
        return;
    }
    add_configured(arena, problem->config, &names);
    add_sealed(arena, workspace, problem, &names);
    repos_suspect(problem->repos, names);
}

#include "concretize/explain/config_faults.h"

/* An external may be just what a package that cannot be built was lacking. */
static bool may_cause_failure(Catalog *catalog, const char *name)
{
    PackageInfo *info = map_get(&catalog->packages, name);
    Loc ignored;
    return info && (info->providers.len ||
                    (info->has_candidates && catalog_unbuildable(catalog, info, &ignored)));
}

static bool is_requested(Specs requests, const char *name)
{
    vec_each (request, &requests)
        vec_each (edge, &(*request)->edges)
            if (str_eq(edge->spec->name, name))
                return true;
    return false;
}

/* Says whether config lists `name` for the virtual before the provider that was chosen. */
static bool was_preferred(const Solve *solve, const char *virtual_name, const char *name,
                          const Node *chosen)
{
    const PackageConfig *all = solve->catalog.all;
    const PackageConfig *own = config_package(solve->catalog.problem->config, virtual_name);
    const Specs *listed = all ? map_get(&all->providers, virtual_name) : NULL;
    Specs ranked = {0};
    if (own) {
        vec_each (entry, &own->require)
            vec_extend(solve->catalog.arena, &ranked, &entry->specs);
        vec_each (entry, &own->prefer)
            vec_extend(solve->catalog.arena, &ranked, &entry->specs);
    }
    if (listed)
        vec_extend(solve->catalog.arena, &ranked, listed);
    for (size_t i = 0; i < ranked.len && !str_eq(ranked.items[i]->name, chosen->name); i++)
        if (str_eq(ranked.items[i]->name, name))
            return !is_requested(solve->requests, chosen->name);
    return false;
}

static bool bears_on_graph(const Solve *solve, Nodes nodes, const char *name)
{
    vec_each (request, &solve->requests)
        if (str_eq((*request)->name, name))
            return true;
    vec_each (node, &nodes)
        vec_each (edge, &(*node)->edges) {
            if (str_eq(edge->node->name, name) || strs_contain(edge->virtuals, name))
                return true;
            vec_each (virtual_name, &edge->virtuals)
                if (was_preferred(solve, *virtual_name, name, edge->node))
                    return true;
        }
    return false;
}

static bool check_duplicates(const Catalog *catalog, Nodes nodes, Err *err)
{
    const Doc *setting = catalog->problem->config->forbids_duplicates;
    Map seen = {0};
    /* What only built an install is no part of this solve. */
    for (size_t i = 0; setting && i < nodes.len; i++)
        vec_each (edge, &nodes.items[i]->edges) {
            const Node *node = edge->node, *earlier = map_get(&seen, node->name);
            if (nodes.items[i]->hash && !(edge->types & DEP_RUNTIME))
                continue;
            if (earlier && earlier != node && !(node->hash && str_eq(node->hash, earlier->hash))) {
                err_record(err, ERR_NO_SOLUTION, setting->loc,
                           "the graph has %s twice, and config forbids duplicates", node->name);
                return err_hint(err, "require one version of it, or write 'strategy: minimal'");
            }
            map_put(catalog->arena, &seen, node->name, node);
        }
    return true;
}

static const Node *compiler_of(const Node *node, const char *language)
{
    vec_each (edge, &node->edges)
        if (strs_contain(edge->virtuals, language))
            return edge->node;
    return NULL;
}

static bool check_one_compiler(const Config *config, Nodes linked, const char *language, Err *err)
{
    const Node *first = NULL;
    vec_each (node, &linked) {
        const Node *own = compiler_of(*node, language);
        if (!own || strs_contain(config->may_mix, (*node)->name))
            continue;
        first = first ? first : own;
        if (str_eq(own->name, first->name) && version_compare(own->version, first->version) == 0)
            continue;
        err_record(err, ERR_NO_SOLUTION, config->forbids_mixing->loc,
                   "%s has %s@%s for %s where others have %s@%s, and config forbids mixing them",
                   (*node)->name, own->name, own->version.text, language, first->name,
                   first->version.text);
        return err_hint(err, "require one compiler under 'c', 'cxx' and 'fortran'");
    }
    return true;
}

static bool check_mixing(const Catalog *catalog, Node *root, Err *err)
{
    const Config *config = catalog->problem->config;
    if (!config->forbids_mixing)
        return true;
    Nodes linked = {0}, below = node_closure(catalog->arena, root, DEP_RUNTIME, DEP_RUNTIME);
    vec_push(catalog->arena, &linked, root);
    vec_extend(catalog->arena, &linked, &below);
    return check_one_compiler(config, linked, "c", err) &&
           check_one_compiler(config, linked, "cxx", err) &&
           check_one_compiler(config, linked, "fortran", err);
}

bool config_faults_check(Solve *solve, bool is_solved, Err *err)
{
    Catalog *catalog = &solve->catalog;
    const Config *config = catalog->problem->config;
    bool needs_nodes = is_solved && (config->faults.len || config->forbids_duplicates);
    Nodes nodes = needs_nodes ? graph_nodes(catalog->arena, &solve->graph) : (Nodes){0};
    vec_each (fault, &config->faults)
        if (fault->package && (is_solved ? bears_on_graph(solve, nodes, fault->package)
                                         : may_cause_failure(catalog, fault->package)))
            return fault_raise(fault, err);
    if (!is_solved)
        return false;
    vec_each (root, &solve->graph.roots)
        if (!check_mixing(catalog, *root, err))
            return false;
    return check_duplicates(catalog, nodes, err);
}

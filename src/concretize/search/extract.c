#include "concretize/search/extract.h"

#include "concretize/encode/package.h"
#include "concretize/encode/recipe_rules.h"
#include "spec/interconnect.h"

static Node *node_of(Solver *solver, Package *package, Node **nodes);

static Strs chosen_values(Solver *solver, const SolverVariant *variant)
{
    Strs values = {0};
    vec_each (value, &variant->values)
        if (sat_holds(solver->sat, (*value)->lit))
            vec_push(solver->arena, &values, (*value)->name);
    strs_sort_unique(&values);
    return values;
}

typedef struct {
    int rank;
    const char *text;
    Strs flags;
} FlagList;

static int compare_flag_lists(const void *left, const void *right)
{
    const FlagList *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank : strcmp(a->text, b->text);
}

/* Joins the lists of flags. Each keeps its order and its repeats, and the request's comes last, so
 * that it wins on the compiler's command line. */
static Strs chosen_flags(Solver *solver, const SolverVariant *variant)
{
    Arena *arena = solver->arena;
    VEC(FlagList) lists = {0};
    vec_each (value, &variant->values) {
        vec_each (setter, &(*value)->setters)
            if (sat_holds(solver->sat, setter->when))
                vec_push(arena, &lists, (FlagList){(int)setter->by, "", setter->term->values});
        vec_each (propagated, &solver->propagated_terms)
            if (sat_holds(solver->sat, (*value)->forced) &&
                sat_holds(solver->sat, propagated->when) &&
                str_eq(propagated->term->name, variant->name) &&
                strs_contain(propagated->term->values, (*value)->name))
                vec_push(arena, &lists, (FlagList){-1, "", propagated->term->values});
    }
    vec_each (list, &lists)
        list->text = strs_join(arena, list->flags, " ");
    vec_sort(&lists, compare_flag_lists);
    Strs flags = {0}, used = {0}, chosen = chosen_values(solver, variant);
    vec_each (list, &lists) {
        bool applies = !strs_contain(used, list->text);
        vec_each (flag, &list->flags)
            applies &= strs_contain(chosen, *flag);
        if (applies) {
            vec_push(arena, &used, list->text);
            vec_extend(arena, &flags, &list->flags);
        }
    }
    return flags;
}

static void add_variants(Solver *solver, const Package *package, Node *node)
{
    vec_each (at, &package->variants) {
        const SolverVariant *variant = *at;
        Strs flags = variant->is_flags ? chosen_flags(solver, variant) : (Strs){0};
        if (flags.len)
            vec_push(solver->arena, &node->flags, (Variant){variant->name, VARIANT_MULTI, flags});
        for (size_t i = 0; i < variant->defines.len; i++)
            if (sat_holds(solver->sat, variant->defines.items[i]))
                vec_push(solver->arena, &node->variants,
                         (Variant){variant->name, variant->rules.items[i]->kind,
                                   chosen_values(solver, variant)});
    }
}

static void add_edge(Solver *solver, const Package *package, const Dependency *dependency,
                     Node *node, Node **nodes)
{
    unsigned types = 0;
    vec_each (encoded, &dependency->rules)
        if (sat_holds(solver->sat, encoded->when))
            types |= recipe_rules_types(solver, package, encoded->rule);
    if (!types)
        return;
    Package *to = dependency->to[sat_holds(solver->sat, dependency->via[0]) ? 0 : 1];
    Node *child = node_of(solver, to, nodes);
    size_t at = 0;
    while (at < node->edges.len && node->edges.items[at].node != child)
        at++;
    if (at == node->edges.len)
        vec_push(solver->arena, &node->edges, (Edge){.node = child});
    node->edges.items[at].types |= types;
    if (to->is_virtual)
        strs_add(solver->arena, &node->edges.items[at].virtuals, to->name);
}

static void add_provisions(Solver *solver, const Recipe *recipe, Node *node)
{
    Arena *arena = node->hash ? solver->catalog->problem->arena : solver->arena;
    if (recipe)
        vec_each (rule, &recipe->provides)
            if (cond_holds(rule->when, node, solver->facts))
                vec_push(arena, &node->provides,
                         (Provision){rule->spec->name, rule->spec->versions});
    Strs languages = STRS("c", "cxx", "fortran");
    vec_each (language, &languages)
        if (external_compiles(&node->attributes, *language) && !node_provides(node, *language))
            vec_push(arena, &node->provides, (Provision){.name = *language});
}

static void add_interconnect(Solver *solver, const Recipe *recipe, Node *node)
{
    if (!recipe_follows_interconnect(recipe, node, solver->facts))
        return;
    Variant variant = {.name = INTERCONNECT, .kind = VARIANT_SINGLE};
    vec_push(solver->arena, &variant.values, solver->facts->interconnect);
    vec_push(solver->arena, &node->variants, variant);
}

static Node *node_of(Solver *solver, Package *package, Node **nodes)
{
    package = package_resolved(solver, package);
    if (nodes[package->id])
        return nodes[package->id];
    const Candidate *candidate = package_candidate(solver, package);
    if (candidate && candidate->node->hash) {
        if (candidate->external && !candidate->node->provides.len)
            add_provisions(solver, package->info->recipe, candidate->node);
        return nodes[package->id] = candidate->node;
    }
    Node *node = nodes[package->id] = arena_make(solver->arena, Node);
    if (candidate) {
        *node = *candidate->node;
    } else {
        const Facts *facts = solver->facts;
        *node = (Node){.name = package->name,
                       .version = package->versions.items[package_version_index(solver, package)],
                       .platform = facts->platform,
                       .os = facts->os,
                       .target = facts->target,
                       .glibc = facts->glibc};
        const SpackPackage *spack = package->info->recipe->spack;
        node->rules = spack ? str_fmt(solver->arena, "%s:", spack->repo) : NULL;
        add_variants(solver, package, node);
        vec_each (dependency, &package->dependencies)
            add_edge(solver, package, *dependency, node, nodes);
        add_interconnect(solver, package->info->recipe, node);
    }
    add_provisions(solver, package->info->recipe, node);
    return node;
}

Graph extract_graph(Solver *solver, Node ***by_package)
{
    Node **nodes = arena_array(solver->arena, solver->packages.len, sizeof *nodes);
    Graph graph = {0};
    vec_each (root, &solver->roots)
        vec_push(solver->arena, &graph.roots, node_of(solver, *root, nodes));
    if (by_package)
        *by_package = nodes;
    return graph;
}

#include "concretize/search/expand_paths.h"

#include "concretize/encode/open.h"
#include "concretize/encode/package.h"
#include "concretize/input/candidates.h"

/* These limits count packages that are not yet expanded. */
enum { FEW_TO_READ = 40, MOST_TO_READ = 160, FEW_TO_OPEN = 16, MOST_TO_OPEN = 48 };
enum { FAR = 1000 };

typedef struct {
    PackageInfo *info;
    bool is_runtime;
} Parent;

/* A distance is the number of unexpanded packages on a path. */
typedef struct {
    bool is_found;
    VEC(Parent) parents;
    int from_expanded; /* itself included */
    int to_target;     /* itself left out */
} Reach;

typedef struct {
    Solver *solver;
    VEC(Reach) by_id;
    PackageInfos found; /* nearest first */
    size_t expanded_count;
    bool is_whole;
} Survey;

static Reach *reach_of(Survey *survey, const PackageInfo *info)
{
    while (survey->by_id.len <= info->id)
        vec_push(survey->solver->arena, &survey->by_id, (Reach){.to_target = FAR});
    return &survey->by_id.items[info->id];
}

static void add_edge(Survey *survey, PackageInfo *parent, PackageInfo *child, bool is_runtime)
{
    Arena *arena = survey->solver->arena;
    int distance = parent ? reach_of(survey, parent)->from_expanded + 1 : 0;
    Reach *reach = reach_of(survey, child);
    if (!reach->is_found) {
        reach->is_found = true;
        reach->from_expanded = distance;
        vec_push(arena, &survey->found, child);
    }
    size_t count = reach->parents.len;
    if (count && reach->parents.items[count - 1].info == parent)
        reach->parents.items[count - 1].is_runtime |= is_runtime;
    else if (parent)
        vec_push(arena, &reach->parents, (Parent){parent, is_runtime});
}

static void survey_package(Survey *survey, PackageInfo *info)
{
    Catalog *catalog = survey->solver->catalog;
    PackageInfos providers = catalog_providers(catalog, info);
    vec_each (provider, &providers)
        if (catalog_allows_provider(info, *provider))
            add_edge(survey, info, *provider, true);
    Loc ignored;
    bool is_buildable = !catalog_unbuildable(catalog, info, &ignored);
    /* An install has the dependencies that its recipe allows, unless the recipe has changed since,
     * so most packages' installs need not be read. */
    bool asks_installs =
        !providers.len && (!is_buildable || !reach_of(survey, info)->from_expanded);
    Candidates candidates = asks_installs ? candidates_of(catalog, info) : (Candidates){0};
    vec_each (candidate, &candidates)
        vec_each (edge, &candidate->node->edges)
            if (edge->types & DEP_RUNTIME)
                add_edge(survey, info, catalog_lookup(catalog, edge->node->name), true);
    if (!is_buildable)
        return;
    vec_each (rule, &info->recipe->depends)
        if (rule->types != DEP_TEST || catalog->problem->test_roots)
            add_edge(survey, info, catalog_lookup(catalog, rule->spec->name),
                     rule->types & DEP_RUNTIME);
}

/* Reads recipes breadth first from the expanded packages, one whole level at a time. */
static void survey_outwards(Survey *survey, size_t most)
{
    vec_each (package, &survey->solver->order)
        add_edge(survey, NULL, (*package)->info, false);
    survey->expanded_count = survey->found.len;
    size_t done = 0;
    while (done < survey->found.len && survey->found.len - survey->expanded_count <= most)
        for (size_t end = survey->found.len; done < end; done++)
            survey_package(survey, survey->found.items[done]);
    survey->is_whole = done == survey->found.len;
}

static bool spec_sets(const Spec *spec, const ClosedWorldAssumption *assumption)
{
    vec_each (edge, &spec->edges)
        if (spec_sets(edge->spec, assumption))
            return true;
    return str_eq(spec->name, assumption->package->name) &&
           spec_term(spec, assumption->variant->name);
}

static bool recipe_sets(const Recipe *recipe, const ClosedWorldAssumption *assumption)
{
    vec_each (rule, &recipe->depends) {
        if (spec_sets(rule->spec, assumption))
            return true;
        vec_each (forward, &rule->forwards)
            if (str_eq(forward->to, assumption->variant->name))
                return true;
    }
    vec_each (rule, &recipe->requirements)
        vec_each (spec, &rule->specs)
            if (spec_sets(*spec, assumption))
                return true;
    return false;
}

static void mark_leading(Survey *survey, const PackageInfo *info, int distance, bool runtime_only)
{
    Reach *reach = reach_of(survey, info);
    if (reach->to_target <= distance)
        return;
    reach->to_target = distance;
    if (reach->from_expanded)
        vec_each (parent, &reach->parents)
            if (parent->is_runtime || !runtime_only)
                mark_leading(survey, parent->info, distance + 1, runtime_only);
}

static int path_length(Survey *survey, const PackageInfo *info)
{
    const Reach *reach = reach_of(survey, info);
    return reach->from_expanded && reach->to_target < FAR ? reach->from_expanded + reach->to_target
                                                          : FAR;
}

/* Opens the stubs on paths of up to this length, and returns their number. With `only_count` it
 * opens nothing, and counts every package on those paths. */
static size_t open_within(Survey *survey, int length, bool only_count)
{
    Solver *solver = survey->solver;
    size_t count = 0;
    vec_each (info, &survey->found) {
        if (path_length(survey, *info) > length)
            continue;
        const Package *known = package_find(solver, *info, 0);
        count += only_count || !known || known->state == PACKAGE_STUB;
        if (!only_count)
            package_open(solver, package_get(solver, *info, 0));
    }
    return count;
}

static void mark_targets(Survey *survey, const ClosedWorldAssumption *assumption)
{
    PackageInfo *sought = assumption->package->info;
    if (assumption->variant) {
        vec_each (info, &survey->found)
            if ((*info)->recipe && recipe_sets((*info)->recipe, assumption))
                mark_leading(survey, *info, 0, false);
        return;
    }
    /* In a large repository, a path through a build tool's dependencies is not what was meant. */
    bool runtime_only = !survey->is_whole;
    mark_leading(survey, sought, 0, runtime_only);
    Reach reach = *reach_of(survey, sought);
    vec_each (parent, &reach.parents)
        if (parent->is_runtime || !runtime_only)
            mark_leading(survey, parent->info, 1, runtime_only);
}

bool expand_paths(Solver *solver, const ClosedWorldAssumption *assumptions, size_t count,
                  bool only_if_few)
{
    Survey survey = {.solver = solver};
    survey_outwards(&survey, only_if_few ? FEW_TO_READ : MOST_TO_READ);
    if (only_if_few && !survey.is_whole)
        return false;
    /* A provider that the index lacks could not have made them few, but could be on a path. */
    repos_need_all_providers(solver->catalog->problem->repos);
    for (size_t i = 0; i < count; i++)
        mark_targets(&survey, &assumptions[i]);
    if (survey.is_whole && open_within(&survey, FAR - 1, true) <= FEW_TO_OPEN)
        return open_within(&survey, FAR - 1, false);
    for (int length = 1; !only_if_few && length <= MOST_TO_OPEN; length++) {
        if (open_within(&survey, length, true) > MOST_TO_OPEN)
            break;
        if (open_within(&survey, length, false))
            return true;
    }
    return false;
}

#include "concretize/widen.h"

#include "concretize/site.h"
#include "concretize/unit.h"

/* Counts of packages that the walk has not seen. */
enum { FEW_TO_READ = 40, MOST_TO_READ = 160, FEW_TO_OPEN = 16, MOST_TO_OPEN = 48 };
enum { FAR = 1000 };

typedef struct {
    Package *package;
    bool is_runtime;
} Parent;

/* A distance is the number of unseen packages on the way. */
typedef struct {
    bool is_found;
    VEC(Parent) parents;
    int from_seen; /* itself included */
    int to_target; /* itself left out */
} Reach;

typedef struct {
    Solver *solver;
    VEC(Reach) by_id;
    Packages found; /* nearest first */
    size_t seen_count;
    bool is_whole;
} Survey;

static Reach *reach_of(Survey *survey, const Package *package)
{
    while (survey->by_id.len <= package->id)
        vec_push(survey->solver->arena, &survey->by_id, (Reach){.to_target = FAR});
    return &survey->by_id.items[package->id];
}

static void add_edge(Survey *survey, Package *parent, Package *child, bool is_runtime)
{
    Arena *arena = survey->solver->arena;
    int distance = parent ? reach_of(survey, parent)->from_seen + 1 : 0;
    Reach *reach = reach_of(survey, child);
    if (!reach->is_found) {
        reach->is_found = true;
        reach->from_seen = distance;
        vec_push(arena, &survey->found, child);
    }
    size_t count = reach->parents.len;
    if (count && reach->parents.items[count - 1].package == parent)
        reach->parents.items[count - 1].is_runtime |= is_runtime;
    else if (parent)
        vec_push(arena, &reach->parents, (Parent){parent, is_runtime});
}

static void survey_package(Survey *survey, Package *package)
{
    Catalog *catalog = survey->solver->catalog;
    Packages providers = package_providers(catalog, package);
    vec_each (provider, &providers)
        if (site_allows_provider(package, *provider))
            add_edge(survey, package, *provider, true);
    Loc ignored;
    bool is_buildable = !package_unbuildable(catalog, package, &ignored);
    /* The recipe leads wherever its installs do, unless it has changed since. */
    bool asks_installs = !providers.len && (!is_buildable || !reach_of(survey, package)->from_seen);
    Candidates candidates = asks_installs ? package_candidates(catalog, package) : (Candidates){0};
    vec_each (candidate, &candidates)
        vec_each (edge, &candidate->node->edges)
            if (edge->types & DEP_RUNTIME)
                add_edge(survey, package, catalog_package(catalog, edge->node->name), true);
    if (!is_buildable)
        return;
    vec_each (rule, &package->recipe->depends)
        if (rule->types != DEP_TEST || catalog->problem->test_roots)
            add_edge(survey, package, catalog_package(catalog, rule->spec->name),
                     rule->types & DEP_RUNTIME);
}

/* Reads outwards from the seen packages, a whole distance at a time. */
static void survey_outwards(Survey *survey, size_t most)
{
    vec_each (unit, &survey->solver->order)
        add_edge(survey, NULL, (*unit)->package, false);
    survey->seen_count = survey->found.len;
    size_t done = 0;
    while (done < survey->found.len && survey->found.len - survey->seen_count <= most)
        for (size_t end = survey->found.len; done < end; done++)
            survey_package(survey, survey->found.items[done]);
    survey->is_whole = done == survey->found.len;
}

static bool spec_sets(const Spec *spec, const Doubt *doubt)
{
    vec_each (edge, &spec->edges)
        if (spec_sets(edge->spec, doubt))
            return true;
    return str_eq(spec->name, doubt->unit->name) && spec_term(spec, doubt->knob->name);
}

static bool recipe_sets(const Recipe *recipe, const Doubt *doubt)
{
    vec_each (rule, &recipe->depends) {
        if (spec_sets(rule->spec, doubt))
            return true;
        vec_each (forward, &rule->forwards)
            if (str_eq(forward->to, doubt->knob->name))
                return true;
    }
    vec_each (rule, &recipe->requirements)
        vec_each (spec, &rule->specs)
            if (spec_sets(*spec, doubt))
                return true;
    return false;
}

static void mark_leading(Survey *survey, const Package *package, int distance, bool runtime_only)
{
    Reach *reach = reach_of(survey, package);
    if (reach->to_target <= distance)
        return;
    reach->to_target = distance;
    if (reach->from_seen)
        vec_each (parent, &reach->parents)
            if (parent->is_runtime || !runtime_only)
                mark_leading(survey, parent->package, distance + 1, runtime_only);
}

static int way_length(Survey *survey, const Package *package)
{
    const Reach *reach = reach_of(survey, package);
    return reach->from_seen && reach->to_target < FAR ? reach->from_seen + reach->to_target : FAR;
}

/* Opens the stubs on ways of up to this length, or with `only_count` just counts all on them. */
static size_t open_within(Survey *survey, int length, bool only_count)
{
    Solver *solver = survey->solver;
    size_t count = 0;
    vec_each (package, &survey->found) {
        if (way_length(survey, *package) > length)
            continue;
        const Unit *known = unit_find(solver, *package, 0);
        count += only_count || !known || known->state == UNIT_STUB;
        if (!only_count)
            unit_open(solver, unit_get(solver, *package, 0));
    }
    return count;
}

static void mark_targets(Survey *survey, const Doubt *doubt)
{
    Package *sought = doubt->unit->package;
    if (doubt->knob) {
        vec_each (package, &survey->found)
            if ((*package)->recipe && recipe_sets((*package)->recipe, doubt))
                mark_leading(survey, *package, 0, false);
        return;
    }
    /* Where there are many ways, one through a build tool's dependencies is not what was meant. */
    bool runtime_only = !survey->is_whole;
    mark_leading(survey, sought, 0, runtime_only);
    Reach reach = *reach_of(survey, sought);
    vec_each (parent, &reach.parents)
        if (parent->is_runtime || !runtime_only)
            mark_leading(survey, parent->package, 1, runtime_only);
}

bool widen(Solver *solver, const Doubt *doubts, size_t count, bool only_if_few)
{
    Survey survey = {.solver = solver};
    survey_outwards(&survey, only_if_few ? FEW_TO_READ : MOST_TO_READ);
    if (only_if_few && !survey.is_whole)
        return false;
    for (size_t i = 0; i < count; i++)
        mark_targets(&survey, &doubts[i]);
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

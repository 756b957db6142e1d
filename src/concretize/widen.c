#include "concretize/widen.h"

#include "concretize/site.h"
#include "concretize/unit.h"

typedef struct {
    Package *package;
    Packages parents;
    bool leads;
} Reach;

/* All packages that the roots could ever depend on. */
typedef struct {
    Solver *solver;
    VEC(Reach) by_id;
    Packages found;
} Survey;

static Reach *reach_of(Survey *survey, const Package *package)
{
    while (survey->by_id.len <= package->id)
        vec_push(survey->solver->arena, &survey->by_id, (Reach){0});
    return &survey->by_id.items[package->id];
}

static void add_edge(Survey *survey, Package *parent, Package *child)
{
    Arena *arena = survey->solver->arena;
    Reach *reach = reach_of(survey, child);
    if (!reach->package)
        vec_push(arena, &survey->found, child);
    reach->package = child;
    if (parent && (!reach->parents.len || reach->parents.items[reach->parents.len - 1] != parent))
        vec_push(arena, &reach->parents, parent);
}

static void survey_package(Survey *survey, Package *package)
{
    Catalog *catalog = survey->solver->catalog;
    Packages providers = package_providers(catalog, package);
    vec_each (provider, &providers)
        if (site_allows_provider(package, *provider))
            add_edge(survey, package, *provider);
    Candidates candidates = providers.len ? (Candidates){0} : package_candidates(catalog, package);
    vec_each (candidate, &candidates)
        vec_each (edge, &candidate->node->edges)
            if (edge->types & DEP_RUNTIME)
                add_edge(survey, package, catalog_package(catalog, edge->node->name));
    Loc ignored;
    if (package_unbuildable(catalog, package, &ignored))
        return;
    vec_each (rule, &package->recipe->depends)
        if (rule->types != DEP_TEST || catalog->problem->test_roots)
            add_edge(survey, package, catalog_package(catalog, rule->spec->name));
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

static void mark_leading(Survey *survey, const Package *package)
{
    Reach *reach = reach_of(survey, package);
    if (reach->leads)
        return;
    reach->leads = true;
    Packages parents = reach->parents;
    vec_each (parent, &parents)
        mark_leading(survey, *parent);
}

bool widen(Solver *solver, const Doubt *doubts, size_t count)
{
    Survey survey = {.solver = solver};
    vec_each (root, &solver->roots)
        add_edge(&survey, NULL, (*root)->package);
    for (size_t i = 0; i < survey.found.len; i++)
        survey_package(&survey, survey.found.items[i]);

    for (const Doubt *doubt = doubts; doubt < doubts + count; doubt++) {
        if (!doubt->knob)
            mark_leading(&survey, doubt->unit->package);
        else
            vec_each (package, &survey.found)
                if ((*package)->recipe && recipe_sets((*package)->recipe, doubt))
                    mark_leading(&survey, *package);
    }
    size_t before = solver->unencoded.len;
    vec_each (package, &survey.found)
        if (reach_of(&survey, *package)->leads)
            unit_open(solver, unit_get(solver, *package, 0));
    return solver->unencoded.len > before;
}

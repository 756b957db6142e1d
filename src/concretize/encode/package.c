#include "concretize/encode/package.h"

#include "concretize/input/candidates.h"

Package *package_find(const Solver *solver, const PackageInfo *info, int copy)
{
    size_t at = info->id * MAX_COPIES + (size_t)copy;
    return at < solver->by_copy.len ? solver->by_copy.items[at] : NULL;
}

/*
 * An edge puts its target in the graph:
 *
 *   arc(p, q) -> present(q)
 *
 * No root may link or run a second copy, which therefore is never `linked`. Lazy clauses would find
 * that out path by path, and below many roots there are too many paths:
 *
 *   linked(p) & arc(p, q), with a link or run type -> linked(q)
 */
void package_add_arc(Solver *solver, Arc arc)
{
    if (arc.on == LIT_FALSE)
        return;
    CLAUSE(solver->sat, -arc.on, arc.to->present);
    if (arc.from->linked)
        CLAUSE(solver->sat, -arc.from->linked, -arc.runtime, arc.to->linked);
    vec_push(solver->arena, &arc.from->out, arc);
    vec_push(solver->arena, &arc.to->in, arc);
}

static Lit add_provider(Solver *solver, Package *package, Package *provider)
{
    Lit on = sat_var(solver->sat);
    CLAUSE(solver->sat, -on, package->present);
    package_add_arc(solver, (Arc){package, provider, on, on});
    return on;
}

/*
 * A virtual in the graph has exactly one provider. The placeholder comes first, since providers
 * that config does not rank are preferred in this order:
 *
 *   present(v) <-> arc(v, q1) | arc(v, q2) | ...
 *   at most one of arc(v, q1), arc(v, q2), ...
 */
static void open_virtual(Solver *solver, Package *package)
{
    Lits choices = {0};
    PackageInfos providers = catalog_providers(solver->catalog, package->info);
    PackageInfo *unknown =
        solver->explaining ? NULL : catalog_placeholder(solver->catalog, package->info);
    if (unknown) {
        Package *placeholder = package_get(solver, unknown, 0);
        vec_push(solver->arena, &solver->placeholders, placeholder);
        vec_push(solver->arena, &choices, add_provider(solver, package, placeholder));
    }
    vec_each (provider, &providers) {
        if (!solver->explaining && !catalog_allows_provider(package->info, *provider))
            continue;
        int copies = package->copy && package_may_repeat(solver, *provider) ? MAX_COPIES : 1;
        for (int copy = 0; copy < copies; copy++) {
            Lit on = add_provider(solver, package, package_get(solver, *provider, copy));
            vec_push(solver->arena, &choices, on);
        }
    }
    sat_at_most_one(solver->sat, LIT_TRUE, choices);
    vec_push(solver->arena, &choices, -package->present);
    sat_clause(solver->sat, choices);
    package->is_virtual = true;
    package->state = PACKAGE_ENCODED;
    vec_push(solver->arena, &solver->unencoded, package);
}

/*
 * A second copy is used only beside the first:
 *
 *   present(copy 1) -> present(copy 0)
 */
Package *package_get(Solver *solver, PackageInfo *info, int copy)
{
    Package *package = package_find(solver, info, copy);
    if (package)
        return package;
    package = arena_make(solver->arena, Package);
    *package = (Package){.info = info,
                         .name = info->name,
                         .id = solver->packages.len,
                         .copy = copy,
                         .present = sat_var(solver->sat),
                         .as_root = LIT_FALSE,
                         .lacks_inherited = LIT_FALSE};
    if (solver->requests.len > 1)
        package->linked = copy ? LIT_FALSE : sat_var(solver->sat);
    vec_push(solver->arena, &solver->packages, package);
    size_t at = info->id * MAX_COPIES + (size_t)copy;
    while (solver->by_copy.len <= at)
        vec_push(solver->arena, &solver->by_copy, NULL);
    solver->by_copy.items[at] = package;
    solver->is_stale = true;
    if (copy)
        CLAUSE(solver->sat, -package->present, package_get(solver, info, 0)->present);
    if (catalog_providers(solver->catalog, info).len)
        open_virtual(solver, package);
    return package;
}

Package *package_named(Solver *solver, const char *name, int copy)
{
    return package_get(solver, catalog_lookup(solver->catalog, name), copy);
}

bool package_is_named(const Solver *solver, const PackageInfo *info)
{
    vec_each (named, &solver->named)
        if (*named == info)
            return true;
    return false;
}

bool package_is_compiler(Solver *solver, PackageInfo *info)
{
    const Recipe *recipe = catalog_recipe(solver->catalog, info);
    if (recipe)
        vec_each (rule, &recipe->provides)
            if (virtual_is_language(rule->spec->name))
                return true;
    if (info->config)
        vec_each (external, &info->config->externals)
            if (external_compiles(&external->attributes, "c") ||
                external_compiles(&external->attributes, "fortran"))
                return true;
    return false;
}

bool package_may_repeat(Solver *solver, PackageInfo *info)
{
    Catalog *catalog = solver->catalog;
    PackageInfos providers = catalog_providers(catalog, info);
    size_t ways = 0;
    vec_each (provider, &providers)
        if (ways < 2 && catalog_allows_provider(info, *provider))
            ways += package_may_repeat(solver, *provider) ? 2 : 1;
    /* One more provider would allow a second copy. */
    if (ways == 1 && catalog_placeholder(catalog, info))
        repos_need_all_providers(catalog->problem->repos);
    if (providers.len)
        return ways > 1;
    const Recipe *recipe = catalog_recipe(catalog, info);
    if (!(recipe && strs_contain(recipe->tags, "build-tools")) &&
        !package_is_compiler(solver, info))
        return false;
    Loc ignored;
    return !catalog_unbuildable(catalog, info, &ignored) || candidates_of(catalog, info).len > 1;
}

Lit package_from_source(Solver *solver, Package *package)
{
    if (!package->from_source)
        package->from_source =
            candidates_of(solver->catalog, package->info).len ? sat_var(solver->sat) : LIT_TRUE;
    return package->from_source;
}

size_t package_first_version_below(const Package *package, const char *key, bool or_equal)
{
    size_t low = 0, high = package->versions.len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = strcmp(package->versions.items[middle].key, key);
        if (order < 0 || (order == 0 && or_equal))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

Lit package_version_between(Solver *solver, const Package *package, size_t first, size_t last)
{
    return AND(solver->sat, package->from_version.items[first],
               -package->from_version.items[last + 1]);
}

Lit package_version_in(Solver *solver, const Package *package, const Range *range)
{
    if (!range->intervals.len)
        return LIT_TRUE;
    Conjunction none = {0};
    vec_each (interval, &range->intervals) {
        size_t first = package_first_version_below(package, interval->high, true);
        size_t end = package_first_version_below(package, interval->low, false);
        if (first < end)
            conjoin(solver->sat, &none, -package_version_between(solver, package, first, end - 1));
    }
    return -conjunction_lit(solver->sat, &none);
}

Lit package_candidates_meeting(Solver *solver, const Package *package, const Spec *spec)
{
    Conjunction none = {0};
    for (size_t i = 0; i < package->candidate_lits.len; i++)
        if (node_meets(package->info->candidates.items[i].node, spec, solver->facts))
            conjoin(solver->sat, &none, -package->candidate_lits.items[i]);
    return -conjunction_lit(solver->sat, &none);
}

Lit package_is_external(Solver *solver, const Package *package)
{
    Conjunction none = {0};
    for (size_t i = 0; i < package->candidate_lits.len; i++)
        if (package->info->candidates.items[i].node->external)
            conjoin(solver->sat, &none, -package->candidate_lits.items[i]);
    return -conjunction_lit(solver->sat, &none);
}

size_t package_version_index(const Solver *solver, const Package *package)
{
    size_t at = 0;
    while (sat_holds(solver->sat, package->from_version.items[at + 1]))
        at++;
    return at;
}

const Candidate *package_candidate(const Solver *solver, const Package *package)
{
    for (size_t i = 0; i < package->candidate_lits.len; i++)
        if (sat_holds(solver->sat, package->candidate_lits.items[i]))
            return &package->info->candidates.items[i];
    return NULL;
}

Package *package_resolved(const Solver *solver, Package *package)
{
    if (package->is_virtual)
        vec_each (arc, &package->out)
            if (sat_holds(solver->sat, arc->on))
                return arc->to;
    return package;
}

Identity *package_add_identity(Solver *solver, Package *package, Node *node, Lit lit)
{
    Identity *identity = arena_make(solver->arena, Identity);
    *identity = (Identity){.node = node, .lit = lit};
    map_put(solver->arena, &package->identities, node->hash, identity);
    return identity;
}

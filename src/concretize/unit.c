#include "concretize/unit.h"

#include "concretize/installs.h"
#include "concretize/knob.h"
#include "concretize/reason.h"
#include "concretize/site.h"

Unit *unit_find(const Solver *solver, const Package *package, int slot)
{
    size_t at = package->id * SLOT_COUNT + (size_t)slot;
    return at < solver->by_slot.len ? solver->by_slot.items[at] : NULL;
}

void unit_add_arc(Solver *solver, Arc arc)
{
    if (arc.on == LIT_FALSE)
        return;
    CLAUSE(solver->sat, -arc.on, arc.to->present);
    vec_push(solver->arena, &arc.from->out, arc);
    vec_push(solver->arena, &arc.to->in, arc);
}

static void open_virtual(Solver *solver, Unit *unit)
{
    Lits choices = {0};
    Packages providers = package_providers(solver->catalog, unit->package);
    vec_each (provider, &providers) {
        if (!solver->explaining && !site_allows_provider(unit->package, *provider))
            continue;
        int slots = unit->slot && package_may_repeat(solver, *provider) ? SLOT_COUNT : 1;
        for (int slot = 0; slot < slots; slot++) {
            Lit on = sat_var(solver->sat);
            vec_push(solver->arena, &choices, on);
            CLAUSE(solver->sat, -on, unit->present);
            unit_add_arc(solver, (Arc){unit, unit_get(solver, *provider, slot), on, on});
        }
    }
    sat_at_most_one(solver->sat, LIT_TRUE, choices);
    vec_push(solver->arena, &choices, -unit->present);
    sat_clause(solver->sat, choices);
    unit->is_virtual = true;
    unit->state = UNIT_LINKED;
    vec_push(solver->arena, &solver->unencoded, unit);
}

Unit *unit_get(Solver *solver, Package *package, int slot)
{
    Unit *unit = unit_find(solver, package, slot);
    if (unit)
        return unit;
    unit = arena_make(solver->arena, Unit);
    *unit = (Unit){.package = package,
                   .name = package->name,
                   .id = solver->units.len,
                   .slot = slot,
                   .present = sat_var(solver->sat),
                   .lacks_inherited = LIT_FALSE};
    vec_push(solver->arena, &solver->units, unit);
    size_t at = package->id * SLOT_COUNT + (size_t)slot;
    while (solver->by_slot.len <= at)
        vec_push(solver->arena, &solver->by_slot, NULL);
    solver->by_slot.items[at] = unit;
    solver->is_stale = true;
    if (slot)
        CLAUSE(solver->sat, -unit->present, unit_get(solver, package, 0)->present);
    if (package_providers(solver->catalog, package).len)
        open_virtual(solver, unit);
    return unit;
}

Unit *unit_named(Solver *solver, const char *name, int slot)
{
    return unit_get(solver, catalog_package(solver->catalog, name), slot);
}

bool package_is_named(const Solver *solver, const Package *package)
{
    vec_each (named, &solver->named)
        if (*named == package)
            return true;
    return false;
}

bool package_is_compiler(Solver *solver, Package *package)
{
    const Recipe *recipe = package_recipe(solver->catalog, package);
    if (recipe)
        vec_each (rule, &recipe->provides)
            if (virtual_is_language(rule->spec->name))
                return true;
    if (package->config)
        vec_each (external, &package->config->externals)
            if (external_compiles(&external->attributes, "c") ||
                external_compiles(&external->attributes, "fortran"))
                return true;
    return false;
}

bool package_may_repeat(Solver *solver, Package *package)
{
    Catalog *catalog = solver->catalog;
    Packages providers = package_providers(catalog, package);
    size_t ways = 0;
    vec_each (provider, &providers)
        if (ways < 2 && site_allows_provider(package, *provider))
            ways += package_may_repeat(solver, *provider) ? 2 : 1;
    if (providers.len)
        return ways > 1;
    const Recipe *recipe = package_recipe(catalog, package);
    if (!(recipe && strs_contain(recipe->tags, "build-tools")) &&
        !package_is_compiler(solver, package))
        return false;
    Loc ignored;
    return !package_unbuildable(catalog, package, &ignored) ||
           package_candidates(catalog, package).len > 1;
}

Lit unit_fresh(Solver *solver, Unit *unit)
{
    if (!unit->fresh)
        unit->fresh = package_candidates(solver->catalog, unit->package).len ? sat_var(solver->sat)
                                                                             : LIT_TRUE;
    return unit->fresh;
}

/* The index of the first version whose key is below `key`, or equal to it with `or_equal`. */
static size_t first_below(const Unit *unit, const char *key, bool or_equal)
{
    size_t low = 0, high = unit->versions.len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = strcmp(unit->versions.items[middle].key, key);
        if (order < 0 || (order == 0 && or_equal))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

Lit unit_version_between(Solver *solver, const Unit *unit, size_t first, size_t last)
{
    return AND(solver->sat, unit->from_version.items[first], -unit->from_version.items[last + 1]);
}

Lit unit_version_in(Solver *solver, const Unit *unit, const Range *range)
{
    if (!range->intervals.len)
        return LIT_TRUE;
    Conjunction none = {0};
    vec_each (interval, &range->intervals) {
        size_t first = first_below(unit, interval->high, true);
        size_t end = first_below(unit, interval->low, false);
        if (first < end)
            conjoin(solver->sat, &none, -unit_version_between(solver, unit, first, end - 1));
    }
    return -conjunction_lit(solver->sat, &none);
}

static void insert_version(Solver *solver, Unit *unit, Version version)
{
    size_t at = first_below(unit, version.key, true), len = unit->versions.len;
    if (at < len && version_compare(unit->versions.items[at], version) == 0)
        return;
    vec_push(solver->arena, &unit->versions, version);
    memmove(&unit->versions.items[at + 1], &unit->versions.items[at], (len - at) * sizeof version);
    unit->versions.items[at] = version;
}

typedef struct {
    size_t index;
    size_t rank[3]; /* deprecated; config's preference; the recipe's */
} RankedVersion;

static int compare_ranked(const void *left, const void *right)
{
    const RankedVersion *a = left, *b = right;
    for (size_t i = 0; i < COUNT_OF(a->rank); i++)
        if (a->rank[i] != b->rank[i])
            return a->rank[i] < b->rank[i] ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static Lit version_excluded_because(Solver *solver, Unit *unit, bool is_deprecated)
{
    const Recipe *recipe = unit->package->recipe;
    Loc loc = {.file = recipe ? recipe->path : NULL};
    if (is_deprecated)
        return BECAUSE(solver, REASON_DEPRECATED, unit, loc,
                       "the deprecated versions of %s are left out", unit->name);
    return BECAUSE(solver, REASON_VERSIONS, unit, loc, "%s is built only in its recipe's versions",
                   unit->name);
}

/* Orders the versions that can be built, and excludes the others. */
static void rank_versions(Solver *solver, Unit *unit, bool is_buildable)
{
    const Recipe *recipe = unit->package->recipe;
    VEC(RankedVersion) ranked = {0};
    size_t next_rule = 0;
    for (size_t i = 0; i < unit->versions.len; i++) {
        Version version = unit->versions.items[i];
        const VersionRule *rule = NULL;
        while (recipe && next_rule < recipe->versions.len &&
               version_compare(recipe->versions.items[next_rule].version, version) == 0)
            rule = &recipe->versions.items[next_rule++];
        if (!rule || (rule->deprecated && !solver->catalog->problem->allow_deprecated)) {
            if (recipe && is_buildable)
                CLAUSE(solver->sat, -version_excluded_because(solver, unit, rule != NULL),
                       -unit->built, -unit->from_version.items[i], unit->from_version.items[i + 1]);
            continue;
        }
        size_t kind = rule->preferred ? 0 : version.branch ? 3 : version.prerelease ? 2 : 1;
        size_t wanted = package_version_rank(solver->catalog, unit->package, version);
        vec_push(solver->arena, &ranked, (RankedVersion){i, {rule->deprecated, wanted, kind}});
    }
    vec_sort(&ranked, compare_ranked);
    vec_each (version, &ranked)
        vec_push(solver->arena, &unit->version_order, version->index);
}

/* So that a refusal says which versions exist, and does not take them for all that there can be. */
static void add_imagined_versions(Solver *solver, Unit *unit)
{
    static const char *const extremes[] = {"0", "develop"};
    Err ignored = err_new(solver->arena);
    Version version;
    for (size_t i = 0; i < COUNT_OF(extremes); i++)
        if (version_parse(solver->arena, str_of(extremes[i]), &version, &ignored))
            insert_version(solver, unit, version);
}

static void open_versions(Solver *solver, Unit *unit, bool is_buildable)
{
    const Package *package = unit->package;
    if (package->recipe)
        vec_each (rule, &package->recipe->versions)
            if (!unit->versions.len ||
                version_compare(unit->versions.items[unit->versions.len - 1], rule->version))
                vec_push(solver->arena, &unit->versions, rule->version);
    vec_each (candidate, &package->candidates)
        insert_version(solver, unit, candidate->node->version);
    if (solver->explaining && !is_buildable)
        add_imagined_versions(solver, unit);

    vec_push(solver->arena, &unit->from_version, LIT_TRUE);
    for (size_t i = 1; i < unit->versions.len; i++) {
        vec_push(solver->arena, &unit->from_version, sat_var(solver->sat));
        CLAUSE(solver->sat, -unit->from_version.items[i], unit->from_version.items[i - 1]);
    }
    vec_push(solver->arena, &unit->from_version, LIT_FALSE);
    rank_versions(solver, unit, is_buildable);
}

static const char *candidates_text(Arena *arena, const Unit *unit)
{
    enum { MOST_TO_LIST = 4 };
    const Candidates *candidates = &unit->package->candidates;
    Buf buf = {.arena = arena};
    for (size_t i = 0; i < candidates->len && i < MOST_TO_LIST; i++) {
        const Node *node = candidates->items[i].node;
        buf_add(&buf, i ? "; " : "");
        if (node->external)
            buf_fmt(&buf, "the external %s in %s", node_format(arena, node), node->external);
        else
            buf_fmt(&buf, "the install %s%s", node_label(arena, node),
                    node_format_variants(arena, node));
    }
    if (candidates->len > MOST_TO_LIST)
        buf_fmt(&buf, "; and %zu more", candidates->len - MOST_TO_LIST);
    return buf_text(&buf);
}

/* Returns the selector under which candidates are as they are. */
static Lit open_origins(Solver *solver, Unit *unit)
{
    const Candidates *candidates = &unit->package->candidates;
    if (!candidates->len)
        return LIT_TRUE;
    const External *first = candidates->items[0].external;
    Lit selector =
        BECAUSE(solver, REASON_CANDIDATES, unit, first ? first->loc : (Loc){0},
                "what exists of %s is %s", unit->name, candidates_text(solver->arena, unit));
    vec_each (candidate, candidates) {
        Lit origin = candidate->node->hash  ? installs_origin(solver, unit, candidate->node)
                     : candidates->len == 1 ? -unit->fresh
                                            : sat_var(solver->sat);
        size_t at = first_below(unit, candidate->node->version.key, true);
        CLAUSE(solver->sat, -selector, -origin, unit->from_version.items[at]);
        CLAUSE(solver->sat, -selector, -origin, -unit->from_version.items[at + 1]);
        vec_push(solver->arena, &unit->origins, origin);
    }
    CLAUSE(solver->sat, unit->fresh, unit->present);
    sat_at_most_one(solver->sat, LIT_TRUE, unit->origins);
    sat_equal(solver->sat, LIT_TRUE, -unit->fresh, sat_or(solver->sat, unit->origins));
    return selector;
}

void unit_open(Solver *solver, Unit *unit)
{
    if (unit->state != UNIT_STUB)
        return;
    unit->state = UNIT_OPEN;
    Loc loc;
    const char *unbuildable = package_unbuildable(solver->catalog, unit->package, &loc);
    unit->built = AND(solver->sat, unit->present, unit_fresh(solver, unit));
    if (unbuildable)
        CLAUSE(solver->sat, -unit->built,
               -BECAUSE(solver, REASON_UNBUILDABLE, unit, loc, "%s cannot be built, since %s",
                        unit->name, unbuildable));
    open_versions(solver, unit, !unbuildable);
    knobs_open(solver, unit, open_origins(solver, unit));
    vec_push(solver->arena, &solver->unencoded, unit);
    solver->is_stale = true;
}

Lit unit_candidates_meeting(Solver *solver, const Unit *unit, const Spec *spec)
{
    Conjunction none = {0};
    for (size_t i = 0; i < unit->origins.len; i++)
        if (node_meets(unit->package->candidates.items[i].node, spec, solver->facts))
            conjoin(solver->sat, &none, -unit->origins.items[i]);
    return -conjunction_lit(solver->sat, &none);
}

Lit unit_is_external(Solver *solver, const Unit *unit)
{
    Conjunction none = {0};
    for (size_t i = 0; i < unit->origins.len; i++)
        if (unit->package->candidates.items[i].node->external)
            conjoin(solver->sat, &none, -unit->origins.items[i]);
    return -conjunction_lit(solver->sat, &none);
}

size_t unit_version_index(const Solver *solver, const Unit *unit)
{
    size_t at = 0;
    while (sat_holds(solver->sat, unit->from_version.items[at + 1]))
        at++;
    return at;
}

const Candidate *unit_candidate(const Solver *solver, const Unit *unit)
{
    for (size_t i = 0; i < unit->origins.len; i++)
        if (sat_holds(solver->sat, unit->origins.items[i]))
            return &unit->package->candidates.items[i];
    return NULL;
}

Unit *unit_resolved(const Solver *solver, Unit *unit)
{
    if (unit->is_virtual)
        vec_each (arc, &unit->out)
            if (sat_holds(solver->sat, arc->on))
                return arc->to;
    return unit;
}

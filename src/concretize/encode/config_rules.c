#include "concretize/encode/config_rules.h"

#include "concretize/encode/condition.h"
#include "concretize/encode/impose.h"
#include "concretize/encode/package.h"
#include "concretize/encode/reason.h"
#include "concretize/input/rule_text.h"

typedef enum { ENTRY_REQUIRE, ENTRY_PREFER, ENTRY_CONFLICT } EntryKind;

/*
 * With `applies` for present(p) & meets(p, the entry's `when`):
 *
 *   conflict:  applies -> !meets(p, spec), for each spec
 *   require:   applies -> meets(p, spec1) | meets(p, spec2) | ...
 *
 * A `prefer` entry adds a ranking and no clause.
 */
static void encode_entry(Solver *solver, Package *package, const Requirement *entry, EntryKind kind,
                         bool is_for_all)
{
    Arena *arena = solver->arena;
    Specs specs = entry->specs;
    if (is_for_all)
        specs = catalog_applicable_specs(arena, package->info->recipe, specs);
    if (!specs.len)
        return;
    /* Entries under `all` do not apply to externals. */
    Lit when = AND(solver->sat, package->present,
                   is_for_all ? -package_is_external(solver, package) : LIT_TRUE,
                   entry->when ? condition_lit(solver, package, entry->when) : LIT_TRUE);
    if (kind != ENTRY_PREFER)
        when = AND(solver->sat, when,
                   BECAUSE_WITH(solver, entry->message,
                                kind == ENTRY_REQUIRE && specs.len == 1 ? specs.items[0] : NULL,
                                kind == ENTRY_REQUIRE ? REASON_REQUIREMENT : REASON_CONFLICT,
                                package, entry->loc, "config %s %s for %s%s%s",
                                kind == ENTRY_REQUIRE ? "requires" : "forbids",
                                alternatives_text(arena, specs, entry->exactly_one), package->name,
                                entry->when ? " when " : "",
                                entry->when ? spec_format(arena, entry->when) : ""));
    if (kind == ENTRY_CONFLICT) {
        vec_each (spec, &specs)
            CLAUSE(solver->sat, -when, -condition_lit(solver, package, *spec));
        return;
    }
    Cond *condition = entry->when ? arena_make(arena, Cond) : NULL;
    if (condition)
        vec_push(arena, &condition->any, (Spec *)entry->when);
    Demand demand = {when, SET_BY_REQUEST, cond_looks_below(condition, package->name), condition};
    require_one(solver, package, specs, entry->exactly_one, kind == ENTRY_PREFER, demand,
                &package->config_rankings);
}

void config_rules_encode(Solver *solver, Package *package)
{
    const PackageConfig *own = package->info->config;
    const PackageConfig *all = package->is_virtual ? NULL : solver->catalog->all;
    for (EntryKind kind = ENTRY_REQUIRE; kind <= ENTRY_CONFLICT; kind++) {
        const PackageConfig *configs[] = {own, all};
        for (size_t i = 0; i < COUNT_OF(configs); i++) {
            const PackageConfig *config = configs[i];
            /* As in Spack, a package's own requirements replace those for all. */
            if (!config || (i && kind == ENTRY_REQUIRE && own && own->require.len))
                continue;
            const Requirements *lists[] = {&config->require, &config->prefer, &config->conflict};
            vec_each (entry, lists[kind])
                encode_entry(solver, package, entry, kind, i > 0);
        }
    }
}

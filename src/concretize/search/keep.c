#include "concretize/search/keep.h"

#include "concretize/encode/package.h"
#include "concretize/encode/variant.h"

/* The package whose choices are being added. */
typedef struct {
    Solver *solver;
    Choices choices;
    Package *package;
    const Precedent *precedent;
    const Node *old;
} Keeper;

static void rank(Keeper *keeper, Lits options)
{
    Choice choice = {.package = keeper->package, .only_if_present = true};
    vec_each (option, &options)
        if (*option != LIT_FALSE)
            vec_push(keeper->solver->arena, &choice.options, *option);
    if (choice.options.len && choice.options.items[0] != LIT_TRUE)
        vec_push(keeper->solver->arena, &keeper->choices, choice);
}

static Lit has_version(Solver *solver, const Package *package, Version version)
{
    Range exact = range_exact(solver->arena, version);
    return package_version_in(solver, package, &exact);
}

/* The parts of ROCm go with hip's release, which the usual preferences see to. */
static bool follows_hip(Solver *solver, const Package *package, const Node *old)
{
    const Precedent *hip = precedent_of(solver->catalog->problem->precedents, "hip");
    const Recipe *recipe = package->info->recipe;
    return old->external && hip && (hip->moves || !hip->kept.len) &&
           !str_eq(package->name, "hip") && recipe && strs_contain(recipe->tags, "rocm");
}

/* Returns a literal for "the package is `old`'s package" and, with `exactly`, "at its version". */
static Lit is_like(Solver *solver, const Package *package, const Node *old, bool exactly)
{
    if (!package->is_virtual)
        return !exactly || !package->is_expanded || follows_hip(solver, package, old)
                   ? LIT_TRUE
                   : has_version(solver, package, old->version);
    Lit any = LIT_FALSE;
    vec_each (arc, &package->out)
        if (str_eq(arc->to->name, old->name))
            any = OR(solver->sat, any,
                     AND(solver->sat, arc->on, is_like(solver, arc->to, old, exactly)));
    return any;
}

static const Node *old_dependency(const Node *old, const char *name)
{
    vec_each (edge, &old->edges)
        if (str_eq(edge->node->name, name) || strs_contain(edge->virtuals, name))
            return edge->node;
    return NULL;
}

/* A graph may have two compilers or two of a build tool, so each build keeps its own. */
static void keep_dependencies(Keeper *keeper, bool exactly)
{
    Solver *solver = keeper->solver;
    vec_each (at, &keeper->package->dependencies) {
        const Dependency *dependency = *at;
        const Node *old = old_dependency(keeper->old, dependency->target->name);
        const Precedent *precedent =
            old ? precedent_of(solver->catalog->problem->precedents, old->name) : NULL;
        if (!precedent || (exactly && precedent->moves))
            continue;
        Lit same = OR(solver->sat, -keeper->package->built, -dependency->on);
        for (size_t copy = 0; copy < MAX_COPIES && dependency->to[copy]; copy++)
            same = OR(solver->sat, same,
                      AND(solver->sat, dependency->via[copy],
                          is_like(solver, dependency->to[copy], old, exactly)));
        rank(keeper, LITS(same));
    }
}

static void keep_variants(Keeper *keeper)
{
    Solver *solver = keeper->solver;
    vec_each (old, &keeper->old->variants) {
        const SolverVariant *variant = package_variant(keeper->package, old->name);
        if (!variant || keeper->old->external)
            continue;
        Conjunction same = {0};
        vec_each (value, &variant->values)
            conjoin(solver->sat, &same,
                    strs_contain(old->values, (*value)->name) ? (*value)->lit : -(*value)->lit);
        rank(keeper, LITS(OR(solver->sat, -keeper->package->built, -variant->exists,
                             conjunction_lit(solver->sat, &same))));
    }
}

/* No newer version is worth another provider, building what was an external, an older version of
 * something else, or a dependent with other variants. */
static void add_limits(Keeper *keeper)
{
    Solver *solver = keeper->solver;
    Package *package = keeper->package;
    if (package->is_virtual) {
        if (package->is_root)
            rank(keeper, LITS(is_like(solver, package, keeper->old, false)));
        return;
    }
    Lit is_external = package_is_external(solver, package);
    rank(keeper, LITS(keeper->old->external ? is_external : -is_external));
    keep_dependencies(keeper, false);
    if (keeper->precedent->is_dependent && !keeper->precedent->moves)
        keep_variants(keeper);
    /* An external that has been replaced is no floor, since the site may have gone back. */
    if (keeper->precedent->range.text || (keeper->old->external && !keeper->precedent->kept.len) ||
        follows_hip(solver, package, keeper->old))
        return;
    Lits floors = {0};
    vec_each (node, &keeper->precedent->nodes) {
        size_t older = package_first_version_below(package, (*node)->version.key, false);
        if (older)
            vec_push(solver->arena, &floors,
                     package_version_between(solver, package, 0, older - 1));
    }
    rank(keeper, LITS(sat_or(solver->sat, floors)));
}

static void add_move(Keeper *keeper)
{
    Solver *solver = keeper->solver;
    const Package *package = keeper->package;
    if (package->is_virtual || !keeper->precedent->moves)
        return;
    Lits options = {0};
    size_t count = keeper->old->external ? package->versions.len : package->version_order.len;
    for (size_t i = 0; i < count; i++) {
        size_t at = keeper->old->external ? i : package->version_order.items[i];
        if (range_contains(&keeper->precedent->range, package->versions.items[at]))
            vec_push(solver->arena, &options, package_version_between(solver, package, at, at));
    }
    rank(keeper, options);
}

static void add_version(Keeper *keeper)
{
    Solver *solver = keeper->solver;
    Package *package = keeper->package;
    if (package->is_virtual)
        return;
    Lits options = {0};
    vec_each (node, &keeper->precedent->nodes)
        vec_push(solver->arena, &options, is_like(solver, package, *node, true));
    /* Where there were several, the dependents decide which copy has which. */
    rank(keeper, LITS(sat_or(solver->sat, options)));
}

static void keep_dependency_versions(Keeper *keeper)
{
    keep_dependencies(keeper, true);
}

static bool is_same_external(const Node *candidate, const Node *old)
{
    return candidate->external && str_eq(candidate->external, old->external) &&
           version_compare(candidate->version, old->version) == 0;
}

static void add_identity(Keeper *keeper)
{
    const Package *package = keeper->package;
    Lits options = {0};
    vec_each (old, &keeper->precedent->kept)
        for (size_t i = 0; i < package->candidate_lits.len; i++) {
            const Node *node = package->info->candidates.items[i].node;
            if (str_eq(node->hash, (*old)->hash) ||
                (is_same_external(node, *old) && !follows_hip(keeper->solver, package, *old)))
                vec_push(keeper->solver->arena, &options, package->candidate_lits.items[i]);
        }
    rank(keeper, options);
}

Choices keep_choices(Solver *solver)
{
    /* Variants come before versions, or a package would lose a feature so that a library stays. */
    static void (*const STEPS[])(Keeper *) = {
        add_limits, add_move, keep_variants, add_version, keep_dependency_versions, add_identity};
    const Precedents *precedents = solver->catalog->problem->precedents;
    Keeper keeper = {.solver = solver};
    for (size_t step = 0; precedents && step < COUNT_OF(STEPS); step++)
        vec_each (package, &solver->order) {
            keeper.package = *package;
            keeper.precedent = precedent_of(precedents, (*package)->name);
            if (!keeper.precedent)
                continue;
            keeper.old = keeper.precedent->nodes.items[0];
            STEPS[step](&keeper);
        }
    return keeper.choices;
}

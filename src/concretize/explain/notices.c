#include "concretize/explain/notices.h"

#include "concretize/encode/package.h"
#include "concretize/encode/variant.h"
#include "concretize/explain/cause.h"
#include "concretize/explain/passed_over.h"
#include "concretize/explain/unsat_core.h"
#include "concretize/input/rule_text.h"
#include "concretize/search/search.h"
#include "concretize/search/verify.h"

static bool is_set(const Solver *solver, const Value *value)
{
    vec_each (setter, &value->setters)
        if (sat_holds(solver->sat, setter->counts))
            return true;
    return sat_holds(solver->sat, value->forced);
}

/* Says whether the solver changed a variant that nothing set. `expected` gets its default. */
static bool left_default(Solver *solver, const Package *package, const SolverVariant *variant,
                         Strs *expected)
{
    const VariantRule *rule = NULL;
    for (size_t i = 0; i < variant->defines.len; i++)
        rule = sat_holds(solver->sat, variant->defines.items[i]) ? variant->rules.items[i] : rule;
    if (!rule || variant->architectures)
        return false;
    *expected = (Strs){0};
    bool any_set = false;
    vec_each (value, &variant->values) {
        if (sat_holds(solver->sat, (*value)->inherited))
            vec_push(solver->arena, expected, (*value)->name);
        any_set |= is_set(solver, *value);
    }
    if (!expected->len)
        *expected = variant_defaults(solver, package, rule);
    vec_each (value, &variant->values)
        if (!any_set &&
            sat_holds(solver->sat, (*value)->lit) != strs_contain(*expected, (*value)->name))
            return true;
    return false;
}

/* Says whether the variant has started a loop, whose rules are then its effect and not its cause.
 */
static bool starts_loop(const Solver *solver, const SolverVariant *variant)
{
    vec_each (value, &variant->values)
        vec_each (setter, &(*value)->setters)
            if (sat_holds(solver->sat, setter->when) && !sat_holds(solver->sat, setter->counts))
                return true;
    return false;
}

/* Finds the rule that the graph would break if this one variant had its default. */
static bool find_obstacle(Solver *solver, Node **nodes, const Package *package, Variant *concrete,
                          Strs expected, Fault *out)
{
    Strs chosen = concrete->values;
    concrete->values = expected;
    bool found = !verify_node(solver->catalog, nodes[package->id], out) && out->loc.file;
    for (size_t i = solver->order.len; i-- && !found;) {
        const Package *above = solver->order.items[i];
        if (above->depth < package->depth && nodes[above->id])
            found = !verify_node(solver->catalog, nodes[above->id], out) && out->loc.file;
    }
    concrete->values = chosen;
    return found;
}

/* Returns the cause of the error that asking for the default would give, or NULL if it would
 * solve. */
static const char *cause_against(Solver *explaining, const PackageInfo *changed, int copy,
                                 const char *variant_name, Strs expected)
{
    Arena *arena = explaining->arena;
    Package *package = package_find(explaining, changed, copy);
    Conjunction at_default = {0};
    vec_each (value, &package_variant(package, variant_name)->values)
        conjoin(explaining->sat, &at_default,
                strs_contain(expected, (*value)->name) ? (*value)->lit : -(*value)->lit);
    enum { MOST_RULES = 10 }; /* a larger core cannot be summed up in one line */
    UnsatCore core;
    if (!unsat_core_find_within(explaining,
                                LITS(package->built, conjunction_lit(explaining->sat, &at_default)),
                                (Lits){0}, MOST_RULES, &core))
        return NULL;
    if (!core.reasons.len)
        return "several rules together forbid the default, as `hpcpkg why` shows";
    Cause cause = cause_of(explaining, core.reasons);
    if (cause.missing)
        return str_fmt(arena, "that brings in %s", cause.missing->name);
    vec_each (at, &core.reasons) {
        Loc loc = {(*at)->loc.file, (*at)->loc.line, 0};
        if (loc.line && (*at)->package == cause.package && (*at)->kind <= REASON_REQUIREMENT)
            return str_fmt(arena, "%s (%s)", cause.text, loc_text(arena, loc));
    }
    return cause.text;
}

/* A core of a whole environment would take longer to find than its graph did, so there each package
 * gets a small explaining solver of its own. */
static bool is_environment(const Solver *solver)
{
    return solver->requests.len > 1 || solver->catalog->problem->locked.len;
}

/* An explaining solver is costly, so `*explaining` is made only once verify_node finds no cause. */
static void report_changed_default(Solver *solver, Solver **explaining, Node **nodes,
                                   const Package *package, const SolverVariant *variant)
{
    Arena *arena = solver->arena;
    Strs expected;
    if (!left_default(solver, package, variant, &expected))
        return;
    Variant *concrete = (Variant *)node_variant(nodes[package->id], variant->name);
    Fault fault;
    const char *cause;
    if (!starts_loop(solver, variant) &&
        find_obstacle(solver, nodes, package, concrete, expected, &fault) &&
        !fault.lacks_dependency) {
        cause = fault_text(arena, &fault);
    } else if (is_environment(solver)) {
        *explaining = *explaining ? *explaining : solver_explaining_near(solver, package);
        cause = cause_against(*explaining, package->info, 0, variant->name, expected);
        cause = cause ? cause : "the default does not fit with the rest of the environment";
    } else {
        *explaining = *explaining ? *explaining : solver_explaining(solver);
        cause = cause_against(*explaining, package->info, package->copy, variant->name, expected);
    }
    notice(solver->catalog->problem->notices, "%s has %s instead of %s: %s", package->name,
           setting_text(arena, variant->name, concrete->values),
           setting_text(arena, variant->name, expected),
           cause ? cause : "other preferences take priority, as `hpcpkg why` shows");
}

static void report_external(Solver *solver, const Package *package, const Node *node,
                            const Notices *notices)
{
    Strs lacking = {0};
    vec_each (variant, &package->variants)
        vec_each (value, &(*variant)->values)
            if (sat_holds(solver->sat, (*value)->inherited) &&
                !sat_holds(solver->sat, (*value)->lit) &&
                (!(*variant)->architectures || sat_holds(solver->sat, (*variant)->exists)))
                vec_push(solver->arena, &lacking,
                         setting_text(solver->arena, (*variant)->name, STRS((*value)->name)));
    notice(
        notices,
        "%s %s@%s is used, though it is not known to have %s like the packages that depend on it",
        node->external ? "the external" : "the pinned install", node->name, node->version.text,
        strs_join(solver->arena, lacking, " "));
}

void notices_report(Solver *solver, Node **nodes)
{
    const Notices *notices = solver->catalog->problem->notices;
    Solver *explaining = NULL;
    vec_each (package, &solver->order) {
        const Node *node = notices ? nodes[(*package)->id] : NULL;
        if (node && sat_holds(solver->sat, (*package)->built))
            vec_each (variant, &(*package)->variants)
                report_changed_default(solver, &explaining, nodes, *package, *variant);
        else if (node && sat_holds(solver->sat, (*package)->lacks_inherited))
            report_external(solver, *package, node, notices);
        if (is_environment(solver)) {
            solver_free(explaining);
            explaining = NULL;
        }
    }
    solver_free(explaining);
    if (notices)
        passed_over_report(solver, nodes);
}

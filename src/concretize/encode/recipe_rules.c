#include "concretize/encode/recipe_rules.h"

#include "concretize/encode/condition.h"
#include "concretize/encode/config_rules.h"
#include "concretize/encode/external_needs.h"
#include "concretize/encode/gpu_aware.h"
#include "concretize/encode/impose.h"
#include "concretize/encode/installs.h"
#include "concretize/encode/locked.h"
#include "concretize/encode/network_rules.h"
#include "concretize/encode/package.h"
#include "concretize/encode/reason.h"
#include "concretize/encode/variant_rules.h"
#include "concretize/input/rule_text.h"

unsigned recipe_rules_types(const Solver *solver, const Package *package, const DependRule *rule)
{
    bool is_tested = package->is_root && solver->catalog->problem->test_roots;
    return rule->types & (is_tested ? DEP_ANY : DEP_ANY & ~DEP_TEST);
}

static Dependency *need_dependency(Solver *solver, Package *package, const char *name)
{
    for (size_t i = package->dependencies.len; i--;)
        if (str_eq(package->dependencies.items[i]->target->name, name))
            return package->dependencies.items[i];
    Dependency *dependency = arena_make(solver->arena, Dependency);
    dependency->target = catalog_lookup(solver->catalog, name);
    vec_push(solver->arena, &package->dependencies, dependency);
    return dependency;
}

/*
 * A `depends` rule makes an edge when its condition holds for a build:
 *
 *   when <-> built(p) & meets(p, condition)
 */
static EncodedRule encode_depend_rule(Solver *solver, Package *package, const DependRule *rule)
{
    Sat *sat = solver->sat;
    Conjunction all = {0};
    cond_conjoin(solver, package, rule->when, &all);
    conjoin(sat, &all, package->built);
    Lit holds = conjunction_lit(sat, &all);
    if (holds == LIT_FALSE || !solver->explaining)
        return (EncodedRule){rule, holds, holds};
    /* If the selector is off, the edge is allowed but not required. Forbidding it would break other
     * rules, and the core would then name those in place of this one. */
    Lit selector = reason_for_rule(solver, REASON_DEPENDS, package, rule), when = sat_var(sat);
    Lit binds = AND(sat, holds, selector);
    CLAUSE(sat, -when, holds);
    CLAUSE(sat, -binds, when);
    return (EncodedRule){rule, when, binds};
}

/* Returns a literal for "a rule with one of these types makes an edge". */
static Lit any_rule_holds(Solver *solver, const Dependency *dependency, unsigned types)
{
    Conjunction none = {0};
    vec_each (encoded, &dependency->rules)
        if (encoded->rule->types & types)
            conjoin(solver->sat, &none, -encoded->when);
    return -conjunction_lit(solver->sat, &none);
}

/* Says whether the dependency may lead to the second copy of its target. */
static bool may_take_second(Solver *solver, const Package *package, const Dependency *dependency)
{
    bool only_builds = true, always_runtime = false;
    vec_each (encoded, &dependency->rules) {
        only_builds &= !(encoded->rule->types & DEP_RUNTIME);
        always_runtime |= (encoded->rule->types & DEP_RUNTIME) && !encoded->rule->when;
    }
    if (package->is_root && (always_runtime || package_is_named(solver, dependency->target)))
        return false;
    if (!only_builds && catalog_providers(solver->catalog, dependency->target).len)
        return false;
    return package_may_repeat(solver, dependency->target);
}

/*
 * The edge goes to exactly one copy of its target:
 *
 *   on <-> when1 | when2 | ...
 *   via[1] -> on
 *   via[0] <-> on & !via[1]
 */
static void route_dependency(Solver *solver, Package *package, Dependency *dependency)
{
    Sat *sat = solver->sat;
    dependency->on =
        dependency->circular ? sat_var(sat) : any_rule_holds(solver, dependency, DEP_ANY);
    dependency->to[0] = package_get(solver, dependency->target, 0);
    dependency->via[0] = dependency->on;
    if (!may_take_second(solver, package, dependency))
        return;
    dependency->to[1] = package_get(solver, dependency->target, 1);
    dependency->via[1] = sat_var(sat);
    dependency->via[0] = AND(sat, dependency->on, -dependency->via[1]);
    CLAUSE(sat, -dependency->via[1], dependency->on);
}

/* A condition that looks at dependencies needs all of them to be declared, so it is left for
 * finish_dependency. */
static void declare_dependencies(Solver *solver, Package *package)
{
    vec_each (rule, &package->info->recipe->depends) {
        if (!recipe_rules_types(solver, package, rule))
            continue;
        bool circular = cond_looks_below(rule->when, package->name);
        EncodedRule encoded =
            circular ? (EncodedRule){.rule = rule} : encode_depend_rule(solver, package, rule);
        if (encoded.when == LIT_FALSE)
            continue;
        Dependency *dependency = need_dependency(solver, package, rule->spec->name);
        dependency->circular |= circular;
        vec_push(solver->arena, &dependency->rules, encoded);
    }
    vec_each (dependency, &package->dependencies)
        route_dependency(solver, package, *dependency);
}

static void add_forwardings(Solver *solver, Package *package, Package *to, const DependRule *rule,
                            Lit when)
{
    if (to->is_virtual) {
        vec_each (arc, &to->out)
            add_forwardings(solver, package, arc->to, rule, AND(solver->sat, when, arc->on));
        return;
    }
    vec_each (forward, &rule->forwards)
        vec_push(solver->arena, &solver->forwardings,
                 (Forwarding){.from = package, .to = to, .forward = *forward, .when = when});
}

/*
 * For each rule, and each copy q of the target:
 *
 *   binds & via[q] -> meets(q, the rule's spec)
 *   arc(p, q) <-> via[q]
 */
static void finish_dependency(Solver *solver, Package *package, Dependency *dependency)
{
    Sat *sat = solver->sat;
    vec_each (encoded, &dependency->rules) {
        bool circular = !encoded->when;
        if (circular)
            *encoded = encode_depend_rule(solver, package, encoded->rule);
        const Spec *spec = encoded->rule->spec;
        if (!spec->versions.intervals.len && !spec->terms.len && !spec->edges.len && !spec->hash &&
            !encoded->rule->forwards.len)
            continue;
        for (int copy = 0; copy < MAX_COPIES && dependency->to[copy]; copy++) {
            Lit when = dependency->to[1] ? AND(sat, encoded->binds, dependency->via[copy])
                                         : encoded->binds;
            impose(solver, dependency->to[copy], spec,
                   (Demand){when, SET_BY_RULE, .circular = circular});
            if (encoded->rule->forwards.len)
                add_forwardings(solver, package, dependency->to[copy], encoded->rule, when);
        }
    }
    if (dependency->circular)
        sat_equal(sat, LIT_TRUE, dependency->on, any_rule_holds(solver, dependency, DEP_ANY));
    Lit runtime = any_rule_holds(solver, dependency, DEP_RUNTIME);
    for (int copy = 0; copy < MAX_COPIES && dependency->to[copy]; copy++)
        package_add_arc(
            solver, (Arc){package, dependency->to[copy], dependency->via[copy],
                          dependency->to[1] ? AND(sat, runtime, dependency->via[copy]) : runtime});
}

/*
 * A recipe's conflicts and requirements bind only a build:
 *
 *   conflicts:  !(built(p) & meets(p, conflict))
 *   requires:   built(p) & meets(p, condition) -> meets(p, spec1) | meets(p, spec2) | ...
 */
static void encode_constraints(Solver *solver, Package *package)
{
    const Recipe *recipe = package->info->recipe;
    vec_each (rule, &recipe->conflicts) {
        Conjunction clash = {0};
        cond_conjoin(solver, package, rule->clash, &clash);
        if (clash.is_false)
            continue;
        conjoin(solver->sat, &clash, package->built);
        conjoin(solver->sat, &clash, reason_for_rule(solver, REASON_CONFLICT, package, rule));
        conjunction_forbid(solver->sat, &clash);
    }
    vec_each (rule, &recipe->requirements) {
        Lit holds = cond_lit(solver, package, rule->when);
        if (holds == LIT_FALSE)
            continue;
        Lit selector =
            BECAUSE_WITH(solver, rule->message, rule->specs.len == 1 ? rule->specs.items[0] : NULL,
                         REASON_REQUIREMENT, package, rule->loc, "%s requires %s%s", package->name,
                         alternatives_text(solver->arena, rule->specs, rule->exactly_one),
                         when_text(solver->arena, rule->when));
        Demand demand = {AND(solver->sat, package->built, holds, selector), SET_BY_RULE,
                         cond_looks_below(rule->when, package->name), rule->when};
        require_one(solver, package, rule->specs, rule->exactly_one, false, demand,
                    &package->recipe_rankings);
    }
}

static Lit provides_because(Solver *solver, Package *provider, const char *virtual_name)
{
    const Recipe *recipe = solver->explaining ? provider->info->recipe : NULL;
    Strs conditions = {0};
    Loc loc = {0};
    for (size_t i = 0; recipe && i < recipe->provides.len; i++) {
        const ProvideRule *rule = &recipe->provides.items[i];
        if (!str_eq(rule->spec->name, virtual_name))
            continue;
        loc = conditions.len ? loc : rule->loc;
        strs_add(solver->arena, &conditions, cond_format(solver->arena, rule->when));
    }
    if (!conditions.len || strs_contain(conditions, ""))
        return BECAUSE(solver, REASON_PROVIDES, provider, loc,
                       "an external %s provides only the languages that it lists under `compilers`",
                       provider->name);
    return BECAUSE(solver, REASON_PROVIDES, provider, loc, "%s provides %s only when %s",
                   provider->name, virtual_name, strs_join(solver->arena, conditions, ", or "));
}

/*
 * A provider may provide the virtual only under some condition:
 *
 *   arc(virtual, q) -> q provides the virtual
 */
static void encode_provides(Solver *solver, Arc arc)
{
    Lit offers = provides_lit(solver, arc.to, &(Spec){.name = arc.from->name});
    if (offers != LIT_TRUE)
        CLAUSE(solver->sat, -provides_because(solver, arc.to, arc.from->name), -arc.on, offers);
}

static void encode_package(Solver *solver, Package *package)
{
    Loc ignored;
    bool has_rules = !catalog_unbuildable(solver->catalog, package->info, &ignored) &&
                     !locked_is_never_built(solver, package);
    package->in_own_recipe = true;
    if (has_rules)
        declare_dependencies(solver, package);
    package->state = PACKAGE_ENCODED;
    vec_each (dependency, &package->dependencies)
        finish_dependency(solver, package, *dependency);
    variant_rules_define(solver, package);
    if (has_rules)
        encode_constraints(solver, package);
    package->in_own_recipe = false;
    gpu_aware_open(solver, package);
    network_rules_bar_candidates(solver, package);
    external_needs_encode(solver, package);
    installs_encode(solver, package);
    settle_pending(solver, package);
    for (size_t i = 0; i < package->in.len; i++)
        if (package->in.items[i].from->is_virtual)
            encode_provides(solver, package->in.items[i]);
}

void recipe_rules_encode(Solver *solver)
{
    for (size_t i = 0; i < solver->unencoded.len; i++) {
        Package *package = solver->unencoded.items[i];
        if (!package->is_virtual)
            encode_package(solver, package);
        else
            vec_each (arc, &package->out)
                if (arc->to->state == PACKAGE_ENCODED)
                    encode_provides(solver, *arc);
        config_rules_encode(solver, package);
        locked_encode(solver, package);
    }
    solver->unencoded.len = 0;
}

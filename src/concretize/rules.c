#include "concretize/rules.h"

#include "concretize/condition.h"
#include "concretize/impose.h"
#include "concretize/installs.h"
#include "concretize/knob.h"
#include "concretize/reason.h"
#include "concretize/site.h"
#include "concretize/unit.h"

unsigned rule_types(const Solver *solver, const Unit *unit, const DependRule *rule)
{
    bool is_tested = unit->is_root && solver->catalog->problem->test_roots;
    return rule->types & (is_tested ? DEP_ANY : DEP_ANY & ~DEP_TEST);
}

static Link *need_link(Solver *solver, Unit *unit, const char *name)
{
    for (size_t i = unit->links.len; i--;)
        if (str_eq(unit->links.items[i]->target->name, name))
            return unit->links.items[i];
    Link *link = arena_make(solver->arena, Link);
    link->target = catalog_package(solver->catalog, name);
    vec_push(solver->arena, &unit->links, link);
    return link;
}

static Use use_of(Solver *solver, Unit *unit, const DependRule *rule)
{
    Sat *sat = solver->sat;
    Conjunction all = {0};
    cond_conjoin(solver, unit, rule->when, &all);
    conjoin(sat, &all, unit->built);
    Lit holds = conjunction_lit(sat, &all);
    if (holds == LIT_FALSE || !solver->explaining)
        return (Use){rule, holds, holds};
    /* With the rule lifted its edge may stay, or the rule would hide behind a missing edge. */
    Lit selector = reason_for_rule(solver, REASON_DEPENDS, unit, rule), when = sat_var(sat);
    Lit binds = AND(sat, holds, selector);
    CLAUSE(sat, -when, holds);
    CLAUSE(sat, -binds, when);
    return (Use){rule, when, binds};
}

static Lit any_use(Solver *solver, const Link *link, unsigned types)
{
    Conjunction none = {0};
    vec_each (use, &link->uses)
        if (use->rule->types & types)
            conjoin(solver->sat, &none, -use->when);
    return -conjunction_lit(solver->sat, &none);
}

static bool may_take_second(Solver *solver, const Unit *unit, const Link *link)
{
    bool only_builds = true, always_runtime = false;
    vec_each (use, &link->uses) {
        only_builds &= !(use->rule->types & DEP_RUNTIME);
        always_runtime |= (use->rule->types & DEP_RUNTIME) && !use->rule->when;
    }
    if (unit->is_root && (always_runtime || package_is_named(solver, link->target)))
        return false;
    if (!only_builds && package_providers(solver->catalog, link->target).len)
        return false;
    return package_may_repeat(solver, link->target);
}

static void route_link(Solver *solver, Unit *unit, Link *link)
{
    Sat *sat = solver->sat;
    link->on = link->circular ? sat_var(sat) : any_use(solver, link, DEP_ANY);
    link->to[0] = unit_get(solver, link->target, 0);
    link->via[0] = link->on;
    if (!may_take_second(solver, unit, link))
        return;
    link->to[1] = unit_get(solver, link->target, 1);
    link->via[1] = sat_var(sat);
    link->via[0] = AND(sat, link->on, -link->via[1]);
    CLAUSE(sat, -link->via[1], link->on);
}

/* A condition that looks at dependencies needs all the links, so it is left for finish_link. */
static void declare_links(Solver *solver, Unit *unit)
{
    vec_each (rule, &unit->package->recipe->depends) {
        if (!rule_types(solver, unit, rule))
            continue;
        bool circular = cond_looks_below(rule->when, unit->name);
        Use use = circular ? (Use){.rule = rule} : use_of(solver, unit, rule);
        if (use.when == LIT_FALSE)
            continue;
        Link *link = need_link(solver, unit, rule->spec->name);
        link->circular |= circular;
        vec_push(solver->arena, &link->uses, use);
    }
    vec_each (link, &unit->links)
        route_link(solver, unit, *link);
}

static void add_forwardings(Solver *solver, Unit *unit, Unit *to, const DependRule *rule, Lit when)
{
    if (to->is_virtual) {
        vec_each (arc, &to->out)
            add_forwardings(solver, unit, arc->to, rule, AND(solver->sat, when, arc->on));
        return;
    }
    vec_each (forward, &rule->forwards)
        vec_push(solver->arena, &solver->forwardings,
                 (Forwarding){.from = unit, .to = to, .forward = *forward, .when = when});
}

static void finish_link(Solver *solver, Unit *unit, Link *link)
{
    Sat *sat = solver->sat;
    vec_each (use, &link->uses) {
        bool circular = !use->when;
        if (circular)
            *use = use_of(solver, unit, use->rule);
        const Spec *spec = use->rule->spec;
        if (!spec->versions.intervals.len && !spec->terms.len && !spec->edges.len && !spec->hash &&
            !use->rule->forwards.len)
            continue;
        for (int slot = 0; slot < SLOT_COUNT && link->to[slot]; slot++) {
            Lit when = link->to[1] ? AND(sat, use->binds, link->via[slot]) : use->binds;
            impose(solver, link->to[slot], spec, (Demand){when, SET_BY_RULE, circular});
            if (use->rule->forwards.len)
                add_forwardings(solver, unit, link->to[slot], use->rule, when);
        }
    }
    if (link->circular)
        sat_equal(sat, LIT_TRUE, link->on, any_use(solver, link, DEP_ANY));
    Lit runtime = any_use(solver, link, DEP_RUNTIME);
    for (int slot = 0; slot < SLOT_COUNT && link->to[slot]; slot++)
        unit_add_arc(solver, (Arc){unit, link->to[slot], link->via[slot],
                                   link->to[1] ? AND(sat, runtime, link->via[slot]) : runtime});
}

static void encode_constraints(Solver *solver, Unit *unit)
{
    const Recipe *recipe = unit->package->recipe;
    vec_each (rule, &recipe->conflicts) {
        Conjunction clash = {0};
        cond_conjoin(solver, unit, rule->clash, &clash);
        if (clash.is_false)
            continue;
        conjoin(solver->sat, &clash, unit->built);
        conjoin(solver->sat, &clash, reason_for_rule(solver, REASON_CONFLICT, unit, rule));
        conjunction_forbid(solver->sat, &clash);
    }
    vec_each (rule, &recipe->requirements) {
        Lit holds = cond_lit(solver, unit, rule->when);
        if (holds == LIT_FALSE)
            continue;
        Lit selector =
            BECAUSE_WITH(solver, rule->message, rule->specs.len == 1 ? rule->specs.items[0] : NULL,
                         REASON_REQUIREMENT, unit, rule->loc, "%s requires %s%s", unit->name,
                         alternatives_text(solver->arena, rule->specs, rule->exactly_one),
                         when_text(solver->arena, rule->when));
        Demand demand = {AND(solver->sat, unit->built, holds, selector), SET_BY_RULE,
                         cond_looks_below(rule->when, unit->name)};
        require_one(solver, unit, rule->specs, rule->exactly_one, false, demand,
                    &unit->recipe_rankings);
    }
}

static Lit provides_because(Solver *solver, Unit *provider, const char *virtual_name)
{
    const Recipe *recipe = solver->explaining ? provider->package->recipe : NULL;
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
                       "an external %s has only the compilers that it names", provider->name);
    return BECAUSE(solver, REASON_PROVIDES, provider, loc, "%s provides %s only when %s",
                   provider->name, virtual_name, strs_join(solver->arena, conditions, ", or "));
}

static void encode_offer(Solver *solver, Arc arc)
{
    Lit offers = offer_lit(solver, arc.to, &(Spec){.name = arc.from->name});
    if (offers != LIT_TRUE)
        CLAUSE(solver->sat, -provides_because(solver, arc.to, arc.from->name), -arc.on, offers);
}

static void encode_package(Solver *solver, Unit *unit)
{
    Loc ignored;
    bool has_rules = !package_unbuildable(solver->catalog, unit->package, &ignored);
    unit->asks_as_built = true;
    if (has_rules)
        declare_links(solver, unit);
    unit->state = UNIT_LINKED;
    vec_each (link, &unit->links)
        finish_link(solver, unit, *link);
    knobs_define(solver, unit);
    if (has_rules)
        encode_constraints(solver, unit);
    unit->asks_as_built = false;
    installs_encode(solver, unit);
    settle_pending(solver, unit);
    for (size_t i = 0; i < unit->in.len; i++)
        if (unit->in.items[i].from->is_virtual)
            encode_offer(solver, unit->in.items[i]);
}

void rules_encode(Solver *solver)
{
    for (size_t i = 0; i < solver->unencoded.len; i++) {
        Unit *unit = solver->unencoded.items[i];
        if (!unit->is_virtual)
            encode_package(solver, unit);
        else
            vec_each (arc, &unit->out)
                if (arc->to->state == UNIT_LINKED)
                    encode_offer(solver, *arc);
        site_encode(solver, unit);
    }
    solver->unencoded.len = 0;
}

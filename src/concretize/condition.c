#include "concretize/condition.h"

#include "concretize/arch.h"
#include "concretize/knob.h"
#include "concretize/reason.h"
#include "concretize/unit.h"

/* An unknown, until the unit's rules are encoded. */
static Lit ask_later(Solver *solver, Unit *unit, Pending question)
{
    vec_each (asked, &unit->pending)
        if (asked->kind == question.kind && asked->spec == question.spec)
            return asked->lit;
    question.lit = sat_var(solver->sat);
    vec_push(solver->arena, &unit->pending, question);
    return question.lit;
}

static Lit fact_lit(Solver *solver, Unit *unit, const Term *term)
{
    Lit here = lit_of(facts_hold(solver->facts, term->name, term->values));
    if (!unit->origins.len || unit->asks_as_built)
        return here;
    Spec alone = {.terms = {.items = (Term *)term, .len = 1}};
    Conjunction unlike_here = {0};
    for (size_t i = 0; i < unit->origins.len; i++)
        if (lit_of(node_meets(unit->package->candidates.items[i].node, &alone, solver->facts)) !=
            here)
            conjoin(solver->sat, &unlike_here, -unit->origins.items[i]);
    return here * conjunction_lit(solver->sat, &unlike_here);
}

static void term_conjoin(Solver *solver, Unit *unit, const Term *term, Conjunction *all)
{
    Knob *knob = knob_for_term(solver, unit, term);
    if (!knob) {
        conjoin(solver->sat, all,
                term->kind == TERM_FACT ? fact_lit(solver, unit, term) : lit_of(term->propagate));
        return;
    }
    Strs values = arch_term_values(solver->catalog, knob->architectures, term);
    Conjunction where_it_exists = {0};
    Conjunction *into = term->propagate ? &where_it_exists : all;
    vec_each (name, &values) {
        const Value *value = knob_value(solver, unit, knob, *name);
        conjoin(solver->sat, into, value ? value->lit : LIT_FALSE);
    }
    if (term->exact)
        conjoin(solver->sat, into, knob_only(solver, knob, values));
    if (term->propagate)
        conjoin(solver->sat, all,
                OR(solver->sat, -knob->exists, conjunction_lit(solver->sat, &where_it_exists)));
}

Lit offer_lit(Solver *solver, Unit *unit, const Spec *virtual_spec)
{
    if (unit->state != UNIT_LINKED)
        return ask_later(solver, unit, (Pending){.kind = PENDING_OFFER, .spec = virtual_spec});
    const Recipe *recipe = unit->package->recipe;
    Conjunction none = {0};
    for (size_t i = 0; recipe && i < recipe->provides.len; i++) {
        const ProvideRule *rule = &recipe->provides.items[i];
        if (str_eq(rule->spec->name, virtual_spec->name) &&
            range_intersects(&rule->spec->versions, &virtual_spec->versions))
            conjoin(solver->sat, &none, -cond_lit(solver, unit, rule->when));
    }
    Lit offers = -conjunction_lit(solver->sat, &none);
    if (!virtual_is_language(virtual_spec->name))
        return offers;
    /* An external that names its compilers has those, and no others. */
    for (size_t i = 0; i < unit->origins.len; i++) {
        const Map *attributes = &unit->package->candidates.items[i].node->attributes;
        if (external_compiles(attributes, virtual_spec->name))
            offers = OR(solver->sat, offers, unit->origins.items[i]);
        else if (external_compiles(attributes, "c") || external_compiles(attributes, "fortran"))
            offers = AND(solver->sat, offers, -unit->origins.items[i]);
    }
    return offers;
}

Lit provider_lit(Solver *solver, Unit *virtual_unit, const Spec *spec)
{
    const Package *package = map_get(&solver->catalog->packages, spec->name);
    Lit any = LIT_FALSE;
    vec_each (arc, &virtual_unit->out)
        if (arc->to->package == package)
            any = OR(solver->sat, any, AND(solver->sat, arc->on, spec_lit(solver, arc->to, spec)));
    return any;
}

static Lit virtual_lit(Solver *solver, Unit *unit, const Spec *spec)
{
    if (spec->name && !str_eq(spec->name, unit->name))
        return provider_lit(solver, unit, spec);
    Spec *rest = arena_copy(solver->arena, spec, sizeof *spec);
    bool has_versions = spec->name && spec->versions.intervals.len;
    if (has_versions)
        rest->versions = (Range){0};
    Conjunction all = {0};
    vec_each (arc, &unit->out) {
        Lit fits = AND(solver->sat, spec_lit(solver, arc->to, rest),
                       has_versions ? offer_lit(solver, arc->to, spec) : LIT_TRUE);
        conjoin(solver->sat, &all, OR(solver->sat, -arc->on, fits));
    }
    return conjunction_lit(solver->sat, &all);
}

Lit below_lit(Solver *solver, Unit *from, Unit *to, bool through_builds)
{
    vec_each (below, &solver->belows)
        if (below->from == from && below->to == to && below->through_builds == through_builds)
            return below->lit;
    Lit lit = sat_var(solver->sat);
    vec_push(solver->arena, &solver->belows, (Below){from, to, through_builds, lit});
    CLAUSE(solver->sat, -lit, from->present);
    CLAUSE(solver->sat, -lit, to->present);
    vec_each (arc, &from->out)
        if (arc->to == to)
            CLAUSE(solver->sat, -arc->on, lit);
    to->is_sought = solver->is_stale = true;
    return lit;
}

/* Through this link, the unit depends on what the spec names. */
static Lit link_lit(Solver *solver, const Link *link, const Package *named, const Spec *spec)
{
    Lit any = LIT_FALSE;
    for (int slot = 0; slot < SLOT_COUNT && link->to[slot]; slot++) {
        Unit *to = link->to[slot];
        if (to->is_virtual || to->package == named || !spec->name)
            any =
                OR(solver->sat, any, AND(solver->sat, link->via[slot], spec_lit(solver, to, spec)));
    }
    return any;
}

static Lit direct_lit(Solver *solver, Unit *unit, const SpecEdge *edge)
{
    const Spec *spec = edge->spec;
    const Package *named = spec->name ? map_get(&solver->catalog->packages, spec->name) : NULL;
    if (spec->name && !named)
        return LIT_FALSE;
    Conjunction all = {0};
    if (!edge->virtuals.len) {
        vec_each (link, &unit->links)
            conjoin(solver->sat, &all, -link_lit(solver, *link, named, spec));
        return -conjunction_lit(solver->sat, &all);
    }
    vec_each (virtual_name, &edge->virtuals) {
        Lit through = LIT_FALSE;
        vec_each (link, &unit->links)
            if (str_eq((*link)->target->name, *virtual_name))
                through = link_lit(solver, *link, named, spec);
        conjoin(solver->sat, &all, through);
    }
    return conjunction_lit(solver->sat, &all);
}

static Lit transitive_lit(Solver *solver, Unit *unit, const Spec *spec)
{
    Package *package = catalog_package(solver->catalog, spec->name);
    int slots = package_may_repeat(solver, package) ? SLOT_COUNT : 1;
    Lit any = LIT_FALSE;
    for (int slot = 0; slot < slots; slot++) {
        Unit *to = unit_get(solver, package, slot);
        Lit meets = spec_lit(solver, to, spec);
        if (meets != LIT_FALSE)
            any = OR(solver->sat, any, AND(solver->sat, below_lit(solver, unit, to, false), meets));
    }
    return AND(solver->sat, unit->fresh, any);
}

static Lit edge_lit(Solver *solver, Unit *unit, const SpecEdge *edge)
{
    bool is_direct = edge->direct || edge->virtuals.len || !edge->spec->name;
    Lit built =
        is_direct ? direct_lit(solver, unit, edge) : transitive_lit(solver, unit, edge->spec);
    if (!unit->origins.len || unit->asks_as_built)
        return built;
    Spec alone = {.edges = {.items = (SpecEdge *)edge, .len = 1}};
    return OR(solver->sat, built, unit_candidates_meeting(solver, unit, &alone));
}

void spec_conjoin(Solver *solver, Unit *unit, const Spec *spec, Conjunction *all)
{
    bool is_bare =
        !spec->versions.intervals.len && !spec->terms.len && !spec->edges.len && !spec->hash;
    if (unit->is_virtual) {
        if (!is_bare || (spec->name && !str_eq(spec->name, unit->name)))
            conjoin(solver->sat, all, virtual_lit(solver, unit, spec));
        return;
    }
    if (is_bare)
        return;
    if (unit->state < (spec->edges.len ? UNIT_LINKED : UNIT_OPEN)) {
        conjoin(solver->sat, all,
                ask_later(solver, unit, (Pending){.kind = PENDING_QUERY, .spec = spec}));
        return;
    }
    for (size_t i = 0; i < spec->terms.len && !all->is_false; i++)
        term_conjoin(solver, unit, &spec->terms.items[i], all);
    if (!all->is_false)
        conjoin(solver->sat, all, unit_version_in(solver, unit, &spec->versions));
    if (spec->hash)
        conjoin(solver->sat, all,
                unit_candidates_meeting(solver, unit, &(Spec){.hash = spec->hash}));
    for (size_t i = 0; i < spec->edges.len && !all->is_false; i++)
        conjoin(solver->sat, all, edge_lit(solver, unit, &spec->edges.items[i]));
}

Lit spec_lit(Solver *solver, Unit *unit, const Spec *spec)
{
    Conjunction all = {0};
    spec_conjoin(solver, unit, spec, &all);
    return conjunction_lit(solver->sat, &all);
}

static void condition_conjoin(Solver *solver, Unit *unit, const Spec *spec, Conjunction *all)
{
    if (spec->name && !unit->is_virtual && !str_eq(spec->name, unit->name))
        conjoin(solver->sat, all, edge_lit(solver, unit, &(SpecEdge){.spec = (Spec *)spec}));
    else
        spec_conjoin(solver, unit, spec, all);
}

Lit condition_lit(Solver *solver, Unit *unit, const Spec *spec)
{
    Conjunction all = {0};
    condition_conjoin(solver, unit, spec, &all);
    return conjunction_lit(solver->sat, &all);
}

void cond_conjoin(Solver *solver, Unit *unit, const Cond *cond, Conjunction *all)
{
    for (; cond && !all->is_false; cond = cond->parent) {
        if (cond->any.len == 1 && !cond->negated) {
            condition_conjoin(solver, unit, cond->any.items[0], all);
            continue;
        }
        Conjunction none = {0};
        vec_each (spec, &cond->any)
            conjoin(solver->sat, &none, -condition_lit(solver, unit, *spec));
        Lit any = -conjunction_lit(solver->sat, &none);
        conjoin(solver->sat, all, cond->negated ? -any : any);
    }
}

Lit cond_lit(Solver *solver, Unit *unit, const Cond *cond)
{
    Conjunction all = {0};
    cond_conjoin(solver, unit, cond, &all);
    return conjunction_lit(solver->sat, &all);
}

bool cond_looks_below(const Cond *cond, const char *package)
{
    for (; cond; cond = cond->parent)
        vec_each (spec, &cond->any)
            if ((*spec)->edges.len || ((*spec)->name && !str_eq((*spec)->name, package)))
                return true;
    return false;
}

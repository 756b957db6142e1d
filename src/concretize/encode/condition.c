#include "concretize/encode/condition.h"

#include "concretize/encode/package.h"
#include "concretize/encode/variant.h"
#include "concretize/input/arch.h"

/* Returns a free variable, which settle_pending defines once the package's rules are encoded. */
static Lit ask_later(Solver *solver, Package *package, Pending question)
{
    vec_each (asked, &package->pending)
        if (asked->kind == question.kind && asked->spec == question.spec)
            return asked->lit;
    question.lit = sat_var(solver->sat);
    vec_push(solver->arena, &package->pending, question);
    return question.lit;
}

/* A fact such as `os=` is this machine's for a build, but a candidate may have its own. */
static Lit fact_lit(Solver *solver, Package *package, const Term *term)
{
    Lit here = lit_of(facts_hold(solver->facts, term->name, term->values));
    if (!package->candidate_lits.len || package->in_own_recipe)
        return here;
    Spec alone = {.terms = {.items = (Term *)term, .len = 1}};
    Conjunction unlike_here = {0};
    for (size_t i = 0; i < package->candidate_lits.len; i++)
        if (lit_of(node_meets(package->info->candidates.items[i].node, &alone, solver->facts)) !=
            here)
            conjoin(solver->sat, &unlike_here, -package->candidate_lits.items[i]);
    return here * conjunction_lit(solver->sat, &unlike_here);
}

static void term_conjoin(Solver *solver, Package *package, const Term *term, Conjunction *all)
{
    SolverVariant *variant = variant_for_term(solver, package, term);
    if (!variant) {
        conjoin(solver->sat, all,
                term->kind == TERM_FACT ? fact_lit(solver, package, term)
                                        : lit_of(term->propagate));
        return;
    }
    Strs values = arch_term_values(solver->catalog, variant->architectures, term);
    Conjunction where_it_exists = {0};
    Conjunction *into = term->propagate ? &where_it_exists : all;
    vec_each (name, &values) {
        const Value *value = variant_value(solver, package, variant, *name);
        conjoin(solver->sat, into, value ? value->lit : LIT_FALSE);
    }
    if (term->exact)
        conjoin(solver->sat, into, variant_has_only(solver, variant, values));
    if (term->propagate)
        conjoin(solver->sat, all,
                OR(solver->sat, -variant->exists, conjunction_lit(solver->sat, &where_it_exists)));
}

Lit provides_lit(Solver *solver, Package *package, const Spec *virtual_spec)
{
    if (package->state != PACKAGE_ENCODED)
        return ask_later(solver, package,
                         (Pending){.kind = PENDING_PROVIDES, .spec = virtual_spec});
    const Recipe *recipe = package->info->recipe;
    Conjunction none = {0};
    for (size_t i = 0; recipe && i < recipe->provides.len; i++) {
        const ProvideRule *rule = &recipe->provides.items[i];
        if (str_eq(rule->spec->name, virtual_spec->name) &&
            range_intersects(&rule->spec->versions, &virtual_spec->versions))
            conjoin(solver->sat, &none, -cond_lit(solver, package, rule->when));
    }
    Lit offers = -conjunction_lit(solver->sat, &none);
    if (!virtual_is_language(virtual_spec->name))
        return offers;
    /* An external that names its compilers has those, and no others. */
    for (size_t i = 0; i < package->candidate_lits.len; i++) {
        const Map *attributes = &package->info->candidates.items[i].node->attributes;
        if (external_compiles(attributes, virtual_spec->name))
            offers = OR(solver->sat, offers, package->candidate_lits.items[i]);
        else if (external_compiles(attributes, "c") || external_compiles(attributes, "fortran"))
            offers = AND(solver->sat, offers, -package->candidate_lits.items[i]);
    }
    return offers;
}

Lit provider_lit(Solver *solver, Package *virtual_package, const Spec *spec)
{
    const PackageInfo *info = map_get(&solver->catalog->packages, spec->name);
    Lit any = LIT_FALSE;
    vec_each (arc, &virtual_package->out)
        if (arc->to->info == info)
            any = OR(solver->sat, any, AND(solver->sat, arc->on, spec_lit(solver, arc->to, spec)));
    return any;
}

/*
 * A virtual meets a spec if its provider does. The spec's versions are the virtual's own, if it
 * names the virtual:
 *
 *   meets(virtual, spec) <-> for each q: arc(virtual, q) -> meets(q, spec) & q provides them
 */
static Lit virtual_lit(Solver *solver, Package *package, const Spec *spec)
{
    if (spec->name && !str_eq(spec->name, package->name))
        return provider_lit(solver, package, spec);
    Spec *rest = arena_copy(solver->arena, spec, sizeof *spec);
    bool has_versions = spec->name && spec->versions.intervals.len;
    if (has_versions)
        rest->versions = (Range){0};
    Conjunction all = {0};
    vec_each (arc, &package->out) {
        Lit fits = AND(solver->sat, spec_lit(solver, arc->to, rest),
                       has_versions ? provides_lit(solver, arc->to, spec) : LIT_TRUE);
        conjoin(solver->sat, &all, OR(solver->sat, -arc->on, fits));
    }
    return conjunction_lit(solver->sat, &all);
}

/*
 * Only the easy clauses are added here, and check_reachability adds the rest on demand:
 *
 *   reaches(p, q) -> present(p) & present(q)
 *   arc(p, q) -> reaches(p, q)
 */
Lit reachability_lit(Solver *solver, Package *from, Package *to, bool through_builds)
{
    vec_each (known, &solver->reachabilities)
        if (known->from == from && known->to == to && known->through_builds == through_builds)
            return known->lit;
    Lit lit = sat_var(solver->sat);
    vec_push(solver->arena, &solver->reachabilities, (Reachability){from, to, through_builds, lit});
    CLAUSE(solver->sat, -lit, from->present);
    CLAUSE(solver->sat, -lit, to->present);
    vec_each (arc, &from->out)
        if (arc->to == to)
            CLAUSE(solver->sat, -arc->on, lit);
    to->is_caret_target = solver->is_stale = true;
    return lit;
}

/* Returns a literal for "this dependency leads to a package that meets the spec". */
static Lit dependency_lit(Solver *solver, const Dependency *dependency, const PackageInfo *named,
                          const Spec *spec)
{
    Lit any = LIT_FALSE;
    for (int copy = 0; copy < MAX_COPIES && dependency->to[copy]; copy++) {
        Package *to = dependency->to[copy];
        if (to->is_virtual || to->info == named || !spec->name)
            any = OR(solver->sat, any,
                     AND(solver->sat, dependency->via[copy], spec_lit(solver, to, spec)));
    }
    return any;
}

/* meets(p, %spec) holds if some dependency of p leads to a package that meets the spec. */
static Lit direct_lit(Solver *solver, Package *package, const SpecEdge *edge)
{
    const Spec *spec = edge->spec;
    const PackageInfo *named = spec->name ? map_get(&solver->catalog->packages, spec->name) : NULL;
    if (spec->name && !named)
        return LIT_FALSE;
    Conjunction all = {0};
    if (!edge->virtuals.len) {
        vec_each (dependency, &package->dependencies)
            conjoin(solver->sat, &all, -dependency_lit(solver, *dependency, named, spec));
        return -conjunction_lit(solver->sat, &all);
    }
    vec_each (virtual_name, &edge->virtuals) {
        Lit through = LIT_FALSE;
        vec_each (dependency, &package->dependencies)
            if (str_eq((*dependency)->target->name, *virtual_name))
                through = dependency_lit(solver, *dependency, named, spec);
        conjoin(solver->sat, &all, through);
    }
    return conjunction_lit(solver->sat, &all);
}

/*
 * For a build, with q ranging over the copies of the package that is named:
 *
 *   meets(p, ^spec) <-> from_source(p) & some q has reaches(p, q) & meets(q, spec)
 */
static Lit transitive_lit(Solver *solver, Package *package, const Spec *spec)
{
    PackageInfo *info = catalog_lookup(solver->catalog, spec->name);
    int copies = package_may_repeat(solver, info) ? MAX_COPIES : 1;
    Lit any = LIT_FALSE;
    for (int copy = 0; copy < copies; copy++) {
        Package *to = package_get(solver, info, copy);
        Lit meets = spec_lit(solver, to, spec);
        if (meets != LIT_FALSE)
            any = OR(solver->sat, any,
                     AND(solver->sat, reachability_lit(solver, package, to, false), meets));
    }
    return AND(solver->sat, package->from_source, any);
}

static Lit edge_lit(Solver *solver, Package *package, const SpecEdge *edge)
{
    if (edge->when) {
        SpecEdge *plain = arena_copy(solver->arena, edge, sizeof *edge);
        plain->when = NULL;
        return OR(solver->sat, -condition_lit(solver, package, edge->when),
                  edge_lit(solver, package, plain));
    }
    bool is_direct = edge->direct || edge->virtuals.len || !edge->spec->name;
    Lit built =
        is_direct ? direct_lit(solver, package, edge) : transitive_lit(solver, package, edge->spec);
    if (!package->candidate_lits.len || package->in_own_recipe)
        return built;
    Spec alone = {.edges = {.items = (SpecEdge *)edge, .len = 1}};
    return OR(solver->sat, built, package_candidates_meeting(solver, package, &alone));
}

void spec_conjoin(Solver *solver, Package *package, const Spec *spec, Conjunction *all)
{
    bool is_bare =
        !spec->versions.intervals.len && !spec->terms.len && !spec->edges.len && !spec->hash;
    if (package->is_virtual) {
        if (!is_bare || (spec->name && !str_eq(spec->name, package->name)))
            conjoin(solver->sat, all, virtual_lit(solver, package, spec));
        return;
    }
    if (is_bare)
        return;
    if (package->state < (spec->edges.len ? PACKAGE_ENCODED : PACKAGE_OPEN)) {
        conjoin(solver->sat, all,
                ask_later(solver, package, (Pending){.kind = PENDING_QUERY, .spec = spec}));
        return;
    }
    for (size_t i = 0; i < spec->terms.len && !all->is_false; i++)
        term_conjoin(solver, package, &spec->terms.items[i], all);
    if (!all->is_false)
        conjoin(solver->sat, all, package_version_in(solver, package, &spec->versions));
    if (spec->hash)
        conjoin(solver->sat, all,
                package_candidates_meeting(solver, package, &(Spec){.hash = spec->hash}));
    for (size_t i = 0; i < spec->edges.len && !all->is_false; i++)
        conjoin(solver->sat, all, edge_lit(solver, package, &spec->edges.items[i]));
}

Lit spec_lit(Solver *solver, Package *package, const Spec *spec)
{
    Conjunction all = {0};
    spec_conjoin(solver, package, spec, &all);
    return conjunction_lit(solver->sat, &all);
}

static void condition_conjoin(Solver *solver, Package *package, const Spec *spec, Conjunction *all)
{
    if (spec->name && !package->is_virtual && !str_eq(spec->name, package->name))
        conjoin(solver->sat, all, edge_lit(solver, package, &(SpecEdge){.spec = (Spec *)spec}));
    else
        spec_conjoin(solver, package, spec, all);
}

Lit condition_lit(Solver *solver, Package *package, const Spec *spec)
{
    Conjunction all = {0};
    condition_conjoin(solver, package, spec, &all);
    return conjunction_lit(solver->sat, &all);
}

void cond_conjoin(Solver *solver, Package *package, const Cond *cond, Conjunction *all)
{
    for (; cond && !all->is_false; cond = cond->parent) {
        if (cond->any.len == 1 && !cond->negated) {
            condition_conjoin(solver, package, cond->any.items[0], all);
            continue;
        }
        Conjunction none = {0};
        vec_each (spec, &cond->any)
            conjoin(solver->sat, &none, -condition_lit(solver, package, *spec));
        Lit any = -conjunction_lit(solver->sat, &none);
        conjoin(solver->sat, all, cond->negated ? -any : any);
    }
}

Lit cond_lit(Solver *solver, Package *package, const Cond *cond)
{
    Conjunction all = {0};
    cond_conjoin(solver, package, cond, &all);
    return conjunction_lit(solver->sat, &all);
}

bool cond_looks_below(const Cond *cond, const char *package_name)
{
    for (; cond; cond = cond->parent)
        vec_each (spec, &cond->any)
            if ((*spec)->edges.len || ((*spec)->name && !str_eq((*spec)->name, package_name)))
                return true;
    return false;
}

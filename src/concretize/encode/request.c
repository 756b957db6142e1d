#include "concretize/encode/request.h"

#include "concretize/encode/condition.h"
#include "concretize/encode/impose.h"
#include "concretize/encode/open.h"
#include "concretize/encode/package.h"
#include "concretize/encode/reason.h"
#include "concretize/input/candidates.h"

typedef struct {
    Solver *solver;
    const Spec *request;
    const SpecEdge *edge;
    Package *package;
    Lit applies;
} Place;

static const char *part_text(Arena *arena, const RequestPart *part)
{
    const Spec *alone = part->alone;
    if (part->kind == PART_DEPENDENCY && part->edge->virtuals.len)
        return str_fmt(arena, "^%s=%s", strs_join(arena, part->edge->virtuals, ","), alone->name);
    return str_fmt(arena, "%s%s", part->edge ? "^" : "", spec_format(arena, alone));
}

/* Returns the condition under which the part is imposed, which includes its selector. */
static Lit part_lit(const Place *place, RequestPart part, int offset)
{
    Solver *solver = place->solver;
    if (!solver->explaining)
        return place->applies;
    part.request = place->request;
    part.edge = place->edge;
    Loc loc = place->request->loc;
    loc.column = (loc.column ? loc.column : 1) + offset;
    return AND(solver->sat, place->applies,
               BECAUSE_WITH(solver, NULL, arena_copy(solver->arena, &part, sizeof part),
                            REASON_REQUEST, place->package, loc, "the request asks for %s",
                            part_text(solver->arena, &part)));
}

/*
 * Imposes one part of a request on the root or on a `^` dependency:
 *
 *   applies -> meets(p, part)
 */
static void impose_part(const Place *place, RequestPart part, Spec alone, int offset)
{
    Solver *solver = place->solver;
    alone.name = place->package->name;
    part.alone = arena_copy(solver->arena, &alone, sizeof alone);
    if (!place->package->is_virtual)
        vec_push(solver->arena, &place->package->constraints, (Constraint){part.alone, LIT_TRUE});
    impose(solver, place->package, part.alone,
           (Demand){.when = part_lit(place, part, offset), .by = SET_BY_REQUEST});
}

static void impose_term(const Place *place, const Term *term)
{
    bool is_divisible = term->kind == TERM_VARIANT && !term->exact;
    for (size_t i = 0; i < (is_divisible ? term->values.len : 1); i++) {
        Term *single = arena_copy(place->solver->arena, term, sizeof *term);
        if (is_divisible)
            single->values = (Strs){.items = &term->values.items[i], .len = 1};
        impose_part(place, (RequestPart){PART_TERM, .term = term},
                    (Spec){.terms = {.items = single, .len = 1}}, term->offset);
    }
}

static void impose_parts(const Place *place, const Spec *spec)
{
    if (spec->versions.intervals.len)
        impose_part(place, (RequestPart){.kind = PART_VERSIONS}, (Spec){.versions = spec->versions},
                    spec->versions_offset);
    if (spec->hash)
        impose_part(place, (RequestPart){.kind = PART_HASH}, (Spec){.hash = spec->hash},
                    spec->offset);
    vec_each (term, &spec->terms)
        impose_term(place, term);
    vec_each (edge, &spec->edges)
        if (edge->direct)
            impose_part(place, (RequestPart){PART_DIRECT, .direct = edge},
                        (Spec){.edges = {.items = edge, .len = 1}}, edge->spec->offset);
}

/* Returns a literal for "the root is a candidate that already meets this `^`". The dependency may
 * then be one that only built it, and need not be in the graph. */
static Lit root_already_meets(Solver *solver, Package *root, const SpecEdge *edge)
{
    if (root->is_virtual || !candidates_of(solver->catalog, root->info).len)
        return LIT_FALSE;
    package_open(solver, root);
    Spec alone = {.edges = {.items = (SpecEdge *)edge, .len = 1}};
    Conjunction none = {0};
    for (size_t i = 0; i < root->candidate_lits.len; i++)
        if (node_matches(root->info->candidates.items[i].node, &alone, solver->facts))
            conjoin(solver->sat, &none, -root->candidate_lits.items[i]);
    return -conjunction_lit(solver->sat, &none);
}

/*
 * With a single root, all that is present lies below it, which saves lazy clauses:
 *
 *   when -> present(q)        with one root
 *   when -> reaches(root, q)  with several
 */
static void require_below(Solver *solver, Package *root, Package *package, Lit when)
{
    package->is_caret_target = true;
    bool is_enough = solver->roots.len == 1 && package != root;
    CLAUSE(solver->sat, -when,
           is_enough ? package->present : reachability_lit(solver, root, package, true));
}

/*
 * Encodes `^q`. For `^mpi=q` it also requires the virtual below the root, and adds:
 *
 *   when -> arc(mpi, q)
 */
static void encode_dependency(const Place *above, const SpecEdge *edge)
{
    Solver *solver = above->solver;
    Package *root = above->package;
    const Spec *spec = edge->spec;
    Place place = {solver, above->request, edge, package_named(solver, spec->name, 0),
                   AND(solver->sat, above->applies, -root_already_meets(solver, root, edge))};
    Spec *bare = arena_make(solver->arena, Spec);
    bare->name = spec->name;
    Lit when = part_lit(&place, (RequestPart){PART_DEPENDENCY, .alone = bare}, spec->offset);
    require_below(solver, root, place.package, when);
    vec_each (name, &edge->virtuals) {
        Package *virtual_package = package_named(solver, *name, 0);
        require_below(solver, root, virtual_package, when);
        CLAUSE(solver->sat, -when, provider_lit(solver, virtual_package, bare));
    }
    impose_parts(&place, spec);
}

static void note_named(Solver *solver, const Spec *spec)
{
    vec_each (term, &spec->terms)
        vec_each (value, &term->values)
            catalog_note_sticky_value(solver->catalog, term->name, *value);
    vec_each (edge, &spec->edges) {
        vec_push(solver->arena, &solver->named, catalog_lookup(solver->catalog, edge->spec->name));
        note_named(solver, edge->spec);
    }
}

/*
 * For each request:
 *
 *   wanted(request) -> present(root) & linked(root)
 */
void request_encode(Solver *solver)
{
    vec_each (request, &solver->requests) {
        Package *root = package_named(solver, (*request)->name, 0);
        Lit wanted = solver->catalog->is_selecting ? sat_var(solver->sat) : LIT_TRUE;
        vec_push(solver->arena, &solver->wanted, wanted);
        root->as_root = OR(solver->sat, root->as_root, wanted);
        root->is_root = wanted == LIT_TRUE;
        vec_each (arc, &root->out)
            arc->to->is_root = root->is_root;
        CLAUSE(solver->sat, -wanted, root->present);
        if (root->linked)
            CLAUSE(solver->sat, -wanted, root->linked);
        vec_push(solver->arena, &solver->roots, root);
        note_named(solver, *request);
    }
    for (size_t i = 0; i < solver->requests.len; i++) {
        const Spec *request = solver->requests.items[i];
        Place place = {solver, request, NULL, solver->roots.items[i], solver->wanted.items[i]};
        impose_parts(&place, request);
        vec_each (edge, &request->edges)
            if (!edge->direct)
                encode_dependency(&place, edge);
    }
}

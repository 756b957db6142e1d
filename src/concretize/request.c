#include "concretize/request.h"

#include "concretize/condition.h"
#include "concretize/impose.h"
#include "concretize/reason.h"
#include "concretize/unit.h"

typedef struct {
    Solver *solver;
    const Spec *request;
    const SpecEdge *edge;
    Unit *unit;
    Lit applies;
} Place;

static const char *word_text(Arena *arena, const RequestWord *word)
{
    const Spec *piece = word->piece;
    if (word->kind == WORD_DEPENDENCY && word->edge->virtuals.len)
        return str_fmt(arena, "^%s=%s", strs_join(arena, word->edge->virtuals, ","), piece->name);
    return str_fmt(arena, "%s%s", word->edge ? "^" : "", spec_format(arena, piece));
}

/* Where the word holds. */
static Lit word_lit(const Place *place, RequestWord word, int offset)
{
    Solver *solver = place->solver;
    if (!solver->explaining)
        return place->applies;
    word.request = place->request;
    word.edge = place->edge;
    Loc loc = place->request->loc;
    loc.column = (loc.column ? loc.column : 1) + offset;
    return AND(solver->sat, place->applies,
               BECAUSE_WITH(solver, NULL, arena_copy(solver->arena, &word, sizeof word),
                            REASON_REQUEST, place->unit, loc, "the request asks for %s",
                            word_text(solver->arena, &word)));
}

static void impose_word(const Place *place, RequestWord word, Spec alone, int offset)
{
    Solver *solver = place->solver;
    alone.name = place->unit->name;
    word.piece = arena_copy(solver->arena, &alone, sizeof alone);
    if (!place->unit->is_virtual)
        vec_push(solver->arena, &place->unit->wishes, (Wish){word.piece, LIT_TRUE});
    impose(solver, place->unit, word.piece,
           (Demand){.when = word_lit(place, word, offset), .by = SET_BY_REQUEST});
}

static void impose_term(const Place *place, const Term *term)
{
    bool is_divisible = term->kind == TERM_VARIANT && !term->exact;
    for (size_t i = 0; i < (is_divisible ? term->values.len : 1); i++) {
        Term *part = arena_copy(place->solver->arena, term, sizeof *term);
        if (is_divisible)
            part->values = (Strs){.items = &term->values.items[i], .len = 1};
        impose_word(place, (RequestWord){WORD_TERM, .term = term},
                    (Spec){.terms = {.items = part, .len = 1}}, term->offset);
    }
}

static void impose_words(const Place *place, const Spec *spec)
{
    if (spec->versions.intervals.len)
        impose_word(place, (RequestWord){.kind = WORD_VERSIONS}, (Spec){.versions = spec->versions},
                    spec->versions_offset);
    if (spec->hash)
        impose_word(place, (RequestWord){.kind = WORD_HASH}, (Spec){.hash = spec->hash},
                    spec->offset);
    vec_each (term, &spec->terms)
        impose_term(place, term);
    vec_each (edge, &spec->edges)
        if (edge->direct)
            impose_word(place, (RequestWord){WORD_DIRECT, .direct = edge},
                        (Spec){.edges = {.items = edge, .len = 1}}, edge->spec->offset);
}

/* An install of the root may answer for a `^` with something that only built it. */
static Lit root_answers_for(Solver *solver, Unit *root, const SpecEdge *edge)
{
    if (root->is_virtual || !package_candidates(solver->catalog, root->package).len)
        return LIT_FALSE;
    unit_open(solver, root);
    Spec alone = {.edges = {.items = (SpecEdge *)edge, .len = 1}};
    Conjunction none = {0};
    for (size_t i = 0; i < root->origins.len; i++)
        if (node_matches(root->package->candidates.items[i].node, &alone, solver->facts))
            conjoin(solver->sat, &none, -root->origins.items[i]);
    return -conjunction_lit(solver->sat, &none);
}

static void require_below(Solver *solver, Unit *root, Unit *unit, Lit when)
{
    unit->is_sought = true;
    bool is_enough = solver->roots.len == 1 && unit != root;
    CLAUSE(solver->sat, -when, is_enough ? unit->present : below_lit(solver, root, unit, true));
}

static void encode_dependency(Solver *solver, const Spec *request, Unit *root, const SpecEdge *edge)
{
    const Spec *spec = edge->spec;
    Place place = {solver, request, edge, unit_named(solver, spec->name, 0),
                   -root_answers_for(solver, root, edge)};
    Spec *bare = arena_make(solver->arena, Spec);
    bare->name = spec->name;
    Lit when = word_lit(&place, (RequestWord){WORD_DEPENDENCY, .piece = bare}, spec->offset);
    require_below(solver, root, place.unit, when);
    vec_each (name, &edge->virtuals) {
        Unit *virtual_unit = unit_named(solver, *name, 0);
        require_below(solver, root, virtual_unit, when);
        CLAUSE(solver->sat, -when, provider_lit(solver, virtual_unit, bare));
    }
    impose_words(&place, spec);
}

static void note_named(Solver *solver, const Spec *spec)
{
    vec_each (term, &spec->terms)
        vec_each (value, &term->values)
            catalog_wake(solver->catalog, term->name, *value);
    vec_each (edge, &spec->edges) {
        vec_push(solver->arena, &solver->named, catalog_package(solver->catalog, edge->spec->name));
        note_named(solver, edge->spec);
    }
}

void request_encode(Solver *solver)
{
    vec_each (request, &solver->requests) {
        Unit *root = unit_named(solver, (*request)->name, 0);
        root->is_root = true;
        vec_each (arc, &root->out)
            arc->to->is_root = true;
        CLAUSE(solver->sat, root->present);
        vec_push(solver->arena, &solver->roots, root);
        note_named(solver, *request);
    }
    for (size_t i = 0; i < solver->requests.len; i++) {
        const Spec *request = solver->requests.items[i];
        Unit *root = solver->roots.items[i];
        impose_words(&(Place){solver, request, NULL, root, LIT_TRUE}, request);
        vec_each (edge, &request->edges)
            if (!edge->direct)
                encode_dependency(solver, request, root, edge);
    }
}

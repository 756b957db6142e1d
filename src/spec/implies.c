#include "spec/implies.h"

#include "spec/gpu_arch.h"

static bool range_within(const Range *inner, const Range *outer)
{
    vec_each (part, &inner->intervals) {
        bool is_covered = !outer->intervals.len;
        vec_each (cover, &outer->intervals)
            is_covered |=
                strcmp(cover->low, part->low) <= 0 && strcmp(part->high, cover->high) <= 0;
        if (!is_covered)
            return false;
    }
    return inner->intervals.len || !outer->intervals.len;
}

/* So that cuda_arch=sm_90 is cuda_arch=90. */
static const char *canonical(Arena *arena, const Term *term, const char *value)
{
    Err ignored = err_new(arena);
    GpuArch arch;
    GpuKind kind = gpu_variant_kind(term->name);
    return kind != GPU_NONE && gpu_arch_parse(arena, kind, value, &arch, &ignored) ? arch.name
                                                                                   : value;
}

bool term_is_among(Arena *arena, const Term *term, Strs values)
{
    vec_each (wanted, &term->values) {
        bool found = false;
        vec_each (value, &values)
            found |= str_eq(canonical(arena, term, *value), canonical(arena, term, *wanted));
        if (!found)
            return false;
    }
    return true;
}

static bool implies_edge(Arena *arena, const Spec *spec, const SpecEdge *wanted)
{
    vec_each (edge, &spec->edges) {
        bool fits =
            (edge->direct || !wanted->direct) && spec_implies(arena, edge->spec, wanted->spec);
        fits &= !edge->when || (wanted->when && spec_implies(arena, wanted->when, edge->when));
        vec_each (name, &wanted->virtuals)
            fits &= strs_contain(edge->virtuals, *name);
        if (fits)
            return true;
    }
    return false;
}

bool spec_implies(Arena *arena, const Spec *spec, const Spec *other)
{
    if ((other->name && !str_eq(spec->name, other->name)) ||
        (other->hash && !(spec->hash && str_starts(spec->hash, other->hash))) ||
        !range_within(&spec->versions, &other->versions))
        return false;
    vec_each (wanted, &other->terms) {
        const Term *term = spec_term(spec, wanted->name);
        if (!term || !term_is_among(arena, wanted, term->values) ||
            (wanted->exact && !term_is_among(arena, term, wanted->values)))
            return false;
    }
    vec_each (wanted, &other->edges)
        if (!implies_edge(arena, spec, wanted))
            return false;
    return true;
}

static bool add_term(Arena *arena, Spec *spec, const Term *added)
{
    Term *term = (Term *)spec_term(spec, added->name);
    if (!term) {
        vec_push(arena, &spec->terms, *added);
        return true;
    }
    if (term_is_bool(term) || term->kind == TERM_FACT || term->exact || added->exact)
        return strs_equal(term->values, added->values);
    Strs values = {0};
    vec_extend(arena, &values, &term->values);
    vec_each (value, &added->values)
        strs_add(arena, &values, *value);
    term->values = values;
    return true;
}

static bool add_versions(Spec *spec, const Range *added)
{
    if (range_within(&spec->versions, added))
        return true;
    bool is_narrower = range_within(added, &spec->versions);
    spec->versions = *added;
    return is_narrower;
}

static bool add_word(const char **word, const char *added)
{
    *word = *word ? *word : added;
    return !added || str_eq(*word, added);
}

bool spec_constrain(Arena *arena, Spec *spec, const Spec *other, Err *err)
{
    const char *before = spec_format(arena, spec);
    bool ok = add_word(&spec->name, other->name) && add_word(&spec->hash, other->hash) &&
              add_versions(spec, &other->versions);
    vec_each (term, &other->terms)
        ok = ok && add_term(arena, spec, term);
    vec_extend(arena, &spec->edges, &other->edges);
    return ok ||
           err_usage(err, "'%s' and '%s' contradict each other", before, spec_format(arena, other));
}

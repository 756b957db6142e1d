/* Specs, conditions, versions and GPU architectures. */
#include "fuzz.h"

#include "spec/gpu_arch.h"
#include "spec/match.h"

static bool same_spec(const Spec *a, const Spec *b);

/* The printer puts `%` before `^`, and keeps the order of each. */
static bool same_edges(const Spec *a, const Spec *b, bool direct)
{
    size_t at = 0;
    vec_each (edge, &a->edges) {
        if (edge->direct != direct)
            continue;
        while (at < b->edges.len && b->edges.items[at].direct != direct)
            at++;
        if (at == b->edges.len || !strs_equal(edge->virtuals, b->edges.items[at].virtuals) ||
            !same_spec(edge->spec, b->edges.items[at].spec))
            return false;
        at++;
    }
    return true;
}

static bool same_spec(const Spec *a, const Spec *b)
{
    vec_each (term, &a->terms) {
        const Term *other = spec_term(b, term->name);
        if (!other || other->kind != term->kind || other->propagate != term->propagate ||
            other->exact != term->exact || !strs_equal(other->values, term->values))
            return false;
    }
    return str_eq(a->name, b->name) && str_eq(a->hash, b->hash) &&
           str_eq(a->versions.text, b->versions.text) && a->terms.len == b->terms.len &&
           a->edges.len == b->edges.len && same_edges(a, b, true) && same_edges(a, b, false);
}

static void check_round_trip(const Spec *spec)
{
    Spec *again;
    require(spec_parse(arena, spec_format(arena, spec), (Loc){0}, &again, &err));
    require(same_spec(spec, again));
    require(range_intersects(&spec->versions, &again->versions));
}

static bool holds(const char *range_text, Version version)
{
    Range range;
    require(range_parse(arena, str_of(range_text), &range, &err));
    return range_contains(&range, version);
}

static void check_order(Version a, Version b)
{
    require(holds(a.text, a) && holds(str_fmt(arena, ":%s", a.text), a));
    require(holds(str_fmt(arena, "=%s", a.text), b) == (version_compare(a, b) == 0));
    require(holds(str_fmt(arena, "%s:", a.text), b) == (version_compare(a, b) <= 0));
    if (version_compare(a, b) <= 0)
        require(holds(str_fmt(arena, "%s:%s", a.text, b.text), a));
}

static void check_architecture(GpuKind kind, const char *text)
{
    GpuArch arch, again;
    if (!accepted(gpu_arch_parse(arena, kind, text, &arch, &err)))
        return;
    require(gpu_arch_parse(arena, kind, arch.name, &again, &err));
    require(str_eq(arch.name, again.name) && gpu_arch_runs_on(kind, &arch, &again));
}

void fuzz_one(Str input)
{
    const char *text = str_slice(arena, input.ptr, input.len);
    Strs words = str_split(arena, text, '\n');
    Spec *spec;
    Specs specs;
    const Cond *cond;
    Version a, b;
    if (accepted(spec_parse(arena, text, (Loc){0}, &spec, &err)))
        check_round_trip(spec);
    if (accepted(spec_parse_words(arena, words, &specs, &err)))
        vec_each (each, &specs)
            check_round_trip(*each);
    if (accepted(cond_parse(arena, text, (Loc){"file", 1, 1}, NULL, &cond, &err)))
        require(cond->any.len);
    if (words.len == 2 && accepted(version_parse(arena, str_of(words.items[0]), &a, &err)) &&
        accepted(version_parse(arena, str_of(words.items[1]), &b, &err)))
        check_order(a, b);
    check_architecture(GPU_CUDA, text);
    check_architecture(GPU_AMD, text);
}

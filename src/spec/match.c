#include "spec/match.h"

#include "spec/gpu_arch.h"
#include "spec/interconnect.h"

typedef struct {
    const Facts *facts;
    bool is_request;
} Matcher;

static bool node_fits(const Matcher *matcher, const Node *node, const Spec *spec);

static bool fact_holds(const Matcher *matcher, const Node *node, const Term *term)
{
    Facts facts = matcher->facts ? *matcher->facts : (Facts){0};
    if (str_eq(term->name, INTERCONNECT)) {
        const char *recorded =
            matcher->is_request ? interconnect_of_stack(node) : interconnect_of_node(node);
        facts.interconnect = recorded ? recorded : facts.interconnect;
    }
    facts.platform = node->platform ? node->platform : facts.platform;
    facts.os = node->os ? node->os : facts.os;
    facts.target = node->target ? node->target : facts.target;
    facts.glibc = node->glibc ? node->glibc : facts.glibc;
    return facts_hold(&facts, term->name, term->values);
}

static bool has_all(Strs have, Strs wanted)
{
    vec_each (value, &wanted)
        if (!strs_contain(have, *value))
            return false;
    return true;
}

bool node_has_value(const Node *node, const Variant *variant, const char *value)
{
    if (strs_contain(variant->values, value))
        return true;
    if (!node->external || gpu_variant_kind(variant->name) != GPU_CUDA)
        return false;
    vec_each (stated, &variant->values)
        if (str_starts(*stated, value) && strs_contain(STRS("a", "f"), *stated + strlen(value)))
            return true;
    return false;
}

static bool has_values(const Node *node, const Variant *variant, Strs wanted)
{
    vec_each (value, &wanted)
        if (!node_has_value(node, variant, *value))
            return false;
    return true;
}

static bool terms_hold(const Matcher *matcher, const Node *node, const Spec *spec)
{
    vec_each (term, &spec->terms) {
        const Variant *have =
            variants_find(term->kind == TERM_FLAGS ? &node->flags : &node->variants, term->name);
        bool holds;
        if (have && !(str_eq(term->name, INTERCONNECT) && interconnect_of_node(node)))
            holds = has_values(node, have, term->values) &&
                    (!term->exact || has_all(term->values, have->values));
        else if (term->kind == TERM_FACT)
            holds = fact_holds(matcher, node, term);
        else
            holds = term->propagate && term->kind == TERM_VARIANT;
        if (!holds)
            return false;
    }
    return true;
}

/* A provider that records no versions of the virtual matches any version. */
static bool provides_versions(const Node *node, const Spec *spec)
{
    bool recorded = false;
    vec_each (provision, &node->provides) {
        if (!str_eq(provision->name, spec->name))
            continue;
        if (range_intersects(&provision->versions, &spec->versions))
            return true;
        recorded = true;
    }
    return !recorded;
}

static bool provider_fits(const Matcher *matcher, const Node *node, const Spec *spec)
{
    Spec rest = *spec;
    rest.versions = (Range){0};
    return provides_versions(node, spec) && node_fits(matcher, node, &rest);
}

static bool edge_fits(const Matcher *matcher, const Edge *edge, const SpecEdge *wanted)
{
    const Spec *spec = wanted->spec;
    if (!has_all(edge->virtuals, wanted->virtuals))
        return false;
    if (!spec->name || str_eq(spec->name, edge->node->name))
        return node_fits(matcher, edge->node, spec);
    return strs_contain(edge->virtuals, spec->name) && provider_fits(matcher, edge->node, spec);
}

static bool has_edge(const Matcher *matcher, const Node *node, unsigned types,
                     const SpecEdge *wanted)
{
    vec_each (edge, &node->edges)
        if ((edge->types & types) && edge_fits(matcher, edge, wanted))
            return true;
    return false;
}

static const char *stated_compiler_text(const Node *node)
{
    const Variant *stated = node->external ? variants_find(&node->variants, BUILT_WITH) : NULL;
    return stated && stated->values.len == 1 ? stated->values.items[0] : NULL;
}

Spec *node_stated_compiler(Arena *arena, const Node *node)
{
    const char *text = stated_compiler_text(node);
    Spec *compiler;
    Err ignored = err_new(arena);
    if (text && spec_parse(arena, text, (Loc){0}, &compiler, &ignored) && compiler->name)
        return compiler;
    return NULL;
}

static bool was_built_with(const Node *node, const Spec *wanted)
{
    if (!stated_compiler_text(node) || wanted->terms.len || wanted->edges.len || wanted->hash)
        return false;
    Arena *scratch = arena_new();
    const Spec *stated = node_stated_compiler(scratch, node);
    bool fits = stated && str_eq(stated->name, wanted->name);
    if (fits && wanted->versions.text) {
        Version version;
        Err ignored = err_new(scratch);
        fits = stated->versions.text &&
               version_parse(scratch, str_of(stated->versions.text), &version, &ignored) &&
               range_contains(&wanted->versions, version);
    }
    arena_free(scratch);
    return fits;
}

static bool has_dependency(const Matcher *matcher, const Node *node, const SpecEdge *wanted)
{
    if (has_edge(matcher, node, DEP_ANY, wanted) ||
        (wanted->when && !node_meets(node, wanted->when, matcher->facts)))
        return true;
    if (wanted->direct)
        return was_built_with(node, wanted->spec);
    if (wanted->virtuals.len && !matcher->is_request)
        return false;
    unsigned types = matcher->is_request ? DEP_ANY : DEP_RUNTIME;
    Arena *scratch = arena_new();
    Nodes below = node_closure(scratch, node, DEP_ANY, types);
    bool found = false;
    for (size_t i = 0; i < below.len && !found; i++)
        found = has_edge(matcher, below.items[i], types, wanted);
    arena_free(scratch);
    return found;
}

/* Checks all of the spec except its name. */
static bool node_fits(const Matcher *matcher, const Node *node, const Spec *spec)
{
    if (!range_contains(&spec->versions, node->version) || !terms_hold(matcher, node, spec))
        return false;
    if (spec->repo && matcher->is_request && !node->external && !node_is_in(node, spec->repo))
        return false;
    if (spec->hash && !(node->hash && str_starts(node->hash, spec->hash)))
        return false;
    vec_each (wanted, &spec->edges)
        if (!has_dependency(matcher, node, wanted))
            return false;
    return true;
}

bool node_meets(const Node *node, const Spec *condition, const Facts *facts)
{
    Matcher matcher = {.facts = facts};
    if (condition->name && !str_eq(condition->name, node->name))
        return has_dependency(&matcher, node, &(SpecEdge){.spec = (Spec *)condition});
    return node_fits(&matcher, node, condition);
}

bool node_matches(const Node *node, const Spec *request, const Facts *facts)
{
    Matcher matcher = {.facts = facts, .is_request = true};
    if (!request->name || str_eq(request->name, node->name))
        return node_fits(&matcher, node, request);
    return node_provides(node, request->name) && provider_fits(&matcher, node, request);
}

bool cond_parse(Arena *arena, const char *text, Loc loc, const Cond *parent, const Cond **out,
                Err *err)
{
    Cond *cond = arena_make(arena, Cond);
    *cond = (Cond){.parent = parent, .text = text, .loc = loc};
    *out = cond;
    const char *at = text + strspn(text, " ");
    cond->negated = str_starts(at, "not ");
    at += cond->negated ? strlen("not ") : 0;
    for (;;) {
        const char *end = strstr(at, " or ");
        Loc part_loc = loc;
        part_loc.column += loc.column ? (int)(at - text) : 0;
        const char *part = end ? str_slice(arena, at, (size_t)(end - at)) : at;
        Spec *spec;
        if (!spec_parse(arena, part, part_loc, &spec, err))
            return false;
        if (!part[strspn(part, " ")] && (end || cond->any.len || cond->negated))
            return err_at(err, part_loc, "'not' and 'or' are missing a spec");
        vec_push(arena, &cond->any, spec);
        if (!end)
            return true;
        at = end + strlen(" or ");
    }
}

bool cond_holds(const Cond *cond, const Node *node, const Facts *facts)
{
    for (; cond; cond = cond->parent) {
        bool any = false;
        for (size_t i = 0; i < cond->any.len && !any; i++)
            any = node_meets(node, cond->any.items[i], facts);
        if (any == cond->negated)
            return false;
    }
    return true;
}

const char *cond_format(Arena *arena, const Cond *cond)
{
    if (!cond || !cond->parent)
        return cond ? cond->text : "";
    return str_fmt(arena, "%s and %s", cond_format(arena, cond->parent), cond->text);
}

#include "concretize/encode/loops.h"

#include "concretize/encode/variant.h"

/* A value, in the graph that leads from each to the premises of its setters and definitions. */
typedef struct {
    const SolverVariant *variant;
    Value *value;
} Vertex;
typedef VEC(Vertex) Vertices;

static size_t find_vertex(Vertices vertices, const Value *value)
{
    size_t at = 0;
    while (at < vertices.len && vertices.items[at].value != value)
        at++;
    return at;
}

/* Adds the premises of a condition: the package's own values that can make it hold. */
static void add_premises(Arena *arena, const Package *package, const Cond *cond, Vertices *out)
{
    if (!cond)
        return;
    vec_each (spec, &cond->any)
        vec_each (term, &(*spec)->terms) {
            const SolverVariant *variant = package_variant(package, term->name);
            if (!variant || ((*spec)->name && !str_eq((*spec)->name, package->name)) ||
                (cond->negated && variant_is_multi(variant)))
                continue;
            vec_each (value, &variant->values)
                if (strs_contain(term->values, (*value)->name) != cond->negated &&
                    find_vertex(*out, *value) == out->len)
                    vec_push(arena, out, (Vertex){variant, *value});
        }
    add_premises(arena, package, cond->parent, out);
}

static bool is_on_loop(Arena *arena, const Package *package, Vertex start)
{
    Vertices reached = {0};
    for (size_t i = 0; i <= reached.len; i++) {
        Vertex next = i ? reached.items[i - 1] : start;
        vec_each (setter, &next.value->setters)
            add_premises(arena, package, setter->condition, &reached);
        vec_each (rule, &next.variant->rules)
            add_premises(arena, package, (*rule)->when, &reached);
    }
    return find_vertex(reached, start.value) < reached.len;
}

typedef struct {
    const Package *package;
    Vertices members;
    Lit *founded; /* for each member, as far as the passes so far can tell */
} Loops;

/* Returns a literal for "the condition's premises on loops are founded"; 0 if it has none there. */
static Lit premises_lit(Solver *solver, const Loops *loops, const Cond *cond)
{
    Vertices premises = {0};
    Lit all = 0;
    add_premises(solver->arena, loops->package, cond, &premises);
    vec_each (premise, &premises) {
        size_t at = find_vertex(loops->members, premise->value);
        if (at < loops->members.len)
            all = AND(solver->sat, all ? all : LIT_TRUE, loops->founded[at]);
    }
    return all;
}

/*
 * Where the solver has to change a default, that value starts its loop, and so cannot also count as
 * set by it. `is_choice` lets the solver say which value that is.
 *
 *   chosen(x=v)    <-> is_choice(x=v) & !default(x=v)
 *   counts(setter) <-> it applies & its premises are founded & !chosen(x=v)
 *   founded(x=v)   <-> !x=v | chosen(x=v) | forced(x=v) | counts(setter1) | counts(setter2) | ...
 *                      | default(x=v) & the premises of x's definitions are founded
 */
static Lit founded_lit(Solver *solver, const Loops *loops, Vertex member)
{
    Sat *sat = solver->sat;
    Value *value = member.value;
    if (!value->is_choice)
        value->is_choice = sat_var(sat);
    Lit by_default = value_is_default(solver, loops->package, member.variant, value);
    Lit chosen = AND(sat, value->is_choice, -by_default);
    vec_each (rule, &member.variant->rules) {
        Lit premises = premises_lit(solver, loops, (*rule)->when);
        by_default = AND(sat, by_default, premises ? premises : LIT_TRUE);
    }
    Lit founded = OR(sat, -value->lit, chosen, value->forced, by_default);
    vec_each (setter, &value->setters) {
        Lit premises = premises_lit(solver, loops, setter->condition);
        if (premises)
            setter->counts = AND(sat, setter->when, premises, -chosen);
        founded = OR(sat, founded, setter->counts);
    }
    return founded;
}

void loops_encode_round(Solver *solver, const Package *package)
{
    if (!package->sets_own_values)
        return;
    Loops loops = {.package = package};
    vec_each (variant, &package->variants)
        vec_each (value, &(*variant)->values)
            if (is_on_loop(solver->arena, package, (Vertex){*variant, *value}))
                vec_push(solver->arena, &loops.members, (Vertex){*variant, *value});
    size_t count = loops.members.len;
    loops.founded = arena_array(solver->arena, count, sizeof *loops.founded);
    for (size_t i = 0; i < count; i++)
        loops.founded[i] = -loops.members.items[i].value->lit;
    /* A least fixed point. Until it is reached, each pass finds at least one more value founded. */
    for (size_t pass = 0; pass < count; pass++)
        for (size_t i = 0; i < count; i++)
            loops.founded[i] = founded_lit(solver, &loops, loops.members.items[i]);
}

#include "concretize/sat/unit_propagation.h"

#include "base/heap.h"

/* A clause's place in `pool`, or 0. There it has, for each of its first two literals, the next
 * Watch on that literal; then its literals; then 0. */
typedef int Clause;
enum { HEADER = 2 };
/* Twice a clause, plus which of its first two literals is meant; or 0. */
typedef int Watch;

typedef struct {
    Watch watchers[2]; /* of the variable, and of its negation */
    Clause reason;
    bool is_blamed;
} Variable;

struct UnitPropagation {
    Lits pool;
    VEC(Variable) variables;
    VEC(signed char) values; /* by variable; apart from the rest, to stay in the cache */
    Lits facts;
    Lits trail; /* what holds, in the order in which it was found */
    size_t propagated;
    VEC(Clause) to_blame;
};

UnitPropagation *unit_propagation_new(Arena *arena)
{
    UnitPropagation *propagator = arena_make(arena, UnitPropagation);
    heap_push(&propagator->pool, 0);
    return propagator;
}

void unit_propagation_free(UnitPropagation *propagator)
{
    free(propagator->pool.items);
    free(propagator->variables.items);
    free(propagator->values.items);
    free(propagator->facts.items);
    free(propagator->trail.items);
    free(propagator->to_blame.items);
}

static Variable *variable_of(const UnitPropagation *propagator, Lit lit)
{
    return &propagator->variables.items[abs(lit)];
}

static void make_known(UnitPropagation *propagator, Lit lit)
{
    while (propagator->variables.len <= (size_t)abs(lit)) {
        heap_push(&propagator->variables, (Variable){0});
        heap_push(&propagator->values, 0);
    }
}

/* Returns 1 if the literal is true, -1 if it is false, and 0 if it is unassigned. */
static int value_of(const UnitPropagation *propagator, Lit lit)
{
    return propagator->values.items[abs(lit)] * (lit < 0 ? -1 : 1);
}

static Watch *watchers_of(const UnitPropagation *propagator, Lit lit)
{
    return &variable_of(propagator, lit)->watchers[lit < 0];
}

static void assign(UnitPropagation *propagator, Lit lit, Clause reason)
{
    propagator->values.items[abs(lit)] = lit < 0 ? -1 : 1;
    variable_of(propagator, lit)->reason = reason;
    heap_push(&propagator->trail, lit);
}

static void watch(UnitPropagation *propagator, Clause clause, int side)
{
    Lit *cells = &propagator->pool.items[clause];
    Watch *first = watchers_of(propagator, cells[HEADER + side]);
    cells[side] = *first;
    *first = clause * 2 + side;
}

/* Moves a literal that may still hold from the clause's tail to one of its first two places. */
static bool replace_watched(const UnitPropagation *propagator, Lit *lits, int side)
{
    for (Lit *other = lits + 2; *other; other++) {
        if (value_of(propagator, *other) < 0)
            continue;
        Lit watched = lits[side];
        lits[side] = *other;
        *other = watched;
        return true;
    }
    return false;
}

/* If the clause implies a literal at once, undoing past this point loses that implication. That can
 * only let more options through to CaDiCaL. */
void unit_propagation_add_clause(UnitPropagation *propagator, Lits clause)
{
    vec_each (lit, &clause)
        make_known(propagator, *lit);
    if (clause.len < 2) {
        if (clause.len)
            heap_push(&propagator->facts, clause.items[0]);
        return;
    }
    Clause added = (Clause)propagator->pool.len;
    heap_reserve(&propagator->pool, HEADER + clause.len + 1);
    propagator->pool.len += HEADER + clause.len + 1;
    Lit *lits = &propagator->pool.items[added + HEADER];
    for (size_t i = 0; i < clause.len; i++)
        lits[i] = clause.items[i];
    lits[clause.len] = 0;
    for (int side = 0; side < 2; side++) {
        if (value_of(propagator, lits[side]) < 0)
            replace_watched(propagator, lits, side);
        watch(propagator, added, side);
    }
    for (int side = 0; side < 2; side++)
        if (!value_of(propagator, lits[side]) && value_of(propagator, lits[!side]) < 0)
            assign(propagator, lits[side], added);
}

/* Propagates a literal that has become false. Returns a conflicting clause, or 0. */
static Clause visit_watchers(UnitPropagation *propagator, Lit falsified)
{
    for (Watch *link = watchers_of(propagator, falsified); *link;) {
        Clause clause = *link / 2;
        Lit *cells = &propagator->pool.items[clause], *lits = cells + HEADER;
        int side = *link % 2, other_value = value_of(propagator, lits[!side]);
        if (other_value <= 0 && replace_watched(propagator, lits, side)) {
            *link = cells[side];
            watch(propagator, clause, side);
            continue;
        }
        if (other_value < 0)
            return clause;
        if (!other_value)
            assign(propagator, lits[!side], clause);
        link = &cells[side];
    }
    return 0;
}

static Clause propagate(UnitPropagation *propagator)
{
    Clause broken = 0;
    while (!broken && propagator->propagated < propagator->trail.len)
        broken = visit_watchers(propagator, -propagator->trail.items[propagator->propagated++]);
    return broken;
}

static void blame_literal(UnitPropagation *propagator, Lit lit)
{
    Variable *variable = variable_of(propagator, lit);
    if (!variable->is_blamed && variable->reason)
        heap_push(&propagator->to_blame, variable->reason);
    variable->is_blamed = true;
}

static void blame_reasons(UnitPropagation *propagator)
{
    while (propagator->to_blame.len) {
        Clause clause = propagator->to_blame.items[--propagator->to_blame.len];
        for (const Lit *lit = &propagator->pool.items[clause + HEADER]; *lit; lit++)
            blame_literal(propagator, *lit);
    }
}

bool unit_propagation_assume(UnitPropagation *propagator, Lit lit)
{
    make_known(propagator, lit);
    propagate(propagator); /* what new clauses have implied */
    size_t mark = propagator->trail.len;
    if (!value_of(propagator, lit))
        assign(propagator, lit, 0);
    Clause broken = propagate(propagator);
    if (broken)
        heap_push(&propagator->to_blame, broken);
    else if (value_of(propagator, lit) < 0)
        blame_literal(propagator, lit);
    else
        return true;
    blame_reasons(propagator);
    unit_propagation_undo(propagator, mark);
    return false;
}

size_t unit_propagation_mark(const UnitPropagation *propagator)
{
    return propagator->trail.len;
}

void unit_propagation_undo(UnitPropagation *propagator, size_t mark)
{
    while (propagator->trail.len > mark) {
        Lit lit = propagator->trail.items[--propagator->trail.len];
        propagator->values.items[abs(lit)] = 0;
        variable_of(propagator, lit)->is_blamed = false;
    }
    if (propagator->propagated > mark)
        propagator->propagated = mark;
}

void unit_propagation_restart(UnitPropagation *propagator)
{
    unit_propagation_undo(propagator, 0);
    vec_each (fact, &propagator->facts)
        unit_propagation_assume(propagator, *fact);
}

bool unit_propagation_in_conflict(const UnitPropagation *propagator, Lit lit)
{
    return (size_t)abs(lit) < propagator->variables.len && variable_of(propagator, lit)->is_blamed;
}

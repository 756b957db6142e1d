#include "concretize/lookahead.h"

/* A clause's place in `pool`, or 0. There it has, for each of its first two literals, the next
 * Watch on that literal; then its literals; then 0. */
typedef int Clause;
enum { HEADER = 2 };
/* Twice a clause, plus which of its first two literals is meant; or 0. */
typedef int Watch;

typedef struct {
    Watch watchers[2]; /* of the variable, and of its negation */
    Clause reason;
    signed char value;
    bool is_blamed;
} Variable;

struct Lookahead {
    Arena *arena;
    Lits pool;
    VEC(Variable) variables;
    Lits facts;
    Lits trail; /* what holds, in the order in which it was found */
    size_t propagated;
    VEC(Clause) to_blame;
};

Lookahead *lookahead_new(Arena *arena)
{
    Lookahead *look = arena_make(arena, Lookahead);
    look->arena = arena;
    vec_push(arena, &look->pool, 0);
    return look;
}

static Variable *variable_of(const Lookahead *look, Lit lit)
{
    return &look->variables.items[abs(lit)];
}

static void make_known(Lookahead *look, Lit lit)
{
    while (look->variables.len <= (size_t)abs(lit))
        vec_push(look->arena, &look->variables, (Variable){0});
}

/* 1 if it holds, -1 if it does not, and 0 if that is open. */
static int value_of(const Lookahead *look, Lit lit)
{
    return lit < 0 ? -variable_of(look, lit)->value : variable_of(look, lit)->value;
}

static Watch *watchers_of(const Lookahead *look, Lit lit)
{
    return &variable_of(look, lit)->watchers[lit < 0];
}

static void assign(Lookahead *look, Lit lit, Clause reason)
{
    Variable *variable = variable_of(look, lit);
    variable->value = lit < 0 ? -1 : 1;
    variable->reason = reason;
    vec_push(look->arena, &look->trail, lit);
}

static void watch(Lookahead *look, Clause clause, int side)
{
    Lit *cells = &look->pool.items[clause];
    Watch *first = watchers_of(look, cells[HEADER + side]);
    cells[side] = *first;
    *first = clause * 2 + side;
}

/* Moves a literal that may still hold from the clause's tail to one of its first two places. */
static bool replace_watched(const Lookahead *look, Lit *lits, int side)
{
    for (Lit *other = lits + 2; *other; other++) {
        if (value_of(look, *other) < 0)
            continue;
        Lit watched = lits[side];
        lits[side] = *other;
        *other = watched;
        return true;
    }
    return false;
}

/* What it implies at once is lost on going back past this point, which only weakens the filter. */
void lookahead_add_clause(Lookahead *look, Lits clause)
{
    vec_each (lit, &clause)
        make_known(look, *lit);
    if (clause.len < 2) {
        vec_extend(look->arena, &look->facts, &clause);
        return;
    }
    Clause added = (Clause)look->pool.len;
    vec_extend(look->arena, &look->pool, &LITS(0, 0));
    vec_extend(look->arena, &look->pool, &clause);
    vec_push(look->arena, &look->pool, 0);
    Lit *lits = &look->pool.items[added + HEADER];
    for (int side = 0; side < 2; side++) {
        if (value_of(look, lits[side]) < 0)
            replace_watched(look, lits, side);
        watch(look, added, side);
    }
    for (int side = 0; side < 2; side++)
        if (!value_of(look, lits[side]) && value_of(look, lits[!side]) < 0)
            assign(look, lits[side], added);
}

/* Returns a clause that cannot hold any more, or 0. */
static Clause visit_watchers(Lookahead *look, Lit falsified)
{
    for (Watch *link = watchers_of(look, falsified); *link;) {
        Clause clause = *link / 2;
        Lit *cells = &look->pool.items[clause], *lits = cells + HEADER;
        int side = *link % 2, other_value = value_of(look, lits[!side]);
        if (other_value <= 0 && replace_watched(look, lits, side)) {
            *link = cells[side];
            watch(look, clause, side);
            continue;
        }
        if (other_value < 0)
            return clause;
        if (!other_value)
            assign(look, lits[!side], clause);
        link = &cells[side];
    }
    return 0;
}

static Clause propagate(Lookahead *look)
{
    Clause broken = 0;
    while (!broken && look->propagated < look->trail.len)
        broken = visit_watchers(look, -look->trail.items[look->propagated++]);
    return broken;
}

static void blame_literal(Lookahead *look, Lit lit)
{
    Variable *variable = variable_of(look, lit);
    if (!variable->is_blamed && variable->reason)
        vec_push(look->arena, &look->to_blame, variable->reason);
    variable->is_blamed = true;
}

static void blame_reasons(Lookahead *look)
{
    while (look->to_blame.len) {
        Clause clause = look->to_blame.items[--look->to_blame.len];
        for (const Lit *lit = &look->pool.items[clause + HEADER]; *lit; lit++)
            blame_literal(look, *lit);
    }
}

bool lookahead_assume(Lookahead *look, Lit lit)
{
    make_known(look, lit);
    propagate(look); /* what new clauses have implied */
    size_t mark = look->trail.len;
    if (!value_of(look, lit))
        assign(look, lit, 0);
    Clause broken = propagate(look);
    if (broken)
        vec_push(look->arena, &look->to_blame, broken);
    else if (value_of(look, lit) < 0)
        blame_literal(look, lit);
    else
        return true;
    blame_reasons(look);
    lookahead_undo(look, mark);
    return false;
}

size_t lookahead_mark(const Lookahead *look)
{
    return look->trail.len;
}

void lookahead_undo(Lookahead *look, size_t mark)
{
    while (look->trail.len > mark) {
        Variable *variable = variable_of(look, look->trail.items[--look->trail.len]);
        variable->value = 0;
        variable->is_blamed = false;
    }
    if (look->propagated > mark)
        look->propagated = mark;
}

void lookahead_restart(Lookahead *look)
{
    lookahead_undo(look, 0);
    vec_each (fact, &look->facts)
        lookahead_assume(look, *fact);
}

bool lookahead_blames(const Lookahead *look, Lit lit)
{
    return (size_t)abs(lit) < look->variables.len && variable_of(look, lit)->is_blamed;
}

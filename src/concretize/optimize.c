/*
 * Takes the choices in order, each at its best option that no known nogood rules out, and asks for
 * a model. A failure is a new nogood against the least important pin in it. Nogoods stay true as
 * the formula grows, so a later round starts where the last one ended.
 */
#include "concretize/optimize.h"

/* A pin that cannot hold together with `others`. */
struct Nogood {
    Nogood *next;
    Lits others;
    const Unit *unit; /* with a version: all of this unit's up to `through` are ruled out too */
    size_t through;
};

enum { ASSUMED = 1, BLAMED = 2 };

typedef struct {
    Solver *solver;
    Lits assumed; /* the hard ones, then one for each pin */
    size_t hard_count;
    Pins pins;
    VEC(unsigned char) marks; /* by literal */
} Pass;

static size_t lit_index(Lit lit)
{
    return (size_t)abs(lit) * 2 + (lit < 0);
}

static bool is_marked(const Pass *pass, Lit lit, unsigned mark)
{
    return lit_index(lit) < pass->marks.len && (pass->marks.items[lit_index(lit)] & mark);
}

static void assume(Pass *pass, Lit lit)
{
    Arena *arena = pass->solver->arena;
    if (pass->marks.len <= lit_index(lit)) {
        size_t len = sat_var_limit(pass->solver->sat) * 3;
        unsigned char *marks = arena_alloc(arena, len);
        if (pass->marks.len)
            memcpy(marks, pass->marks.items, pass->marks.len);
        pass->marks.items = marks;
        pass->marks.len = len;
    }
    pass->marks.items[lit_index(lit)] = ASSUMED;
    vec_push(arena, &pass->assumed, lit);
}

static const Nogood *nogood_against(Pass *pass, Lit lit)
{
    const Solver *solver = pass->solver;
    size_t index = lit_index(lit);
    const Nogood *nogood = index < solver->nogoods.len ? solver->nogoods.items[index] : NULL;
    for (; nogood; nogood = nogood->next) {
        size_t held = 0;
        while (held < nogood->others.len && is_marked(pass, nogood->others.items[held], ASSUMED))
            held++;
        if (held == nogood->others.len)
            break;
    }
    if (nogood)
        vec_each (other, &nogood->others)
            pass->marks.items[lit_index(*other)] |= BLAMED;
    return nogood;
}

static void pin_choice(Pass *pass, const Choice *choice)
{
    bool is_version = choice->kind == CHOICE_VERSION;
    size_t count = is_version ? choice->unit->version_order.len : choice->options.len;
    for (size_t option = 0; option < count; option++) {
        Lit lit = is_version ? version_option(pass->solver, choice->unit, option)
                             : choice->options.items[option];
        if (lit == LIT_FALSE)
            continue;
        if (lit != LIT_TRUE && !is_marked(pass, lit, ASSUMED)) {
            const Nogood *nogood = nogood_against(pass, lit);
            if (nogood && is_version && nogood->unit == choice->unit && nogood->through > option)
                option = nogood->through;
            if (nogood)
                continue;
            assume(pass, lit);
            vec_push(pass->solver->arena, &pass->pins, (Pin){lit, choice, option});
        }
        if (choice->kind != CHOICE_ALL_OR_EACH || !option)
            return;
    }
}

/* Takes back the pins from this one on. */
static void unpin_from(Pass *pass, size_t first)
{
    for (size_t i = first; i < pass->pins.len; i++)
        pass->marks.items[lit_index(pass->pins.items[i].lit)] = 0;
    pass->pins.len = first;
    pass->assumed.len = pass->hard_count + first;
}

/* The worst rank that the same assumptions rule out, by bisection. */
static size_t versions_ruled_out(Solver *solver, Lits others, const Pin *pin)
{
    const Unit *unit = pin->choice->unit;
    size_t refuted = pin->option, open = unit->version_order.len - 1, step = 1;
    vec_push(solver->arena, &others, 0);
    while (refuted + 1 < open) {
        size_t rank = refuted + step < open ? refuted + step : (refuted + open) / 2;
        others.items[others.len - 1] = version_option(solver, unit, rank);
        if (sat_refutes(solver->sat, others))
            refuted = rank;
        else
            open = rank;
        step *= 4;
    }
    return refuted;
}

/* Records that the pin fails with those before it that the last failure blames. */
static void learn_against(Pass *pass, size_t index)
{
    Solver *solver = pass->solver;
    const Pin *pin = &pass->pins.items[index];
    Nogood *nogood = arena_make(solver->arena, Nogood);
    for (size_t i = 0; i < pass->hard_count + index; i++)
        if (sat_blames(solver->sat, pass->assumed.items[i]))
            vec_push(solver->arena, &nogood->others, pass->assumed.items[i]);
    if (pin->choice->kind == CHOICE_VERSION) {
        nogood->unit = pin->choice->unit;
        nogood->through = versions_ruled_out(solver, nogood->others, pin);
    }
    while (solver->nogoods.len <= lit_index(pin->lit))
        vec_push(solver->arena, &solver->nogoods, NULL);
    nogood->next = solver->nogoods.items[lit_index(pin->lit)];
    solver->nogoods.items[lit_index(pin->lit)] = nogood;
}

/* The last pin that the failure blames; none is past the end. */
static size_t blamed_pin(const Pass *pass)
{
    for (size_t i = pass->pins.len; i--;)
        if (sat_blames(pass->solver->sat, pass->pins.items[i].lit))
            return i;
    return pass->pins.len;
}

/* The first pin that made others yield, though it can hold only while its unit is absent. */
static size_t hollow_pin(Pass *pass)
{
    Solver *solver = pass->solver;
    for (size_t i = 0; i < pass->pins.len; i++) {
        const Pin *pin = &pass->pins.items[i];
        if (!pin->choice->must_be_real || !is_marked(pass, pin->lit, BLAMED) ||
            sat_holds(solver->sat, pin->choice->unit->present))
            continue;
        Lits earlier = {.items = pass->assumed.items, .len = pass->hard_count + i + 1};
        vec_push(solver->arena, &earlier, pin->choice->unit->present);
        if (!sat_is_possible(solver->sat, earlier))
            return i;
    }
    return pass->pins.len;
}

bool optimize(Solver *solver, Lits hard, Choices choices, Pins *out)
{
    Pass pass = {.solver = solver, .hard_count = hard.len};
    vec_each (lit, &hard)
        assume(&pass, *lit);
    for (const Choice *next = choices.items;;) {
        for (; choices.len && next < choices.items + choices.len; next++)
            pin_choice(&pass, next);
        bool solved = sat_solve(solver->sat, pass.assumed);
        size_t culprit = solved ? hollow_pin(&pass) : blamed_pin(&pass);
        if (culprit == pass.pins.len) {
            *out = pass.pins;
            return solved;
        }
        learn_against(&pass, culprit);
        next = pass.pins.items[culprit].choice;
        while (culprit && pass.pins.items[culprit - 1].choice == next)
            culprit--;
        unpin_from(&pass, culprit);
    }
}

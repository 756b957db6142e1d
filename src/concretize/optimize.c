/*
 * Takes the choices in order, each at its best option that neither a known nogood nor the
 * look-ahead rules out, and asks for a model. A failure is a new nogood against the least important
 * pin in it. Nogoods stay true as the formula grows, so no later round fails in the same way.
 */
#include "concretize/optimize.h"

#include "concretize/lookahead.h"

/* A pin that cannot hold together with `others`. */
struct Nogood {
    Nogood *next;
    Lits others;
    const Unit *unit; /* with a version: all of this unit's up to `through` are ruled out too */
    size_t through;
};

enum { ASSUMED = 1, BLAMED = 2 };

typedef struct {
    size_t mark;  /* of the look-ahead, before the pin's choice */
    bool is_real; /* it is known to be possible with its unit present */
} PinState;

struct Pass {
    Solver *solver;
    Choices choices;
    const Choice *next; /* to pin */
    Lookahead *look;
    Lits assumed; /* the hard ones, then one for each pin */
    size_t hard_count;
    Pins pins;
    VEC(PinState) states;
    VEC(unsigned char) marks; /* by literal */
};

static size_t lit_index(Lit lit)
{
    return (size_t)abs(lit) * 2 + (lit < 0);
}

static bool is_marked(const Pass *pass, Lit lit, unsigned mark)
{
    return lit_index(lit) < pass->marks.len && (pass->marks.items[lit_index(lit)] & mark);
}

static unsigned char *marks_of(Pass *pass, Lit lit)
{
    if (pass->marks.len <= lit_index(lit)) {
        size_t len = sat_var_limit(pass->solver->sat) * 3;
        unsigned char *marks = arena_alloc(pass->solver->arena, len);
        if (pass->marks.len)
            memcpy(marks, pass->marks.items, pass->marks.len);
        pass->marks.items = marks;
        pass->marks.len = len;
    }
    return &pass->marks.items[lit_index(lit)];
}

static void assume(Pass *pass, Lit lit)
{
    *marks_of(pass, lit) = ASSUMED;
    vec_push(pass->solver->arena, &pass->assumed, lit);
    lookahead_assume(pass->look, lit);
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

static size_t option_count(const Choice *choice)
{
    return choice->kind == CHOICE_VERSION ? choice->unit->version_order.len : choice->options.len;
}

static Lit option_lit(const Pass *pass, const Choice *choice, size_t option)
{
    return choice->kind == CHOICE_VERSION ? version_option(pass->solver, choice->unit, option)
                                          : choice->options.items[option];
}

/* The first option from this one on that is not known to fail; past the last if there is none. */
static size_t next_hopeful(Pass *pass, const Choice *choice, size_t option)
{
    for (; option < option_count(choice); option++) {
        Lit lit = option_lit(pass, choice, option);
        if (lit == LIT_TRUE || is_marked(pass, lit, ASSUMED))
            break;
        const Nogood *nogood = nogood_against(pass, lit);
        if (!nogood && lookahead_assume(pass->look, lit))
            break;
        if (!nogood)
            lookahead_assume(pass->look, -lit);
        else if (choice->kind == CHOICE_VERSION && nogood->unit == choice->unit &&
                 nogood->through > option)
            option = nogood->through;
    }
    return option;
}

/* As next_hopeful, supposing that the unit is present. */
static size_t first_real(Pass *pass, const Choice *choice)
{
    Lit present = choice->unit->present;
    size_t mark = lookahead_mark(pass->look);
    if (nogood_against(pass, present) || !lookahead_assume(pass->look, present))
        return option_count(choice);
    bool is_certain = lookahead_mark(pass->look) == mark;
    unsigned char marks = *marks_of(pass, present);
    *marks_of(pass, present) |= ASSUMED;
    size_t option = next_hopeful(pass, choice, 0);
    *marks_of(pass, present) = marks;
    if (!is_certain)
        lookahead_undo(pass->look, mark);
    return option;
}

static void pin_choice(Pass *pass, const Choice *choice)
{
    Arena *arena = pass->solver->arena;
    size_t mark = lookahead_mark(pass->look);
    size_t option = choice->must_be_real ? first_real(pass, choice) : next_hopeful(pass, choice, 0);
    for (; option < option_count(choice); option = next_hopeful(pass, choice, option + 1)) {
        Lit lit = option_lit(pass, choice, option);
        if (choice->must_be_real)
            lit = OR(pass->solver->sat, -choice->unit->present, lit);
        if (lit != LIT_TRUE && !is_marked(pass, lit, ASSUMED)) {
            assume(pass, lit);
            vec_push(arena, &pass->pins, (Pin){lit, choice, option});
            vec_push(arena, &pass->states, (PinState){.mark = mark});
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
    lookahead_undo(pass->look, pass->states.items[first].mark);
    pass->pins.len = pass->states.len = first;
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
    Lit failed = option_lit(pass, pin->choice, pin->option);
    if (pin->choice->must_be_real && sat_blames(solver->sat, pin->lit))
        vec_push(solver->arena, &nogood->others, pin->choice->unit->present);
    else if (pin->choice->must_be_real)
        failed = pin->choice->unit->present;
    if (pin->choice->kind == CHOICE_VERSION) {
        nogood->unit = pin->choice->unit;
        nogood->through = versions_ruled_out(solver, nogood->others, pin);
    }
    while (solver->nogoods.len <= lit_index(failed))
        vec_push(solver->arena, &solver->nogoods, NULL);
    nogood->next = solver->nogoods.items[lit_index(failed)];
    solver->nogoods.items[lit_index(failed)] = nogood;
}

/* The last pin that the failure blames; none is past the end. */
static size_t blamed_pin(const Pass *pass)
{
    for (size_t i = pass->pins.len; i--;)
        if (sat_blames(pass->solver->sat, pass->pins.items[i].lit))
            return i;
    return pass->pins.len;
}

static bool made_others_yield(const Pass *pass, Lit assumed)
{
    return is_marked(pass, assumed, BLAMED) || lookahead_blames(pass->look, assumed);
}

static bool may_be_hollow(const Pass *pass, size_t index)
{
    const Pin *pin = &pass->pins.items[index];
    return pin->choice->must_be_real && !pass->states.items[index].is_real &&
           !sat_holds(pass->solver->sat, pin->choice->unit->present) &&
           made_others_yield(pass, pin->lit);
}

/* A pin that made others yield, though it can hold only while its unit is absent. From the last,
 * since a model for one pin may also serve those before it. */
static size_t hollow_pin(Pass *pass)
{
    Solver *solver = pass->solver;
    for (size_t i = pass->pins.len; i--;) {
        if (!may_be_hollow(pass, i))
            continue;
        Lits earlier = {.items = pass->assumed.items, .len = pass->hard_count + i + 1};
        vec_push(solver->arena, &earlier, pass->pins.items[i].choice->unit->present);
        if (!sat_is_possible(solver->sat, earlier))
            return i;
        for (size_t j = 0; j <= i; j++)
            if (may_be_hollow(pass, j))
                pass->states.items[j].is_real =
                    sat_was_possible(solver->sat, pass->pins.items[j].choice->unit->present);
    }
    return pass->pins.len;
}

Pass *optimize_begin(Solver *solver, Lits hard, Choices choices)
{
    Pass *pass = arena_make(solver->arena, Pass);
    *pass =
        (Pass){solver, choices, choices.items, sat_lookahead(solver->sat), .hard_count = hard.len};
    lookahead_restart(pass->look);
    vec_each (lit, &hard)
        assume(pass, *lit);
    return pass;
}

bool optimize(Pass *pass, Pins *out)
{
    Solver *solver = pass->solver;
    Choices choices = pass->choices;
    vec_each (state, &pass->states)
        state->is_real = false;
    for (;;) {
        for (; choices.len && pass->next < choices.items + choices.len; pass->next++)
            pin_choice(pass, pass->next);
        bool solved = sat_solve(solver->sat, pass->assumed);
        size_t culprit = solved ? hollow_pin(pass) : blamed_pin(pass);
        if (culprit == pass->pins.len) {
            vec_each (doubt, &solver->doubts)
                doubt->costs_a_preference = made_others_yield(pass, doubt->guard);
            *out = pass->pins;
            return solved;
        }
        learn_against(pass, culprit);
        pass->next = pass->pins.items[culprit].choice;
        while (culprit && pass->pins.items[culprit - 1].choice == pass->next)
            culprit--;
        unpin_from(pass, culprit);
        sat_share_learned(solver->sat);
    }
}

/* Takes the choices in order, each at its best option that neither a known nogood nor unit
 * propagation rules out, and asks CaDiCaL for a model with all of them assumed. If there is none,
 * the core becomes a nogood against its least important decision, and the search backtracks to that
 * one. Nogoods stay true as the formula grows, so no later round fails in the same way. */
#include "concretize/search/optimize.h"

/* Records that an option is unsatisfiable together with `others`. */
struct Nogood {
    Nogood *next;
    Lits others;
    const Package *package; /* for a version: its ranks up to `through` are ruled out too */
    size_t through;
};

enum { ASSUMED = 1, BLAMED = 2 };

typedef struct {
    size_t mark;           /* of the propagator, before the decision's choice */
    bool holds_if_present; /* it is known to be possible with its package present */
} DecisionState;

struct Optimizer {
    Solver *solver;
    Choices choices;
    const Choice *next; /* the next one to decide */
    UnitPropagation *propagator;
    Lits assumed; /* the hard ones, then one for each decision */
    size_t hard_count;
    size_t failures;
    Decisions decisions;
    VEC(DecisionState) states;
    VEC(unsigned char) marks; /* by literal */
};

static size_t lit_index(Lit lit)
{
    return (size_t)abs(lit) * 2 + (lit < 0);
}

static bool is_marked(const Optimizer *optimizer, Lit lit, unsigned mark)
{
    return lit_index(lit) < optimizer->marks.len && (optimizer->marks.items[lit_index(lit)] & mark);
}

static unsigned char *marks_of(Optimizer *optimizer, Lit lit)
{
    if (optimizer->marks.len <= lit_index(lit)) {
        size_t len = sat_var_limit(optimizer->solver->sat) * 3;
        unsigned char *marks = arena_alloc(optimizer->solver->arena, len);
        if (optimizer->marks.len)
            memcpy(marks, optimizer->marks.items, optimizer->marks.len);
        optimizer->marks.items = marks;
        optimizer->marks.len = len;
    }
    return &optimizer->marks.items[lit_index(lit)];
}

static void assume(Optimizer *optimizer, Lit lit)
{
    *marks_of(optimizer, lit) = ASSUMED;
    vec_push(optimizer->solver->arena, &optimizer->assumed, lit);
    unit_propagation_assume(optimizer->propagator, lit);
}

static const Nogood *nogood_against(Optimizer *optimizer, Lit lit)
{
    const Solver *solver = optimizer->solver;
    size_t index = lit_index(lit);
    const Nogood *nogood = index < solver->nogoods.len ? solver->nogoods.items[index] : NULL;
    for (; nogood; nogood = nogood->next) {
        size_t held = 0;
        while (held < nogood->others.len &&
               is_marked(optimizer, nogood->others.items[held], ASSUMED))
            held++;
        if (held == nogood->others.len)
            break;
    }
    if (nogood)
        vec_each (other, &nogood->others)
            optimizer->marks.items[lit_index(*other)] |= BLAMED;
    return nogood;
}

static size_t option_count(const Choice *choice)
{
    return choice->kind == CHOICE_VERSION ? choice->package->version_order.len
                                          : choice->options.len;
}

static Lit option_lit(const Optimizer *optimizer, const Choice *choice, size_t option)
{
    return choice->kind == CHOICE_VERSION
               ? version_option(optimizer->solver, choice->package, option)
               : choice->options.items[option];
}

/* Returns the first option from this one on that is not known to fail, or the number of options. */
static size_t next_viable(Optimizer *optimizer, const Choice *choice, size_t option)
{
    for (; option < option_count(choice); option++) {
        Lit lit = option_lit(optimizer, choice, option);
        if (lit == LIT_TRUE || is_marked(optimizer, lit, ASSUMED))
            break;
        const Nogood *nogood = nogood_against(optimizer, lit);
        if (!nogood && unit_propagation_assume(optimizer->propagator, lit))
            break;
        if (!nogood)
            unit_propagation_assume(optimizer->propagator, -lit);
        else if (choice->kind == CHOICE_VERSION && nogood->package == choice->package &&
                 nogood->through > option)
            option = nogood->through;
    }
    return option;
}

/* Does as next_viable does, with the package assumed to be present. */
static size_t first_viable_if_present(Optimizer *optimizer, const Choice *choice)
{
    Lit present = choice->package->present;
    size_t mark = unit_propagation_mark(optimizer->propagator);
    if (nogood_against(optimizer, present) ||
        !unit_propagation_assume(optimizer->propagator, present))
        return option_count(choice);
    bool is_certain = unit_propagation_mark(optimizer->propagator) == mark;
    unsigned char marks = *marks_of(optimizer, present);
    *marks_of(optimizer, present) |= ASSUMED;
    size_t option = next_viable(optimizer, choice, 0);
    *marks_of(optimizer, present) = marks;
    if (!is_certain)
        unit_propagation_undo(optimizer->propagator, mark);
    return option;
}

static void decide(Optimizer *optimizer, const Choice *choice)
{
    Arena *arena = optimizer->solver->arena;
    size_t mark = unit_propagation_mark(optimizer->propagator);
    size_t option = choice->only_if_present ? first_viable_if_present(optimizer, choice)
                                            : next_viable(optimizer, choice, 0);
    for (; option < option_count(choice); option = next_viable(optimizer, choice, option + 1)) {
        Lit lit = option_lit(optimizer, choice, option);
        if (choice->only_if_present)
            lit = OR(optimizer->solver->sat, -choice->package->present, lit);
        if (lit != LIT_TRUE && !is_marked(optimizer, lit, ASSUMED)) {
            assume(optimizer, lit);
            vec_push(arena, &optimizer->decisions, (Decision){lit, choice, option});
            vec_push(arena, &optimizer->states, (DecisionState){.mark = mark});
        }
        if (choice->kind != CHOICE_ALL_OR_EACH || !option)
            return;
    }
}

/* Takes back the decisions from this one on. */
static void backtrack_to(Optimizer *optimizer, size_t first)
{
    for (size_t i = first; i < optimizer->decisions.len; i++)
        optimizer->marks.items[lit_index(optimizer->decisions.items[i].lit)] = 0;
    unit_propagation_undo(optimizer->propagator, optimizer->states.items[first].mark);
    optimizer->decisions.len = optimizer->states.len = first;
    optimizer->assumed.len = optimizer->hard_count + first;
}

/* Finds by bisection the worst rank that the same assumptions rule out. */
static size_t versions_ruled_out(Solver *solver, Lits others, const Decision *decision)
{
    const Package *package = decision->choice->package;
    size_t refuted = decision->option, open = package->version_order.len - 1, step = 1;
    vec_push(solver->arena, &others, 0);
    while (refuted + 1 < open) {
        size_t rank = refuted + step < open ? refuted + step : (refuted + open) / 2;
        others.items[others.len - 1] = version_option(solver, package, rank);
        if (sat_refutes(solver->sat, others))
            refuted = rank;
        else
            open = rank;
        step *= 4;
    }
    return refuted;
}

/* Records a nogood: the decision fails with the earlier assumptions in the last core. */
static void learn_against(Optimizer *optimizer, size_t index)
{
    Solver *solver = optimizer->solver;
    const Decision *decision = &optimizer->decisions.items[index];
    Nogood *nogood = arena_make(solver->arena, Nogood);
    for (size_t i = 0; i < optimizer->hard_count + index; i++)
        if (sat_in_core(solver->sat, optimizer->assumed.items[i]))
            vec_push(solver->arena, &nogood->others, optimizer->assumed.items[i]);
    Lit failed = option_lit(optimizer, decision->choice, decision->option);
    if (decision->choice->only_if_present && sat_in_core(solver->sat, decision->lit))
        vec_push(solver->arena, &nogood->others, decision->choice->package->present);
    else if (decision->choice->only_if_present)
        failed = decision->choice->package->present;
    if (decision->choice->kind == CHOICE_VERSION) {
        nogood->package = decision->choice->package;
        nogood->through = versions_ruled_out(solver, nogood->others, decision);
    }
    while (solver->nogoods.len <= lit_index(failed))
        vec_push(solver->arena, &solver->nogoods, NULL);
    nogood->next = solver->nogoods.items[lit_index(failed)];
    solver->nogoods.items[lit_index(failed)] = nogood;
}

/* Returns the last decision in the core, or the number of decisions if it has none. */
static size_t last_decision_in_core(const Optimizer *optimizer)
{
    for (size_t i = optimizer->decisions.len; i--;)
        if (sat_in_core(optimizer->solver->sat, optimizer->decisions.items[i].lit))
            return i;
    return optimizer->decisions.len;
}

/* Says whether the first so many decisions can hold together. If not, that leaves a core. */
static bool can_hold(const Optimizer *optimizer, size_t count)
{
    Lits first = {.items = optimizer->assumed.items, .len = optimizer->hard_count + count};
    return sat_is_possible(optimizer->solver->sat, first);
}

/* A core need not be minimal, so its last decision may be innocent, and changing one innocent after
 * another can take exponentially long. After many failures, this finds the first decision that
 * cannot hold with those before it. That costs more calls, but those are then settled for good. */
static size_t decision_to_blame(Optimizer *optimizer)
{
    enum { MOST_QUICK_FAILURES = 40 };
    size_t culprit = last_decision_in_core(optimizer), none = optimizer->decisions.len;
    if (++optimizer->failures <= MOST_QUICK_FAILURES)
        return culprit;
    while (culprit != none && !can_hold(optimizer, culprit))
        culprit = last_decision_in_core(optimizer);
    if (culprit != none)
        can_hold(optimizer, culprit + 1);
    return culprit;
}

/* Says whether the assumption has helped to rule out an option of a later choice. */
static bool displaced_others(const Optimizer *optimizer, Lit assumed)
{
    return is_marked(optimizer, assumed, BLAMED) ||
           unit_propagation_in_conflict(optimizer->propagator, assumed);
}

static bool may_be_vacuous(const Optimizer *optimizer, size_t index)
{
    const Decision *decision = &optimizer->decisions.items[index];
    return decision->choice->only_if_present && !optimizer->states.items[index].holds_if_present &&
           !sat_holds(optimizer->solver->sat, decision->choice->package->present) &&
           displaced_others(optimizer, decision->lit);
}

/* A decision `present(p) -> option` is vacuous if it can hold only with p absent. Returns one that
 * has displaced others, or the number of decisions. It starts from the last, since a model for one
 * decision may also serve those before it. */
static size_t vacuous_decision(Optimizer *optimizer)
{
    Solver *solver = optimizer->solver;
    for (size_t i = optimizer->decisions.len; i--;) {
        if (!may_be_vacuous(optimizer, i))
            continue;
        Lits earlier = {.items = optimizer->assumed.items, .len = optimizer->hard_count + i + 1};
        vec_push(solver->arena, &earlier, optimizer->decisions.items[i].choice->package->present);
        if (!sat_is_possible(solver->sat, earlier))
            return i;
        for (size_t j = 0; j <= i; j++)
            if (may_be_vacuous(optimizer, j))
                optimizer->states.items[j].holds_if_present = sat_was_possible(
                    solver->sat, optimizer->decisions.items[j].choice->package->present);
    }
    return optimizer->decisions.len;
}

Optimizer *optimize_begin(Solver *solver, Lits hard, Choices choices)
{
    Optimizer *optimizer = arena_make(solver->arena, Optimizer);
    *optimizer = (Optimizer){solver, choices, choices.items, sat_propagator(solver->sat),
                             .hard_count = hard.len};
    unit_propagation_restart(optimizer->propagator);
    vec_each (lit, &hard)
        assume(optimizer, *lit);
    return optimizer;
}

bool optimize(Optimizer *optimizer, Decisions *out)
{
    Solver *solver = optimizer->solver;
    Choices choices = optimizer->choices;
    vec_each (state, &optimizer->states)
        state->holds_if_present = false;
    for (;;) {
        for (; choices.len && optimizer->next < choices.items + choices.len; optimizer->next++)
            decide(optimizer, optimizer->next);
        bool solved = sat_solve(solver->sat, optimizer->assumed);
        size_t culprit = solved ? vacuous_decision(optimizer) : decision_to_blame(optimizer);
        if (culprit == optimizer->decisions.len) {
            vec_each (assumption, &solver->closed_world)
                assumption->costs_a_preference = displaced_others(optimizer, assumption->guard);
            *out = optimizer->decisions;
            return solved;
        }
        learn_against(optimizer, culprit);
        optimizer->next = optimizer->decisions.items[culprit].choice;
        while (culprit && optimizer->decisions.items[culprit - 1].choice == optimizer->next)
            culprit--;
        backtrack_to(optimizer, culprit);
        sat_share_learned(solver->sat);
    }
}

#include "concretize/sat/sat.h"

#include "base/heap.h"

#include <ccadical.h>
#include <time.h>

enum { SATISFIABLE = 10, UNSATISFIABLE = 20 };
enum { LONGEST_SHARED = 40 };

typedef struct {
    uint32_t hash;
    Lit output;
    uint32_t first, count; /* in `inputs` */
} Gate;

struct Sat {
    Arena *arena;
    CCaDiCaL *engine;
    UnitPropagation *propagator;
    Budget *budget;
    Lit last_var;
    Gate *gates; /* a hash table; an output of 0 is free */
    size_t gate_count, gate_slots;
    Lits inputs, scratch;
    Lits unsent;         /* on the heap: clauses that wait for send_clauses; a 0 ends each */
    size_t clause_start; /* in `unsent`, of the one being written */
    Lits learned;        /* by CaDiCaL since sat_share_learned; a 0 ends each clause */
    VEC(bool) model;
};

static void add_literal(Sat *sat, Lit lit)
{
    heap_push(&sat->unsent, lit);
}

static void end_clause(Sat *sat)
{
    heap_push(&sat->unsent, 0);
    Lits clause = {.items = &sat->unsent.items[sat->clause_start],
                   .len = sat->unsent.len - 1 - sat->clause_start};
    unit_propagation_add_clause(sat->propagator, clause);
    sat->clause_start = sat->unsent.len;
}

/* CaDiCaL gets the clauses only when it is asked something. It then sizes its tables once, and a
 * formula that is given up for a restart costs it nothing. */
static void send_clauses(Sat *sat)
{
    if (!sat->unsent.len)
        return;
    ccadical_freeze(sat->engine, sat->last_var); /* The C interface has no other way to reserve. */
    vec_each (lit, &sat->unsent)
        ccadical_add(sat->engine, *lit);
    sat->unsent.len = sat->clause_start = 0;
}

static void note_learned(void *context, int *clause)
{
    Sat *sat = context;
    do
        vec_push(sat->arena, &sat->learned, *clause);
    while (*clause++);
}

void sat_share_learned(Sat *sat)
{
    for (size_t first = 0, end = 0; end < sat->learned.len; end++) {
        if (sat->learned.items[end])
            continue;
        unit_propagation_add_clause(
            sat->propagator, (Lits){.items = &sat->learned.items[first], .len = end - first});
        first = end + 1;
    }
    sat->learned.len = 0;
}

static double cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

Budget budget_of(long seconds, Progress progress)
{
    return (Budget){.deadline = seconds > 0 ? cpu_seconds() + (double)seconds : 0,
                    .progress = progress};
}

static int poll_budget(void *context)
{
    enum { POLLS_PER_CHECK = 32 }; /* this clock is a system call */
    Budget *budget = context;
    if (++budget->polls % POLLS_PER_CHECK)
        return budget->is_spent;
    if (budget->deadline > 0)
        budget->is_spent = cpu_seconds() > budget->deadline;
    if (budget->progress.show)
        budget->progress.show(budget->progress.stage);
    return budget->is_spent;
}

Sat *sat_new(Budget *budget)
{
    /* These problems are large, easy and solved many times, so all preprocessing is a loss. */
    static const char *const off[] = {"phase", "lucky",  "elim",      "probe",   "subsume",
                                      "walk",  "vivify", "decompose", "compact", "profile"};
    Arena *arena = arena_new();
    Sat *sat = arena_make(arena, Sat);
    *sat = (Sat){.arena = arena,
                 .engine = ccadical_init(),
                 .propagator = unit_propagation_new(arena),
                 .budget = budget,
                 .last_var = LIT_TRUE};
    for (size_t i = 0; i < COUNT_OF(off); i++)
        ccadical_set_option(sat->engine, off[i], 0);
    ccadical_set_option(sat->engine, "quiet", 1);
    ccadical_set_option(sat->engine, "realtime", 1); /* its other clock is a system call */
    ccadical_set_terminate(sat->engine, budget, poll_budget);
    ccadical_set_learn(sat->engine, sat, LONGEST_SHARED, note_learned);
    vec_push(arena, &sat->model, false);
    vec_push(arena, &sat->model, true);
    add_literal(sat, LIT_TRUE);
    end_clause(sat);
    return sat;
}

void sat_free(Sat *sat)
{
    ccadical_release(sat->engine);
    unit_propagation_free(sat->propagator);
    free(sat->unsent.items);
    arena_free(sat->arena);
}

Lit sat_var(Sat *sat)
{
    return ++sat->last_var;
}

size_t sat_var_limit(const Sat *sat)
{
    return (size_t)sat->last_var + 1;
}

UnitPropagation *sat_propagator(const Sat *sat)
{
    return sat->propagator;
}

void sat_clause(Sat *sat, Lits any)
{
    vec_each (lit, &any)
        if (*lit == LIT_TRUE)
            return;
    vec_each (lit, &any)
        if (*lit != LIT_FALSE)
            add_literal(sat, *lit);
    end_clause(sat);
}

static Gate *gate_slot(const Sat *sat, uint32_t hash, Lits inputs)
{
    for (size_t at = hash;; at++) {
        Gate *gate = &sat->gates[at & (sat->gate_slots - 1)];
        if (!gate->output)
            return gate;
        if (gate->hash == hash && gate->count == inputs.len && inputs.len &&
            memcmp(&sat->inputs.items[gate->first], inputs.items, inputs.len * sizeof(Lit)) == 0)
            return gate;
    }
}

static void grow_gates(Sat *sat)
{
    const Gate *old = sat->gates;
    size_t old_slots = sat->gate_slots;
    sat->gate_slots = old_slots ? old_slots * 4 : 1024;
    sat->gates = arena_array(sat->arena, sat->gate_slots, sizeof(Gate));
    for (size_t i = 0; i < old_slots; i++) {
        size_t at = old[i].hash & (sat->gate_slots - 1);
        while (old[i].output && sat->gates[at].output)
            at = (at + 1) & (sat->gate_slots - 1);
        if (old[i].output)
            sat->gates[at] = old[i];
    }
}

/*
 * Returns the output of the Tseitin gate for these sorted inputs, and creates it if need be:
 *
 *   output <-> input1 & input2 & ...
 */
static Lit and_gate(Sat *sat, Lits inputs)
{
    uint32_t hash = 0;
    vec_each (lit, &inputs)
        hash = (hash ^ (uint32_t)*lit ^ (hash >> 15)) * 0x9e3779b1U;
    hash ^= hash >> 16;
    if (sat->gate_count * 2 >= sat->gate_slots)
        grow_gates(sat);
    Gate *gate = gate_slot(sat, hash, inputs);
    if (gate->output)
        return gate->output;

    *gate = (Gate){hash, sat_var(sat), (uint32_t)sat->inputs.len, (uint32_t)inputs.len};
    sat->gate_count++;
    vec_extend(sat->arena, &sat->inputs, &inputs);
    vec_each (lit, &inputs)
        CLAUSE(sat, -gate->output, *lit);
    vec_each (lit, &inputs)
        add_literal(sat, -*lit);
    add_literal(sat, gate->output);
    end_clause(sat);
    return gate->output;
}

/* Returns the conjunction of the inputs, each multiplied by `sign`. */
static Lit signed_and(Sat *sat, Lits inputs, int sign)
{
    Lits *sorted = &sat->scratch;
    sorted->len = 0;
    vec_each (input, &inputs) {
        Lit lit = *input * sign;
        size_t at = sorted->len;
        while (at && abs(sorted->items[at - 1]) > abs(lit))
            at--;
        Lit before = at ? sorted->items[at - 1] : LIT_TRUE;
        if (lit == -before)
            return LIT_FALSE;
        if (lit == before)
            continue;
        vec_push(sat->arena, sorted, lit);
        for (size_t i = sorted->len - 1; i > at; i--)
            sorted->items[i] = sorted->items[i - 1];
        sorted->items[at] = lit;
    }
    if (sorted->len < 2)
        return sorted->len ? sorted->items[0] : LIT_TRUE;
    return and_gate(sat, *sorted);
}

Lit sat_and(Sat *sat, Lits inputs)
{
    return signed_and(sat, inputs, 1);
}

Lit sat_or(Sat *sat, Lits inputs)
{
    return -signed_and(sat, inputs, -1);
}

void sat_equal(Sat *sat, Lit when, Lit a, Lit b)
{
    if (a == b)
        return;
    CLAUSE(sat, -when, -a, b);
    CLAUSE(sat, -when, a, -b);
}

/*
 * A few literals get a clause for each pair. More get the sequential encoding, which is linear:
 *
 *   lits[i] | so_far[i - 1] -> so_far[i]
 *   when & so_far[i - 1] -> !lits[i]
 */
void sat_at_most_one(Sat *sat, Lit when, Lits lits)
{
    enum { MOST_BY_PAIRS = 6 };
    if (lits.len <= MOST_BY_PAIRS) {
        for (size_t i = 0; i < lits.len; i++)
            for (size_t j = 0; j < i; j++)
                CLAUSE(sat, -when, -lits.items[i], -lits.items[j]);
        return;
    }
    Lit earlier = LIT_FALSE;
    vec_each (lit, &lits) {
        Lit so_far = sat_var(sat);
        CLAUSE(sat, -when, -earlier, -*lit);
        CLAUSE(sat, -earlier, so_far);
        CLAUSE(sat, -*lit, so_far);
        earlier = so_far;
    }
}

void conjoin(Sat *sat, Conjunction *all, Lit lit)
{
    all->is_false |= lit == LIT_FALSE;
    if (lit == LIT_TRUE || all->is_false)
        return;
    if (all->len == COUNT_OF(all->items)) {
        all->items[0] = conjunction_lit(sat, all);
        all->len = 1;
    }
    all->items[all->len++] = lit;
}

Lit conjunction_lit(Sat *sat, const Conjunction *all)
{
    if (all->is_false)
        return LIT_FALSE;
    return sat_and(sat, (Lits){.items = (Lit *)all->items, .len = all->len});
}

void conjunction_forbid(Sat *sat, const Conjunction *all)
{
    if (all->is_false)
        return;
    for (size_t i = 0; i < all->len; i++)
        add_literal(sat, -all->items[i]);
    end_clause(sat);
}

static int run_engine(Sat *sat, Lits assumptions)
{
    if (poll_budget(sat->budget))
        return 0;
    send_clauses(sat);
    vec_each (lit, &assumptions)
        ccadical_assume(sat->engine, *lit);
    return ccadical_solve(sat->engine);
}

bool sat_solve(Sat *sat, Lits assumptions)
{
    if (run_engine(sat, assumptions) != SATISFIABLE)
        return false;
    sat->model.len = 0;
    vec_push(sat->arena, &sat->model, false);
    for (Lit var = 1; var <= sat->last_var; var++)
        vec_push(sat->arena, &sat->model, ccadical_val(sat->engine, var) > 0);
    return true;
}

bool sat_is_possible(Sat *sat, Lits assumptions)
{
    return run_engine(sat, assumptions) == SATISFIABLE;
}

bool sat_was_possible(Sat *sat, Lit lit)
{
    return ccadical_val(sat->engine, abs(lit)) == lit;
}

bool sat_refutes(Sat *sat, Lits assumptions)
{
    ccadical_limit(sat->engine, "decisions", 1);
    return run_engine(sat, assumptions) == UNSATISFIABLE;
}

bool sat_in_core(Sat *sat, Lit assumption)
{
    return !sat->budget->is_spent && ccadical_failed(sat->engine, assumption);
}

bool sat_holds(const Sat *sat, Lit lit)
{
    size_t var = (size_t)abs(lit);
    return (var < sat->model.len && sat->model.items[var]) == (lit > 0);
}

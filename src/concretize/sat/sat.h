/* An incremental SAT solver: CaDiCaL, with constant folding and shared Tseitin gates. */
#pragma once

#include "concretize/sat/literal.h"
#include "concretize/sat/unit_propagation.h"

typedef struct Sat Sat;

/* Shows that a long solve is still at work. `show` is called often, and may be NULL. */
typedef struct {
    void (*show)(const char *stage);
    const char *stage;
} Progress;

/* A limit on CPU time, which several solvers may share. Once it is spent, every solve fails with
 * an empty core. */
typedef struct {
    double deadline; /* 0: there is none */
    Progress progress;
    unsigned polls;
    bool is_spent;
} Budget;

/* Returns a budget that starts now. With 0 seconds it has no limit. */
Budget budget_of(long seconds, Progress progress);

/* Returns a solver with an empty formula. Release it with sat_free. */
Sat *sat_new(Budget *budget);
void sat_free(Sat *sat);
/* Returns a new variable. */
Lit sat_var(Sat *sat);
/* Returns one more than the highest variable. */
size_t sat_var_limit(const Sat *sat);
/* Returns the propagator that gets a copy of every clause that is added. */
UnitPropagation *sat_propagator(const Sat *sat);
/* Gives the propagator the short clauses that CaDiCaL has learned since the last call. */
void sat_share_learned(Sat *sat);

/* Adds the clause `any[0] | any[1] | ...`. */
void sat_clause(Sat *sat, Lits any);
/* These return a literal that is equivalent to the conjunction or the disjunction of the inputs.
 * The same inputs, in any order, give the same literal. */
Lit sat_and(Sat *sat, Lits inputs);
Lit sat_or(Sat *sat, Lits inputs);
/* Adds `when -> (a <-> b)`. */
void sat_equal(Sat *sat, Lit when, Lit a, Lit b);
/* Adds `when -> at most one of lits`. */
void sat_at_most_one(Sat *sat, Lit when, Lits lits);

#define CLAUSE(sat, ...) sat_clause(sat, LITS(__VA_ARGS__))
#define AND(sat, ...) sat_and(sat, LITS(__VA_ARGS__))
#define OR(sat, ...) sat_or(sat, LITS(__VA_ARGS__))

/* A conjunction that is being collected, so that it can go into a clause without a gate. It starts
 * as {0}, which is true. */
typedef struct {
    Lit items[14];
    size_t len;
    bool is_false;
} Conjunction;

/* Adds a literal to the conjunction. There is no limit to how many it takes. */
void conjoin(Sat *sat, Conjunction *all, Lit lit);
/* Returns a literal that is equivalent to the conjunction. */
Lit conjunction_lit(Sat *sat, const Conjunction *all);
/* Adds the clause `!(all[0] & all[1] & ...)`. */
void conjunction_forbid(Sat *sat, const Conjunction *all);

/* Says whether the formula is satisfiable under the assumptions, and if so saves the model. */
bool sat_solve(Sat *sat, Lits assumptions);
/* Says whether the literal is true in the saved model. A newer variable is false there. */
bool sat_holds(const Sat *sat, Lit lit);
/* Answers as sat_solve does, but leaves the saved model as it is. */
bool sat_is_possible(Sat *sat, Lits assumptions);
/* Says whether the literal is true in the model that sat_is_possible has just found. */
bool sat_was_possible(Sat *sat, Lit lit);
/* Says whether propagation alone refutes the assumptions. False does not mean satisfiable. */
bool sat_refutes(Sat *sat, Lits assumptions);
/* Says whether an assumption is in the unsatisfiable core of the solve that has just failed. That
 * core need not be minimal. */
bool sat_in_core(Sat *sat, Lit assumption);

/*
 * The state of one solve, and the terms that all of src/concretize uses.
 *
 * From SAT:
 *
 *   literal     A Boolean variable or its negation.
 *   clause      A disjunction of literals. The formula is the conjunction of all clauses.
 *   model       An assignment that satisfies the formula. It describes one graph.
 *   assumption  A literal that must be true in one call of the SAT solver, and not afterwards.
 *   core        Assumptions that cannot all be true; in full, an unsatisfiable core.
 *   guard       An assumption that switches clauses on: `guard -> clause`. A clause cannot be
 *               removed, but making its guard false retires it.
 *   selector    The guard of one rule that a user can read, so that a core is a list of rules.
 *               Only an explaining solver has selectors; in any other they are constant true.
 *   lazy clause A clause that is added only once a model violates it.
 *
 * Of packages:
 *
 *   package     A node that the graph may have. A virtual such as mpi is one too.
 *   copy        Which of the two nodes of its name a package is. Most names have only copy 0.
 *   candidate   An external or an install that a package may be, in place of a build.
 *   arc         An edge that the graph may have. A virtual has an arc to each provider.
 *   setter      A request, a config entry or a rule that asks for a value of a variant.
 *   stub        A package that was mentioned, but whose recipe is not encoded. It may be in the
 *               graph, and nothing constrains it.
 *   placeholder A stub that stands for any provider of a virtual that an outdated recipe index
 *               lacks. While no best model uses one, no such provider could change the answer.
 *   open        To give a stub its variables and clauses.
 *   expand      To open a package and give it a place in the order of preference.
 *   round       The time between two additions of packages or values.
 *
 * A solver's formula only grows. When the best model uses a stub, the stub is expanded and the
 * search goes on, so the first best model without stubs is the best of all. A clause that more
 * packages could make wrong, such as "one of these parents depends on it", has a guard that lasts
 * for one round.
 *
 * Comments give each kind of clause as a formula, with !, &, |, -> and <->, and with these
 * literals, where p is a package:
 *
 *   wanted(r)       The request r has to be met.
 *   present(p)      p is in the graph.
 *   from_source(p)  p is none of its candidates.
 *   built(p)        present(p) & from_source(p).
 *   is(p, c)        p is its candidate c.
 *   meets(p, spec)  p satisfies the spec or the condition.
 *   exists(x)       The package has the variant x.
 *   x=v             The variant x has the value v, perhaps among others.
 *   set(x=v)        A setter of x=v applies, or `++` or `==` forces that value.
 *   arc(p, q)       The graph has an edge from p to q.
 *   round           The guard of this round.
 *
 * The formulas leave selectors out. Each BECAUSE in the code is one.
 */
#pragma once

#include "concretize/input/catalog.h"
#include "concretize/sat/sat.h"

typedef struct Package Package;
typedef VEC(Package *) Packages;

/* A build tool, a compiler or a virtual that is only a build dependency may be in a graph twice. */
enum { MAX_COPIES = 2 };

/* Who sets a value, from the weakest to the strongest. An alternative is one of several specs that
 * a requirement accepts. Config's `require` counts as a request. */
typedef enum { SET_BY_ALTERNATIVE, SET_BY_RULE, SET_BY_REQUEST } SetBy;

typedef struct {
    Lit when;
    SetBy by;
    bool circular; /* `when` looks at dependencies, so it may hold only because of the value */
    const Term *term;
    const Cond *condition; /* of a requirement that the package has of itself; or NULL */
    Lit counts;            /* `when`, unless it holds only by a loop; see loops.h */
} Setter;

/* One value of a variant. */
typedef struct {
    const char *name;
    Lit lit; /* x=v */
    VEC(Setter) setters;
    bool is_settable; /* something may supply it, without which an architecture is never taken */
    Lit inherited;    /* in this round: a `propagate` variant of a dependent makes it the default */
    Lit forced;       /* in this round: a dependent's `++` or `==` requires it */
    Lit is_choice;    /* see loops.c; 0 unless it is on a loop */
} Value;

/* The literal for "the variant has no values but these", as `x:=a,b` needs it. */
typedef struct {
    Strs values;
    Lit lit;
} ExactQuery;

/* The literals of one variant of a package. Compiler flags such as cflags count as a variant. */
typedef struct {
    const char *name;
    VEC(const VariantRule *) rules; /* its definitions; none if only candidates have it */
    Lits defines;                   /* for each rule: it is the last one whose condition holds */
    Lit exists;
    VEC(Value *) values;
    size_t constrained; /* how many of the values have their clauses */
    bool is_bool, is_flags;
    bool takes_any_value; /* so its values are created as they are mentioned */
    /* A sparse variant is sticky, and has no literals for the values that nothing sets. The rules
     * that mention those values then fold to constants. */
    bool is_sparse;
    GpuKind architectures;
    Strs left_out; /* the architectures that conditions have taken to be absent */
    VEC(ExactQuery) exact_queries;
    Lit needs_fallback; /* in this round: no architecture is set or inherited */
} SolverVariant;

typedef struct {
    Package *from, *to;
    Lit on;      /* arc(from, to) */
    Lit runtime; /* it is on, with a link or run type */
} Arc;
typedef VEC(Arc) Arcs;

/* The literals of one `depends` rule. The two differ only when explaining. */
typedef struct {
    const DependRule *rule;
    Lit when;  /* the rule makes an edge */
    Lit binds; /* and its spec has to hold */
} EncodedRule;

/* All the rules by which a recipe depends on one name. */
typedef struct {
    PackageInfo *target;
    VEC(EncodedRule) rules;
    bool circular;           /* the condition of some rule looks at dependencies */
    Lit on;                  /* some rule makes an edge */
    Package *to[MAX_COPIES]; /* the second may be NULL */
    Lit via[MAX_COPIES];     /* the edge goes to this copy */
} Dependency;

/* Work on a package that has to wait until its dependencies are encoded. */
typedef struct {
    enum { PENDING_QUERY, PENDING_PROVIDES, PENDING_IMPOSE, PENDING_SET } kind;
    const Spec *spec;
    Lit lit; /* the answer to the question, or the condition under which to impose or set */
    SetBy by;
    bool circular;
} Pending;

/* A spec that a package is expected to meet. It adds no clause, and only guides the guess. */
typedef struct {
    const Spec *spec;
    Lit when;
} Constraint;

/* A sealed node that a package may be, either as its own candidate or because an install of
 * another package links or runs it. */
typedef struct {
    Node *node;
    Lit lit; /* is(p, node) */
    bool is_candidate;
    bool needs_are_tied; /* the clauses for its dependencies have been added */
} Identity;

/* Each ranking lists options, best first, of which the first that is possible is taken. */
typedef VEC(Lits) Rankings;

typedef enum {
    PACKAGE_STUB,
    PACKAGE_OPEN,    /* it has its versions, candidates and variants */
    PACKAGE_ENCODED, /* it has its dependencies too, and its other rules follow at once */
} PackageState;

struct Package {
    PackageInfo *info;
    const char *name;
    size_t id; /* its index in the solver's `packages` */
    int copy;
    PackageState state;
    bool is_virtual;
    bool is_root; /* never while selecting, when a package is a root only in some models */
    Lit as_root;  /* a request for it is wanted */
    Lit linked;   /* some root is it, or reaches it by link and run edges; 0 with one request */
    bool is_caret_target; /* a `^` asks whether it is in the graph */
    Lit present;

    /* A package has a version and variants in every model, even where it is absent. */
    Lit from_source; /* 0 until package_from_source */
    Lit built;
    Lits candidate_lits;       /* is(p, c), in the order of the candidates */
    VEC(Version) versions;     /* newest first */
    Lits from_version;         /* for each version: it has that one or an older one */
    VEC(size_t) version_order; /* indexes of the versions that can be built, best first */
    VEC(SolverVariant *) variants;
    bool sets_own_values; /* some setter has a `condition` */
    Lit lacks_inherited;  /* in this round: it lacks a value that a dependent propagates */

    Map identities;   /* hash to Identity */
    Lit has_identity; /* as a stub, it is one of those; or 0 */

    /* Its recipe is being encoded. Those rules bind only a build, so their conditions need not
     * cover the candidates. */
    bool in_own_recipe;
    VEC(Dependency *) dependencies;
    Lits gpu_aware;          /* for each such rule of its recipe: it applies */
    Packages external_users; /* those with an external whose spec has this package after a `^` */
    Arcs out, in;
    VEC(Pending) pending;
    Rankings config_rankings, recipe_rankings;

    /* search/expand.c keeps these. Only an expanded package has preferences. */
    bool is_expanded;
    VEC(Constraint) constraints;
    Node *guess;     /* what it will probably be */
    Node *needed_as; /* what an install that will probably be reused needs it to be */
    Packages children;
    int depth;
};

/* The literal for "`to` lies below `from`". Lazy clauses make it exact. */
typedef struct {
    Package *from, *to;
    bool through_builds; /* if false, only the first edge of the path may be build-only */
    Lit lit;
} Reachability;

/* A `depends` rule that passes values on with `${variant}`. */
typedef struct {
    Package *from, *to;
    Forward forward;
    Lit when;
    Strs done; /* the values that have their clauses */
} Forwarding;

/* A term with `++`, `~~` or `==`. */
typedef struct {
    Package *from;
    const Term *term;
    Lit when;
} PropagatedTerm;

/* The assumption, for one round, that no stub depends on the package or, if a variant is given,
 * sets that variant. When it is in a core, the search opens the recipes that might disprove it. */
typedef struct {
    Lit guard;
    Package *package;
    const SolverVariant *variant;
    bool costs_a_preference; /* it ruled out a better option in the last best model */
} ClosedWorldAssumption;

/* A rule that only another recipe of a package can meet. The formula lets it pass, and if it
 * applies in the best model, the solve starts again with that recipe. */
typedef struct {
    Lit when;
    StandIn choice;
} StandInCall;

typedef struct Reason Reason;
typedef struct Nogood Nogood;

typedef struct {
    Arena *arena;
    Catalog *catalog;
    const Facts *facts;
    Sat *sat;
    Specs requests;
    Lits wanted; /* for each request: it has to be met. Only selecting leaves that open. */

    Packages packages, roots;
    Packages by_copy;      /* indexed by info->id * MAX_COPIES + copy */
    Packages unencoded;    /* open, and waiting for recipe_rules_encode */
    Packages placeholders; /* those that a model may still use */
    PackageInfos named;    /* by a `^` or `%` of a request */
    VEC(Reachability) reachabilities;
    VEC(Forwarding) forwardings;
    VEC(PropagatedTerm) propagated_terms;
    VEC(StandInCall) stand_in_calls;

    Lit round_guard;
    VEC(ClosedWorldAssumption) closed_world;
    bool must_restart;      /* something sets a value that a sparse variant lacks */
    bool is_stale;          /* something was added since the round began */
    bool wants_fallback[3]; /* by GpuKind: a model has needed this machine's GPUs */

    bool explaining; /* each rule has a selector */
    VEC(Reason *) reasons;
    Map reasons_by_text;

    Map lazy_clauses;      /* keys of those that must not be added twice */
    size_t cyclic_models;  /* how many there have been */
    VEC(Nogood *) nogoods; /* by literal; search/optimize.c keeps them */
    Packages order;        /* the expanded packages, parents first */
    bool order_is_stale;
} Solver;

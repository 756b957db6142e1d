#include "concretize/encode/installs.h"

#include "concretize/encode/condition.h"
#include "concretize/encode/open.h"
#include "concretize/encode/package.h"
#include "concretize/encode/reason.h"

/* Returns a literal for "the package is an external from config that has this node's hash". Those
 * externals are not sealed yet, so a copy of each is sealed here. */
static Lit is_config_external(Solver *solver, const Package *package, const Node *node)
{
    Lit any = LIT_FALSE;
    for (size_t i = 0; node->external && i < package->candidate_lits.len; i++) {
        Node external = *package->info->candidates.items[i].node;
        if (external.hash || version_compare(external.version, node->version) != 0)
            continue;
        node_seal(solver->arena, &external);
        if (str_eq(external.hash, node->hash))
            any = OR(solver->sat, any, package->candidate_lits.items[i]);
    }
    return any;
}

static Lit uses_because(Solver *solver, Package *package, const Node *install, const Edge *edge)
{
    return BECAUSE(solver, REASON_DEPENDS, package, (Loc){0}, "the install %s uses %s",
                   node_label(solver->arena, install), node_label(solver->arena, edge->node));
}

static void tie_needs(Solver *solver, Package *package, Identity *identity);

/*
 * A stub gets a new variable:
 *
 *   is(q, node) -> present(q)
 *   at most one of is(q, node1), is(q, node2), ...
 */
Lit installs_identity_lit(Solver *solver, Node *node)
{
    Sat *sat = solver->sat;
    Package *package = package_named(solver, node->name, 0);
    /* A pinned external may be the same as one in config, and then either will do. */
    if (node->external)
        package_open(solver, package);
    Identity *identity = map_get(&package->identities, node->hash);
    if (package->state != PACKAGE_STUB) {
        if (!identity)
            identity = package_add_identity(solver, package, node,
                                            is_config_external(solver, package, node));
        else if (node->external && identity->is_candidate)
            return OR(sat, identity->lit, is_config_external(solver, package, node));
        return identity->lit;
    }
    if (identity)
        return identity->lit;
    Lit lit = sat_var(sat), earlier = package->has_identity;
    package->has_identity = earlier ? OR(sat, earlier, lit) : lit;
    CLAUSE(sat, -lit, earlier ? -earlier : LIT_TRUE);
    CLAUSE(sat, -lit, package->present);
    tie_needs(solver, package, package_add_identity(solver, package, node, lit));
    return lit;
}

/*
 * For each link or run edge from the install to a node d of the package q:
 *
 *   is(p, install) -> is(q, d)
 */
static void tie_needs(Solver *solver, Package *package, Identity *identity)
{
    if (identity->needs_are_tied)
        return;
    identity->needs_are_tied = true;
    vec_each (edge, &identity->node->edges)
        if (edge->types & DEP_RUNTIME)
            CLAUSE(solver->sat, -identity->lit, installs_identity_lit(solver, edge->node),
                   -uses_because(solver, package, identity->node, edge));
}

/* The installs of one package that depend on `name`. If that is a virtual, they take it from
 * `provider`. */
typedef struct {
    const char *name, *provider;
    Lits users;
} Need;
typedef VEC(Need) Needs;

static void add_need(Solver *solver, Needs *needs, const char *name, const char *provider, Lit user)
{
    size_t at = 0;
    while (at < needs->len &&
           !(str_eq(needs->items[at].name, name) && str_eq(needs->items[at].provider, provider)))
        at++;
    if (at == needs->len)
        vec_push(solver->arena, needs, (Need){.name = name, .provider = provider});
    vec_push(solver->arena, &needs->items[at].users, user);
}

static void add_needs(Solver *solver, Needs *needs, const Identity *identity)
{
    vec_each (edge, &identity->node->edges) {
        if (!(edge->types & DEP_RUNTIME))
            continue;
        add_need(solver, needs, edge->node->name, NULL, identity->lit);
        vec_each (name, &edge->virtuals)
            if (!virtual_is_language(*name))
                add_need(solver, needs, *name, edge->node->name, identity->lit);
    }
}

/*
 * Adds one arc for all the installs that have the same need:
 *
 *   arc(p, q) <-> is(p, install1) | is(p, install2) | ...
 *   arc(p, q) -> arc(q, provider)                           if q is a virtual
 */
static void add_arc(Solver *solver, Package *package, const Need *need)
{
    Package *to = package_named(solver, need->name, 0);
    if (need->provider && !to->is_virtual)
        return;
    bool is_common = need->users.len == package->candidate_lits.len;
    Lit on = is_common ? -package->from_source : sat_or(solver->sat, need->users);
    package_add_arc(solver, (Arc){package, to, on, on});
    if (need->provider)
        CLAUSE(solver->sat, -on, provider_lit(solver, to, &(Spec){.name = need->provider}),
               -BECAUSE(solver, REASON_DEPENDS, package, (Loc){0},
                        "the install of %s takes %s from %s", package->name, need->name,
                        need->provider));
}

/*
 * An install that another one needs may turn out not to be among the package's candidates:
 *
 *   !is(p, install)
 */
void installs_encode(Solver *solver, Package *package)
{
    Needs needs = {0};
    /* Tying one install may add identities, also to this package. */
    for (size_t i = 0, known = package->identities.entries.len; i < known; i++) {
        Identity *identity = package->identities.entries.items[i].value;
        if (identity->is_candidate) {
            tie_needs(solver, package, identity);
            add_needs(solver, &needs, identity);
        } else if (!identity->node->external) {
            CLAUSE(solver->sat, -identity->lit);
        }
    }
    vec_each (need, &needs)
        add_arc(solver, package, need);
}

Node *installs_needed_as(const Solver *solver, const Package *package)
{
    map_each (entry, &package->identities) {
        const Identity *identity = entry->value;
        if (sat_holds(solver->sat, identity->lit))
            return identity->node;
    }
    return NULL;
}

#include "concretize/search/lazy_clauses.h"

#include "concretize/encode/condition.h"
#include "concretize/encode/package.h"
#include "concretize/encode/reason.h"
#include "concretize/search/cycles.h"

typedef enum { FOLLOW_ALL, FOLLOW_RUNTIME, FOLLOW_DIRECT_THEN_RUNTIME } Follow;

/* What a package reaches in the model, with a shortest path to each. */
typedef struct {
    Package *start;
    Follow follow;
    Packages reached;
    const Arc **via; /* by id */
} Tree;

static Lit step_lit(const Tree *tree, const Arc *arc)
{
    bool any_type = tree->follow == FOLLOW_ALL ||
                    (tree->follow == FOLLOW_DIRECT_THEN_RUNTIME && arc->from == tree->start);
    return any_type ? arc->on : arc->runtime;
}

static void grow_tree(Solver *solver, Tree *tree, Package *start, Follow follow)
{
    vec_each (package, &tree->reached)
        tree->via[(*package)->id] = NULL;
    tree->start = start;
    tree->follow = follow;
    tree->reached.len = 0;
    vec_push(solver->arena, &tree->reached, start);
    for (size_t i = 0; i < tree->reached.len; i++)
        vec_each (arc, &tree->reached.items[i]->out)
            if (!tree->via[arc->to->id] && arc->to != start &&
                sat_holds(solver->sat, step_lit(tree, arc))) {
                tree->via[arc->to->id] = arc;
                vec_push(solver->arena, &tree->reached, arc->to);
            }
}

static void conjoin_path(Solver *solver, const Tree *tree, const Package *to, Conjunction *all)
{
    for (; to != tree->start; to = tree->via[to->id]->from)
        conjoin(solver->sat, all, step_lit(tree, tree->via[to->id]));
}

/* Returns a literal for "one of the paths that the model has between the two is on". The model has
 * no cycle. `known` has the answers so far, by id. */
static Lit some_path_lit(Solver *solver, const Tree *tree, const Package *from, const Package *to,
                         Lit *known)
{
    if (from == to)
        return LIT_TRUE;
    if (known[from->id])
        return known[from->id];
    Conjunction none = {0};
    vec_each (arc, &from->out) {
        Lit step = step_lit(tree, arc);
        if (sat_holds(solver->sat, step))
            conjoin(solver->sat, &none,
                    -AND(solver->sat, step, some_path_lit(solver, tree, arc->to, to, known)));
    }
    return known[from->id] = -conjunction_lit(solver->sat, &none);
}

/*
 * Corrects the literal if the model has it wrong, with paths or with a cut. One path at a time
 * would cost a solve for each, and many lead to a package such as mpi.
 *
 *   path1 | path2 | ... -> reaches(p, q)  for the model's paths from p to q
 *   reaches(p, q) -> arc1 | arc2 | ...    for the arcs that leave what p reaches in the model
 */
static bool check_reachability(Solver *solver, Tree *tree, const Reachability *query)
{
    Follow follow = query->through_builds ? FOLLOW_ALL : FOLLOW_DIRECT_THEN_RUNTIME;
    if (!sat_holds(solver->sat, query->from->present))
        return false;
    if (tree->start != query->from || tree->follow != follow)
        grow_tree(solver, tree, query->from, follow);
    bool reached = tree->via[query->to->id] != NULL;
    if (reached == sat_holds(solver->sat, query->lit))
        return false;
    Conjunction wrong = {0};
    conjoin(solver->sat, &wrong, reached ? -query->lit : query->lit);
    if (reached)
        conjoin(solver->sat, &wrong,
                some_path_lit(solver, tree, query->from, query->to,
                              arena_array(solver->arena, solver->packages.len, sizeof(Lit))));
    else
        vec_each (package, &tree->reached)
            vec_each (arc, &(*package)->out)
                if (!tree->via[arc->to->id] && arc->to != tree->start)
                    conjoin(solver->sat, &wrong, -step_lit(tree, arc));
    conjunction_forbid(solver->sat, &wrong);
    return true;
}

/*
 * By link and run edges, no package may reach both copies of a name, and a root may not reach the
 * second at all. For the paths that the model has:
 *
 *   !(path to the second copy & path to the first)
 *   !(path to the second copy)                      from a root
 */
static bool check_copies(Solver *solver, Tree *tree, Package *package)
{
    bool broken = false;
    grow_tree(solver, tree, package, FOLLOW_RUNTIME);
    vec_each (at, &tree->reached) {
        Package *second = *at;
        const Package *first = package_find(solver, second->info, 0);
        bool has_first = first == package || tree->via[first->id];
        if (!second->copy || !(has_first || package->is_root))
            continue;
        Conjunction both = {0};
        conjoin_path(solver, tree, second, &both);
        if (!package->is_root)
            conjoin_path(solver, tree, first, &both);
        conjunction_forbid(solver->sat, &both);
        broken = true;
    }
    return broken;
}

static const Arc *arc_in_model(const Solver *solver, const Package *from, const char *name)
{
    vec_each (arc, &from->out)
        if (str_eq(arc->to->name, name) && sat_holds(solver->sat, arc->on))
            return arc;
    return NULL;
}

static bool extends(const Package *package, const char *name)
{
    const Recipe *recipe = package->info->recipe;
    return recipe && recipe->spack && strs_contain(recipe->spack->extends, name);
}

/*
 * A Python package is built by importing other ones, so all must be for the same copy of Python.
 * Where p and q both extend x, and x1 and x2 are its two copies:
 *
 *   !(arc(p, x1) & arc(p, q) & arc(q, x2))
 */
static bool check_extensions(Solver *solver, const Package *package)
{
    bool broken = false;
    vec_each (own, &package->out) {
        if (!extends(package, own->to->name) || !sat_holds(solver->sat, own->on))
            continue;
        vec_each (arc, &package->out) {
            const Arc *other = extends(arc->to, own->to->name) && sat_holds(solver->sat, arc->on)
                                   ? arc_in_model(solver, arc->to, own->to->name)
                                   : NULL;
            if (!other || other->to == own->to)
                continue;
            CLAUSE(solver->sat, -own->on, -arc->on, -other->on);
            broken = true;
        }
    }
    return broken;
}

/* Returns a literal for "this dependency on a virtual leads to that provider". */
static Lit takes_from(Solver *solver, const Dependency *dependency, const Package *provider)
{
    Lit takes = LIT_FALSE;
    for (int copy = 0; copy < MAX_COPIES && dependency->to[copy]; copy++)
        vec_each (arc, &dependency->to[copy]->out)
            if (arc->to == provider)
                takes = OR(solver->sat, takes, AND(solver->sat, dependency->via[copy], arc->on));
    return takes;
}

/* Returns the package that the dependency leads to in the model, or NULL. */
static Package *dependency_target(const Solver *solver, const Dependency *dependency)
{
    for (int copy = 0; copy < MAX_COPIES && dependency->to[copy]; copy++)
        if (sat_holds(solver->sat, dependency->via[copy]))
            return package_resolved(solver, dependency->to[copy]);
    return NULL;
}

/* Says whether the clause with this key has yet to be added, and records the key. */
static bool is_new_clause(Solver *solver, const void *a, const void *b, const void *c,
                          const void *d)
{
    const char *key = str_fmt(solver->arena, "%p %p %p %p", a, b, c, d);
    if (map_find(&solver->lazy_clauses, key))
        return false;
    map_put(solver->arena, &solver->lazy_clauses, key, NULL);
    return true;
}

/*
 * If q provides the virtuals a and b only together:
 *
 *   meets(q, condition) & p takes a from q & p depends on b -> p takes b from q
 */
static bool check_together(Solver *solver, const Package *package, const Dependency *dependency,
                           Package *provider)
{
    bool broken = false;
    vec_each (rule, &provider->info->recipe->provides_together) {
        if (!strs_contain(rule->virtuals, dependency->target->name))
            continue;
        vec_each (other, &package->dependencies) {
            const Package *end = dependency_target(solver, *other);
            if (!end || end == provider || !strs_contain(rule->virtuals, (*other)->target->name) ||
                !is_new_clause(solver, rule, dependency, *other, provider))
                continue;
            CLAUSE(solver->sat, -cond_lit(solver, provider, rule->when),
                   -takes_from(solver, dependency, provider), -(*other)->on,
                   takes_from(solver, *other, provider),
                   -BECAUSE(solver, REASON_PROVIDES, provider, rule->loc,
                            "%s provides %s only together", provider->name,
                            strs_join(solver->arena, rule->virtuals, " and ")));
            broken = true;
        }
    }
    return broken;
}

/* Returns a literal for "this dependency has the link type, and leads to `end`". */
static Lit links_to(Solver *solver, const Dependency *dependency, const Package *end)
{
    Lit any = LIT_FALSE;
    vec_each (encoded, &dependency->rules)
        if (encoded->rule->types & DEP_LINK)
            any = OR(solver->sat, any, encoded->when);
    Lit ends_there = dependency->to[0]->is_virtual ? takes_from(solver, dependency, end)
                                                   : dependency->via[end->copy];
    return AND(solver->sat, any, ends_there);
}

/*
 * A library may need the run-time libraries of its compiler, which an older version lacks. For an
 * install of q that version N.x of the compiler built:
 *
 *   p links q & is(q, install) & p uses that compiler -> meets(compiler, @N:)
 */
static bool check_compiler_age(Solver *solver, Package *package, const Dependency *library,
                               Package *end)
{
    const Candidate *install = package_candidate(solver, end);
    bool broken = false;
    for (size_t i = 0; install && i < package->dependencies.len; i++) {
        const Dependency *language = package->dependencies.items[i];
        Package *compiler = virtual_is_language(language->target->name)
                                ? dependency_target(solver, language)
                                : NULL;
        for (size_t e = 0; compiler && e < install->node->edges.len; e++) {
            const Edge *edge = &install->node->edges.items[e];
            const char *version = edge->node->version.text;
            if (!edge->virtuals.len || !str_eq(edge->node->name, compiler->name))
                continue;
            const char *since =
                str_fmt(solver->arena, "%.*s:", (int)strcspn(version, "."), version);
            Err ignored = err_new(solver->arena);
            Range new_enough;
            if (!range_parse(solver->arena, str_of(since), &new_enough, &ignored) ||
                range_contains(&new_enough,
                               compiler->versions.items[package_version_index(solver, compiler)]) ||
                !is_new_clause(solver, library, install, language, compiler))
                continue;
            CLAUSE(solver->sat, -links_to(solver, library, end),
                   -end->candidate_lits.items[install - end->info->candidates.items],
                   -takes_from(solver, language, compiler),
                   package_version_in(solver, compiler, &new_enough),
                   -BECAUSE(solver, REASON_TOOLCHAIN, package, (Loc){0},
                            "%s links %s, which was built with %s@%s, so it needs %s@%s",
                            package->name, node_label(solver->arena, install->node), compiler->name,
                            version, compiler->name, since));
            broken = true;
        }
    }
    return broken;
}

static bool check_dependencies(Solver *solver, Package *package)
{
    bool broken = false;
    vec_each (dependency, &package->dependencies) {
        Package *end = dependency_target(solver, *dependency);
        if (end && (*dependency)->to[0]->is_virtual && end->info->recipe)
            broken |= check_together(solver, package, *dependency, end);
        if (end)
            broken |= check_compiler_age(solver, package, *dependency, end);
    }
    return broken;
}

bool lazy_clauses_add(Solver *solver)
{
    if (cycles_forbid(solver))
        return true;
    bool has_copies = false;
    vec_each (package, &solver->packages)
        has_copies |= (*package)->copy && (*package)->is_expanded &&
                      sat_holds(solver->sat, (*package)->present);
    Tree tree = {.via = arena_array(solver->arena, solver->packages.len, sizeof *tree.via)};
    bool broken = false;
    vec_each (query, &solver->reachabilities)
        broken |= check_reachability(solver, &tree, query);
    vec_each (package, &solver->order)
        if (has_copies && sat_holds(solver->sat, (*package)->present))
            broken = check_copies(solver, &tree, *package) || check_extensions(solver, *package) ||
                     broken;
    vec_each (package, &solver->order)
        broken |= check_dependencies(solver, *package);
    return broken;
}

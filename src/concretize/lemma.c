#include "concretize/lemma.h"

#include "concretize/condition.h"
#include "concretize/reason.h"
#include "concretize/unit.h"

typedef enum { FOLLOW_ALL, FOLLOW_RUNTIME, FOLLOW_DIRECT_THEN_RUNTIME } Follow;

/* What a unit reaches in the model, with a shortest path to each. */
typedef struct {
    Unit *start;
    Follow follow;
    Units reached;
    const Arc **via; /* by id */
} Tree;

static Lit step_lit(const Tree *tree, const Arc *arc)
{
    bool any_type = tree->follow == FOLLOW_ALL ||
                    (tree->follow == FOLLOW_DIRECT_THEN_RUNTIME && arc->from == tree->start);
    return any_type ? arc->on : arc->runtime;
}

static void grow_tree(Solver *solver, Tree *tree, Unit *start, Follow follow)
{
    vec_each (unit, &tree->reached)
        tree->via[(*unit)->id] = NULL;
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

static void conjoin_path(Solver *solver, const Tree *tree, const Unit *to, Conjunction *all)
{
    for (; to != tree->start; to = tree->via[to->id]->from)
        conjoin(solver->sat, all, step_lit(tree, tree->via[to->id]));
}

static bool check_below(Solver *solver, Tree *tree, const Below *below)
{
    Follow follow = below->through_builds ? FOLLOW_ALL : FOLLOW_DIRECT_THEN_RUNTIME;
    if (!sat_holds(solver->sat, below->from->present))
        return false;
    if (tree->start != below->from || tree->follow != follow)
        grow_tree(solver, tree, below->from, follow);
    bool reached = tree->via[below->to->id] != NULL;
    if (reached == sat_holds(solver->sat, below->lit))
        return false;
    Conjunction wrong = {0};
    conjoin(solver->sat, &wrong, reached ? -below->lit : below->lit);
    if (reached)
        conjoin_path(solver, tree, below->to, &wrong);
    else
        vec_each (unit, &tree->reached)
            vec_each (arc, &(*unit)->out)
                if (!tree->via[arc->to->id] && arc->to != tree->start)
                    conjoin(solver->sat, &wrong, -step_lit(tree, arc));
    conjunction_forbid(solver->sat, &wrong);
    return true;
}

typedef struct {
    enum { UNVISITED, ON_PATH, FINISHED } * state; /* by id */
    VEC(const Arc *) path;
    bool found;
} CycleSearch;

static void forbid_cycle(Solver *solver, const CycleSearch *search)
{
    const Arc *const *path = search->path.items;
    size_t first = search->path.len - 1;
    Unit *start = path[first]->to;
    while (path[first]->from != start)
        first--;
    Conjunction cycle = {0};
    Buf names = {.arena = solver->arena};
    for (size_t i = first; i < search->path.len; i++) {
        conjoin(solver->sat, &cycle, path[i]->on);
        buf_fmt(&names, "%s -> ", path[i]->from->name);
    }
    conjoin(solver->sat, &cycle,
            BECAUSE(solver, REASON_CYCLE, start, (Loc){0}, "the dependencies form a cycle: %s%s",
                    buf_text(&names), start->name));
    conjunction_forbid(solver->sat, &cycle);
}

static void find_cycles(Solver *solver, CycleSearch *search, const Unit *unit)
{
    search->state[unit->id] = ON_PATH;
    vec_each (arc, &unit->out) {
        if (search->state[arc->to->id] == FINISHED || !sat_holds(solver->sat, arc->on))
            continue;
        vec_push(solver->arena, &search->path, arc);
        if (search->state[arc->to->id] == ON_PATH) {
            forbid_cycle(solver, search);
            search->found = true;
        } else {
            find_cycles(solver, search, arc->to);
        }
        search->path.len--;
    }
    search->state[unit->id] = FINISHED;
}

/* Under link and run edges, a package has one node of each name; a root has the first. */
static bool check_copies(Solver *solver, Tree *tree, Unit *unit)
{
    bool broken = false;
    grow_tree(solver, tree, unit, FOLLOW_RUNTIME);
    vec_each (at, &tree->reached) {
        Unit *second = *at;
        const Unit *first = unit_find(solver, second->package, 0);
        bool has_first = first == unit || tree->via[first->id];
        if (!second->slot || !(has_first || unit->is_root))
            continue;
        Conjunction both = {0};
        conjoin_path(solver, tree, second, &both);
        if (!unit->is_root)
            conjoin_path(solver, tree, first, &both);
        conjunction_forbid(solver->sat, &both);
        broken = true;
    }
    return broken;
}

static Lit takes_from(Solver *solver, const Link *link, const Unit *provider)
{
    Lit takes = LIT_FALSE;
    for (int slot = 0; slot < SLOT_COUNT && link->to[slot]; slot++)
        vec_each (arc, &link->to[slot]->out)
            if (arc->to == provider)
                takes = OR(solver->sat, takes, AND(solver->sat, link->via[slot], arc->on));
    return takes;
}

/* The package that the link leads to in the model, or NULL. */
static Unit *link_end(const Solver *solver, const Link *link)
{
    for (int slot = 0; slot < SLOT_COUNT && link->to[slot]; slot++)
        if (sat_holds(solver->sat, link->via[slot]))
            return unit_resolved(solver, link->to[slot]);
    return NULL;
}

/* Adds a lemma unless it is there already, in which case the model obeys it. */
static bool is_new_lemma(Solver *solver, const void *a, const void *b, const void *c, const void *d)
{
    const char *key = str_fmt(solver->arena, "%p %p %p %p", a, b, c, d);
    if (map_find(&solver->lemmas, key))
        return false;
    map_put(solver->arena, &solver->lemmas, key, NULL);
    return true;
}

static bool check_together(Solver *solver, const Unit *unit, const Link *link, Unit *provider)
{
    bool broken = false;
    vec_each (rule, &provider->package->recipe->provides_together) {
        if (!strs_contain(rule->virtuals, link->target->name))
            continue;
        vec_each (other, &unit->links) {
            const Unit *end = link_end(solver, *other);
            if (!end || end == provider || !strs_contain(rule->virtuals, (*other)->target->name) ||
                !is_new_lemma(solver, rule, link, *other, provider))
                continue;
            CLAUSE(solver->sat, -cond_lit(solver, provider, rule->when),
                   -takes_from(solver, link, provider), -(*other)->on,
                   takes_from(solver, *other, provider),
                   -BECAUSE(solver, REASON_PROVIDES, provider, rule->loc,
                            "%s provides %s only together", provider->name,
                            strs_join(solver->arena, rule->virtuals, " and ")));
            broken = true;
        }
    }
    return broken;
}

static Lit links_to(Solver *solver, const Link *link, const Unit *end)
{
    Lit any = LIT_FALSE;
    vec_each (use, &link->uses)
        if (use->rule->types & DEP_LINK)
            any = OR(solver->sat, any, use->when);
    Lit ends_there = link->to[0]->is_virtual ? takes_from(solver, link, end) : link->via[end->slot];
    return AND(solver->sat, any, ends_there);
}

/* A library may need the run-time libraries of its compiler, which an older one lacks. */
static bool check_compiler_age(Solver *solver, Unit *unit, const Link *library, Unit *end)
{
    const Candidate *install = unit_candidate(solver, end);
    bool broken = false;
    for (size_t i = 0; install && i < unit->links.len; i++) {
        const Link *language = unit->links.items[i];
        Unit *compiler =
            virtual_is_language(language->target->name) ? link_end(solver, language) : NULL;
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
                               compiler->versions.items[unit_version_index(solver, compiler)]) ||
                !is_new_lemma(solver, library, install, language, compiler))
                continue;
            CLAUSE(solver->sat, -links_to(solver, library, end),
                   -end->origins.items[install - end->package->candidates.items],
                   -takes_from(solver, language, compiler),
                   unit_version_in(solver, compiler, &new_enough),
                   -BECAUSE(solver, REASON_TOOLCHAIN, unit, (Loc){0},
                            "%s links %s, which %s@%s built, so it needs %s@%s too", unit->name,
                            node_label(solver->arena, install->node), compiler->name, version,
                            compiler->name, since));
            broken = true;
        }
    }
    return broken;
}

static bool check_links(Solver *solver, Unit *unit)
{
    bool broken = false;
    vec_each (link, &unit->links) {
        Unit *end = link_end(solver, *link);
        if (end && (*link)->to[0]->is_virtual && end->package->recipe)
            broken |= check_together(solver, unit, *link, end);
        if (end)
            broken |= check_compiler_age(solver, unit, *link, end);
    }
    return broken;
}

bool lemmas_learn(Solver *solver)
{
    size_t count = solver->units.len;
    CycleSearch search = {.state = arena_array(solver->arena, count, sizeof *search.state)};
    bool has_copies = false;
    vec_each (unit, &solver->units) {
        if (search.state[(*unit)->id] == UNVISITED)
            find_cycles(solver, &search, *unit);
        has_copies |= (*unit)->slot && (*unit)->seen && sat_holds(solver->sat, (*unit)->present);
    }
    if (search.found)
        return true;
    Tree tree = {.via = arena_array(solver->arena, count, sizeof *tree.via)};
    bool broken = false;
    vec_each (below, &solver->belows)
        broken |= check_below(solver, &tree, below);
    vec_each (unit, &solver->order)
        if (has_copies && sat_holds(solver->sat, (*unit)->present))
            broken |= check_copies(solver, &tree, *unit);
    vec_each (unit, &solver->order)
        broken |= check_links(solver, *unit);
    return broken;
}

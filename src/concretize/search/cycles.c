#include "concretize/search/cycles.h"

#include "concretize/encode/reason.h"

typedef struct {
    enum { UNVISITED, ON_PATH, FINISHED } * state; /* by id */
    VEC(const Arc *) path;
    bool found;
} CycleSearch;

/*
 * For the arcs of a cycle in the model:
 *
 *   !(arc1 & arc2 & ...)
 */
static void forbid_cycle(Solver *solver, const CycleSearch *search)
{
    const Arc *const *path = search->path.items;
    size_t first = search->path.len - 1;
    Package *start = path[first]->to;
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

static void find_cycles(Solver *solver, CycleSearch *search, const Package *package)
{
    search->state[package->id] = ON_PATH;
    vec_each (arc, &package->out) {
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
    search->state[package->id] = FINISHED;
}

/* A package, in the graph of all arcs, while the packages are eliminated from that one by one. */
typedef struct Vertex Vertex;

/* path(from, to): the model has an arc between them, or a path through eliminated packages. */
typedef struct {
    Vertex *from, *to;
    Lit lit; /* 0 until a clause needs it */
} Path;
typedef VEC(Path *) Paths;

struct Vertex {
    Package *package;
    Paths in, out;
    bool is_eliminated;
};

static Path *need_path(Arena *arena, Vertex *from, Vertex *to)
{
    vec_each (known, &from->out)
        if ((*known)->to == to)
            return *known;
    Path *path = arena_copy(arena, &(Path){from, to, 0}, sizeof *path);
    vec_push(arena, &from->out, path);
    vec_push(arena, &to->in, path);
    return path;
}

static void remove_path(Paths *paths, const Path *path)
{
    vec_each (each, paths)
        if (*each == path)
            *each = paths->items[--paths->len];
}

/*
 *   arc(p, q) -> path(p, q)
 */
static Lit path_lit(Sat *sat, Path *path)
{
    if (path->lit)
        return path->lit;
    path->lit = sat_var(sat);
    vec_each (arc, &path->from->package->out)
        if (arc->to == path->to->package)
            CLAUSE(sat, -arc->on, path->lit);
    return path->lit;
}

/*
 * Takes v out of the graph, and keeps the paths through it:
 *
 *   path(p, v) & path(v, q) -> path(p, q)
 *   !(path(p, v) & path(v, p))
 */
static void eliminate(Solver *solver, Vertex *vertex, Lit selector)
{
    Sat *sat = solver->sat;
    vertex->is_eliminated = true;
    vec_each (in, &vertex->in)
        vec_each (out, &vertex->out) {
            Vertex *from = (*in)->from, *to = (*out)->to;
            Lit first = path_lit(sat, *in), second = path_lit(sat, *out);
            Lit whole = from == to ? -selector : path_lit(sat, need_path(solver->arena, from, to));
            CLAUSE(sat, -first, -second, whole);
        }
    vec_each (in, &vertex->in)
        remove_path(&(*in)->from->out, *in);
    vec_each (out, &vertex->out)
        remove_path(&(*out)->to->in, *out);
}

/* Returns the vertex whose elimination adds the fewest clauses, or NULL if none is left. */
static Vertex *cheapest_vertex(Vertex *vertices, size_t count)
{
    Vertex *best = NULL;
    for (Vertex *each = vertices; each < vertices + count; each++)
        if (!each->is_eliminated &&
            (!best || each->in.len * each->out.len < best->in.len * best->out.len))
            best = each;
    return best;
}

/* Forbids every cycle of the arcs that exist so far, by vertex elimination. */
static void forbid_all_cycles(Solver *solver)
{
    size_t count = solver->packages.len;
    Vertex *vertices = arena_array(solver->arena, count, sizeof *vertices);
    for (size_t i = 0; i < count; i++) {
        vertices[i].package = solver->packages.items[i];
        vec_each (arc, &vertices[i].package->out)
            if (arc->to != arc->from)
                need_path(solver->arena, &vertices[i], &vertices[arc->to->id]);
    }
    Lit selector = BECAUSE(solver, REASON_CYCLE, solver->roots.items[0], (Loc){0},
                           "every way to meet this request has a cycle of dependencies");
    for (Vertex *next; (next = cheapest_vertex(vertices, count));)
        eliminate(solver, next, selector);
}

/* A clause for one cycle is small, and a refusal can name it. But build tools can need each other
 * in thousands of ways, such as gmake+guile through most of what guile needs. */
bool cycles_forbid(Solver *solver)
{
    enum { MOST_ONE_BY_ONE = 4 };
    CycleSearch search = {
        .state = arena_array(solver->arena, solver->packages.len, sizeof *search.state)};
    vec_each (package, &solver->packages)
        if (search.state[(*package)->id] == UNVISITED)
            find_cycles(solver, &search, *package);
    if (search.found && ++solver->cyclic_models > MOST_ONE_BY_ONE)
        forbid_all_cycles(solver);
    return search.found;
}

#include "env/unify.h"

#include "env/settings_digest.h"

typedef struct {
    Spec *request;
    Node *node; /* NULL until it is solved */
} Root;
typedef VEC(Root *) Group;

typedef struct {
    Arena *arena;
    Problem problem; /* its requests are set for each solve */
    Map sealed;
    size_t solved, total; /* roots */
} Session;

static bool fits_settings(const Lockfile *lockfile, const char *digest)
{
    return str_eq(lockfile->settings, digest) || str_eq(lockfile->settings, LOCKFILE_ANY_SETTINGS);
}

/* Lets later solves reuse the nodes of a graph, as they would installs. */
static void offer(Session *session, const Graph *graph)
{
    Nodes nodes = graph_nodes(session->arena, graph);
    vec_each (node, &nodes)
        nodes_list_under(session->arena, &session->problem.offered, (*node)->name, *node);
}

static Problem problem_for(const Session *session, Group group)
{
    Problem problem = session->problem;
    problem.requests = (Specs){0};
    vec_each (root, &group)
        vec_push(session->arena, &problem.requests, (*root)->request);
    problem.progress.stage = str_fmt(session->arena, "Concretizing: %zu of %zu specs are done",
                                     session->solved, session->total);
    return problem;
}

static Group group_of(Root **root)
{
    return (Group){.items = root, .len = 1};
}

/* Concretizes a group of roots together. Their nodes are left unchanged on failure. */
static bool solve_group(Session *session, Group group, bool explains, Graph *out, Err *err)
{
    Problem problem = problem_for(session, group);
    problem.skips_explanation = !explains;
    if (!resolve_solve(&problem, &session->sealed, out, err))
        return false;
    for (size_t i = 0; i < group.len; i++)
        group.items[i]->node = out->roots.items[i];
    session->solved += group.len;
    return true;
}

/* Solves for the verdict alone, and reports nothing but the error. */
static bool try_problem(Session *session, Problem problem, Err *err)
{
    Graph graph;
    problem.notices = NULL;
    return resolve_solve(&problem, &session->sealed, &graph, err);
}

static bool select_from(Session *session, Group group, bool is_hopeful, Verdict **out, Err *err)
{
    Problem problem = problem_for(session, group);
    problem.selects_hopefully = is_hopeful;
    *out = arena_array(session->arena, group.len, sizeof **out);
    return resolve_select(&problem, *out, err);
}

static bool solve_separately(Session *session, Group all, Err *err)
{
    Graph graph;
    vec_each (root, &all)
        if (!solve_group(session, group_of(root), true, &graph, err))
            return false;
    return true;
}

static const char *clash_text(Arena *arena, const Root *root, const Verdict *verdict)
{
    Strs rivals = {0};
    vec_each (rival, &verdict->rivals)
        vec_push(arena, &rivals, spec_format(arena, *rival));
    return str_fmt(arena, "%s clashes with %s", spec_format(arena, root->request),
                   rivals.len ? strs_join(arena, rivals, " and ") : "the locked specs");
}

/* Explains the first clash in full, and lists them all. Returns false. */
static bool refuse_unified(Session *session, Group all, Err *err)
{
    Arena *arena = session->arena;
    Verdict *verdicts;
    if (!select_from(session, all, false, &verdicts, err))
        return false;
    Problem first = problem_for(session, all);
    Strs clashes = {0};
    for (size_t i = 0; i < all.len; i++) {
        if (verdicts[i].fits)
            continue;
        /* If a spec fails even on its own, that is the simpler error. */
        Problem alone = problem_for(session, group_of(&all.items[i]));
        alone.locked = (Nodes){0};
        if (!try_problem(session, alone, err))
            return false;
        if (!clashes.len) {
            first.requests = verdicts[i].rivals;
            vec_push(arena, &first.requests, all.items[i]->request);
        }
        vec_push(arena, &clashes, clash_text(arena, all.items[i], &verdicts[i]));
    }
    /* Two networks, say, clash before there is a formula, and so have no rivals on record. */
    if (try_problem(session, first, err))
        (void)try_problem(session, problem_for(session, all), err);
    if (err->kind != ERR_NO_SOLUTION)
        return false;
    if (clashes.len)
        err->detail =
            str_fmt(err->arena, "%s%sof all the specs:\n  %s", err->detail ? err->detail : "",
                    err->detail ? "\n" : "", strs_join(arena, clashes, "\n  "));
    return err_hint(
        err,
        "each spec concretizes on its own, but they cannot share one build of every package%s; "
        "'unify: when_possible' in the manifest allows several",
        session->problem.locked.len ? "; 'hpcpkg concretize --force' lets the locked specs change"
                                    : "");
}

static bool solve_unified(Session *session, Group all, Err *err)
{
    bool is_alone = all.len == 1 && !session->problem.locked.len;
    Graph graph;
    if (solve_group(session, all, is_alone, &graph, err))
        return true;
    if (is_alone || err->kind != ERR_NO_SOLUTION)
        return false;
    *err = err_new(err->arena);
    return refuse_unified(session, all, err);
}

/* Finds by bisection the first root with which a refused group stops solving. */
static Root *first_misfit(Session *session, Group group)
{
    size_t solves = 0, fails = group.len;
    while (solves + 1 < fails) {
        Err ignored = err_new(session->arena);
        group.len = (solves + fails) / 2;
        Problem problem = problem_for(session, group);
        problem.skips_explanation = true;
        *(try_problem(session, problem, &ignored) ? &solves : &fails) = group.len;
    }
    return group.items[fails - 1];
}

static Group without(Arena *arena, Group group, const Root *left_out)
{
    Group rest = {0};
    vec_each (root, &group)
        if (*root != left_out && !(*root)->node)
            vec_push(arena, &rest, *root);
    return rest;
}

/* Solves together those of the roots that fit, if any do, and offers their nodes to the rest. */
static bool solve_what_fits(Session *session, Group candidates, Err *err)
{
    Arena *arena = session->arena;
    session->problem.sticky_values = arena_make(arena, Map);
    for (bool is_hopeful = candidates.len > 1; candidates.len; is_hopeful = false) {
        Verdict *verdicts = NULL;
        Group group = {0};
        if (candidates.len > 1 && !select_from(session, candidates, is_hopeful, &verdicts, err))
            return false;
        for (size_t i = 0; i < candidates.len; i++)
            if (!verdicts || verdicts[i].fits)
                vec_push(arena, &group, candidates.items[i]);
        Err refusal = err_new(arena);
        Graph graph = {0};
        if (!group.len || solve_group(session, group, false, &graph, &refusal)) {
            offer(session, &graph);
            break;
        }
        if (!is_hopeful)
            candidates = without(arena, candidates, first_misfit(session, group));
    }
    session->problem.sticky_values = NULL; /* They would only enlarge the next group's formula. */
    return true;
}

/* Each spec joins the first group that it can be concretized with. The locked specs are the first
 * group of all, and each group reuses what it can of those before it. */
static bool solve_in_groups(Session *session, Group rest, Err *err)
{
    if (session->problem.locked.len && !solve_what_fits(session, rest, err))
        return false;
    session->problem.locked = (Nodes){0};
    for (size_t round = 0; (rest = without(session->arena, rest, NULL)).len; round++) {
        Graph graph;
        Err refusal = err_new(session->arena);
        /* What the first group leaves has mostly clashed over one thing, and so fits together. */
        if (round == 1 && solve_group(session, rest, false, &graph, &refusal))
            break;
        if (!solve_what_fits(session, rest, err))
            return false;
        if (rest.items[0]->node)
            continue;
        /* Nothing came before it, so it fails by itself, and this explains why. */
        if (!solve_group(session, group_of(rest.items), true, &graph, err))
            return false;
        offer(session, &graph);
    }
    return true;
}

static bool solve_roots(Workspace *workspace, Group roots, const Graph *locked,
                        const ResolveOptions *options, Err *err)
{
    Session session = {.arena = workspace->arena, .total = roots.len};
    Specs requests = problem_for(&session, roots).requests;
    if (!resolve_problem(workspace, requests, options, &session.problem, err))
        return false;
    Unify unify = workspace->config->unify;
    if (unify != UNIFY_NEVER)
        session.problem.locked = locked->roots;
    if (session.problem.world.reusable || unify == UNIFY_WHEN_POSSIBLE)
        offer(&session, locked);
    bool ok = unify == UNIFY_NEVER    ? solve_separately(&session, roots, err)
              : unify == UNIFY_ALWAYS ? solve_unified(&session, roots, err)
                                      : solve_in_groups(&session, roots, err);
    resolve_end_progress(options);
    return ok;
}

bool unify_solve(Workspace *workspace, const EnvManifest *manifest, Specs requests,
                 const Lockfile *old, const ResolveOptions *options, Lockfile *out, Err *err)
{
    Arena *arena = workspace->arena;
    *out = (Lockfile){.settings = settings_digest(arena, manifest)};
    bool keeps = fits_settings(old, out->settings);
    if (!keeps && old->roots.len)
        notice(workspace->notices,
               "The manifest's settings have changed, so all specs are concretized again");
    Group all = {0};
    Graph locked = {0};
    Map kept = keeps ? lockfile_by_spec(arena, old) : (Map){0};
    vec_each (request, &requests) {
        Root *root = arena_make(arena, Root);
        *root = (Root){*request, map_get(&kept, spec_format(arena, *request))};
        vec_push(arena, &all, root);
        if (root->node)
            vec_push(arena, &locked.roots, root->node);
    }
    Group unsolved = without(arena, all, NULL);
    if (!workspace_need(workspace, NEED_CONFIG, err) ||
        (unsolved.len && !solve_roots(workspace, unsolved, &locked, options, err)))
        return false;
    vec_each (root, &all)
        vec_push(arena, &out->roots,
                 (LockedRoot){.spec = spec_format(arena, (*root)->request), .node = (*root)->node});
    return true;
}

bool unify_is_current(Workspace *workspace, const EnvManifest *manifest, Specs requests,
                      const Lockfile *lockfile)
{
    Map locked = lockfile_by_spec(workspace->arena, lockfile);
    vec_each (request, &requests)
        if (!map_get(&locked, spec_format(workspace->arena, *request)))
            return false;
    return requests.len == lockfile->roots.len &&
           fits_settings(lockfile, settings_digest(workspace->arena, manifest));
}

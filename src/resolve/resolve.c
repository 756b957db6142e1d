#include "resolve/resolve.h"

#include "base/heap.h"
#include "resolve/adopt.h"
#include "resolve/reuse.h"
#include "resolve/suspects.h"

static Host *host_of(void *context)
{
    return ((Reuse *)context)->workspace->host;
}

static bool offered(void *context, const char *name, Nodes *out, Err *err)
{
    const Workspace *workspace = ((Reuse *)context)->workspace;
    (void)err;
    *out = (Nodes){0};
    vec_each (node, &workspace->offered)
        if (str_eq((*node)->name, name))
            vec_push(workspace->arena, out, *node);
    return true;
}

static bool reusable(void *context, const char *name, Nodes *out, Err *err)
{
    return offered(context, name, out, err) &&
           (out->len || reuse_candidates(context, name, out, err));
}

/* In an upgrade a package is what it was, or is built: another install of it could differ in ways
 * that nobody asked for. A build that is installed or cached already is still found by its hash. */
static bool reusable_in_upgrade(void *context, const char *name, Nodes *out, Err *err)
{
    Reuse *reuse = context;
    Arena *arena = reuse->workspace->arena;
    const Precedent *precedent = precedent_of(reuse->precedents, name);
    if (!offered(context, name, out, err))
        return false;
    if (precedent)
        baseline_add_kept(arena, precedent, out);
    if (precedent || out->len || reuse->only_precedents)
        return true;
    if (!reuse_candidates(reuse, name, out, err))
        return false;
    *out = baseline_filter(arena, reuse->precedents, *out);
    return true;
}

static bool by_hash(void *context, const char *prefix, Node **out, Err *err)
{
    const Precedents *precedents = ((Reuse *)context)->precedents;
    if (precedents && (*out = baseline_by_hash(precedents, prefix)))
        return true;
    return reuse_by_hash(context, prefix, out, err);
}

static Strs native_gpus(void *context, GpuKind kind)
{
    return host_gpus(host_of(context), kind);
}

static bool known_gpus(void *context, GpuKind kind, Strs *out, Err *err)
{
    return host_known_gpus(host_of(context), kind, out, err);
}

static bool check_gpu(void *context, GpuKind kind, const GpuArch *arch, Err *err)
{
    return host_check_gpu(host_of(context), kind, arch, err);
}

bool resolve_problem(Workspace *workspace, Specs requests, const ResolveOptions *options,
                     Problem *out, Err *err)
{
    if (!workspace_need(workspace,
                        NEED_REPOS | NEED_HOST | NEED_STORE | NEED_CACHES | NEED_DETECTED, err) ||
        !faults_check(workspace->config->faults, BEARS_ON_SOLVING, err))
        return false;
    vec_extend(workspace->arena, &workspace->requests, &requests);
    const Config *config = workspace->config;
    bool reuses =
        options->reuse == REUSE_AS_CONFIGURED ? config->reuse : options->reuse == REUSE_ALWAYS;
    Reuse *reuse = arena_make(workspace->arena, Reuse);
    *reuse = (Reuse){workspace, .caches = options->caches, .only_precedents = !reuses};
    Facts *facts = arena_copy(workspace->arena, workspace->facts, sizeof *facts);
    if (options->baseline)
        reuse->precedents =
            baseline_precedents(workspace->arena, options->baseline, requests, facts);
    reuse->rules = options->reuse == REUSE_AS_CONFIGURED ? config->reuse_rules : NULL;
    reuse->roots = requests;
    if (!splicer_open(workspace, options->caches, &reuse->splicer, err))
        return false;
    *out = (Problem){
        .arena = workspace->arena,
        .requests = requests,
        .repos = workspace->repos,
        .config = config,
        .facts = facts,
        .world =
            {
                .context = reuse,
                .reusable = reuse->precedents        ? reusable_in_upgrade
                            : reuses                 ? reusable
                            : workspace->offered.len ? offered
                                                     : NULL,
                .by_hash = by_hash,
                .native_gpus = native_gpus,
                .known_gpus = known_gpus,
                .check_gpu = check_gpu,
            },
        .allow_deprecated = options->allow_deprecated || config->deprecated,
        .test_roots = options->test_roots,
        .precedents = reuse->precedents,
        .notices = workspace->notices,
        .progress = {options->progress, "Concretizing"},
    };
    return true;
}

typedef struct {
    NoticeLevel level;
    const char *text;
} HeldNotice;

typedef struct {
    Arena *arena;
    VEC(HeldNotice) notices;
} Held;

static void hold_notice(void *context, NoticeLevel level, const char *text)
{
    Held *held = context;
    vec_push(held->arena, &held->notices, (HeldNotice){level, str_dup(held->arena, text)});
}

/* No provider that the index has missed could then have made a difference. */
static bool is_one_install(const Problem *problem, const Graph *graph)
{
    const Node *root = graph->roots.len == 1 ? graph->roots.items[0] : NULL;
    return root && root->hash && str_eq(root->name, problem->requests.items[0]->name);
}

/* Solves on the word of the recipes' and the store's indexes, and again if one was wrong. */
static bool solve(Arena *arena, const Problem *problem, Graph *out, Err *err)
{
    Reuse *reuse = problem->world.context;
    Held held = {.arena = arena};
    Problem hopeful = *problem;
    hopeful.notices = problem->notices ? &(Notices){hold_notice, &held} : NULL;
    Err refusal = err_new(err->arena);
    reuse->roots = problem->requests;
    heap_expect_growth();
    repos_trust_index(problem->repos);
    store_freeze_listing(reuse->workspace->store, true);
    suspects_declare(arena, reuse, problem);
    reuse->is_hopeful = true;
    bool solved = concretize(arena, &hopeful, out, &refusal), outdated;
    store_freeze_listing(reuse->workspace->store, false);
    bool is_confirmed = reuse_confirm(reuse, solved ? out : &(Graph){0});
    if (solved && is_one_install(problem, out))
        repos_forget_answers(problem->repos);
    else if (!solved)
        repos_need_all_providers(problem->repos);
    if (!repos_confirm(problem->repos, &outdated, err))
        return false;
    if (outdated || !is_confirmed)
        return concretize(arena, problem, out, err);
    vec_each (kept, &held.notices)
        problem->notices->emit(problem->notices->context, kept->level, kept->text);
    *err = refusal;
    return solved;
}

bool resolve_solve(const Problem *problem, Map *sealed, Graph *out, Err *err)
{
    Workspace *workspace = ((Reuse *)problem->world.context)->workspace;
    if (problem->progress.show)
        problem->progress.show(problem->progress.stage);
    Arena *scratch = arena_new();
    bool ok = solve(scratch, problem, out, err);
    if (ok)
        baseline_keep_commits(scratch, problem->precedents, out);
    ok = ok && adopt_graph(workspace, scratch, sealed, out, err);
    arena_free(scratch);
    return ok && splicer_apply(((Reuse *)problem->world.context)->splicer, problem, out, err);
}

bool resolve_select(const Problem *problem, Verdict *out, Err *err)
{
    Arena *scratch = arena_new();
    heap_expect_growth();
    bool ok = concretize_select(scratch, problem, out, err);
    arena_free(scratch);
    return ok;
}

void resolve_end_progress(const ResolveOptions *options)
{
    if (options->progress)
        options->progress(NULL);
}

bool resolve(Workspace *workspace, Specs requests, const ResolveOptions *options, Graph *out,
             Err *err)
{
    Problem problem;
    bool ok = resolve_problem(workspace, requests, options, &problem, err) &&
              resolve_solve(&problem, &(Map){0}, out, err);
    resolve_end_progress(options);
    return ok;
}

bool resolve_each(Workspace *workspace, Specs requests, const ResolveOptions *options, Graph *out,
                  Err *err)
{
    Arena *arena = workspace->arena;
    Map sealed = {0};
    Strs hashes = {0};
    bool ok = true;
    *out = (Graph){0};
    for (size_t i = 0; ok && i < requests.len; i++) {
        Problem problem;
        Graph one;
        ok = resolve_problem(workspace, (Specs){.items = &requests.items[i], .len = 1}, options,
                             &problem, err) &&
             resolve_solve(&problem, &sealed, &one, err);
        if (!ok || strs_contain(hashes, one.roots.items[0]->hash))
            continue;
        vec_push(arena, &out->roots, one.roots.items[0]);
        vec_push(arena, &hashes, one.roots.items[0]->hash);
    }
    resolve_end_progress(options);
    return ok;
}

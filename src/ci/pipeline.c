#include "ci/pipeline.h"

#include "ci/destination.h"
#include "ci/service.h"
#include "doc/yaml_write.h"
#include "resolve/drift.h"
#include "resolve/identity.h"

typedef struct {
    Workspace *workspace;
    const CiPart *part; /* whose roots are being visited */
    Cache *cache;
    Map by_hash; /* of each node that was looked at; NULL if it needs no job */
    CiJobs jobs;
    size_t distrusted;
} Survey;

static void add_need(Arena *arena, CiJob *job, CiJob *needed)
{
    vec_each (known, &job->needs)
        if (*known == needed)
            return;
    vec_push(arena, &job->needs, needed);
    if (job->stage <= needed->stage)
        job->stage = needed->stage + 1;
}

/* Reports an unbuildable node now, rather than in each job after it has waited for a runner. */
static bool check_buildable(Workspace *workspace, Node *node, Err *err)
{
    bool is_same;
    if (!identity_check_shareable(workspace->arena, node, err))
        return err_context(err, "no job can build %s", node_label(workspace->arena, node));
    if (!drift_is_absent(workspace, node, &is_same, err))
        return false;
    if (is_same)
        return true;
    err_record(
        err, ERR_FAILED, (Loc){0},
        "the cache lacks %s, and its recipe has changed or been removed since it was concretized",
        node_label(workspace->arena, node));
    return err_hint(err, "concretize again, with 'hpcpkg concretize --force --fresh'");
}

/* What tells the cells of a matrix apart: " cuda_arch=90 %gcc@12.2.0". */
static const char *describe(Arena *arena, const Node *node)
{
    Buf text = {.arena = arena};
    vec_each (variant, &node->variants)
        if (gpu_variant_kind(variant->name) != GPU_NONE)
            buf_fmt(&text, " %s=%s", variant->name, strs_join(arena, variant->values, ","));
    vec_each (edge, &node->edges)
        if (strs_contain(edge->virtuals, "c") || strs_contain(edge->virtuals, "cxx"))
            buf_fmt(&text, " %%%s@%s", edge->node->name, edge->node->version.text);
    return buf_text(&text);
}

static CiJob *new_build(Survey *survey, Node *node)
{
    Arena *arena = survey->workspace->arena;
    CiJob *job = arena_make(arena, CiJob);
    vec_push(arena, &job->nodes, node);
    /* This temporary name is the sort key. The hash is last, so that a new hash keeps the order. */
    job->name =
        str_fmt(arena, "%s%s %s", node_format(arena, node), describe(arena, node), node->hash);
    job->attributes = ci_settings_attributes(&survey->part->settings, node, survey->part->script);
    job->group = survey->part->group;
    /* A cached dependency is usable only once its own run-time dependencies are cached too. */
    Nodes used = node_closure(arena, node, DEP_ANY, DEP_RUNTIME);
    if (node->build_spec)
        vec_push(arena, &used, node->build_spec);
    vec_each (each, &used) {
        CiJob *needed = map_get(&survey->by_hash, (*each)->hash);
        if (needed)
            add_need(arena, job, needed);
    }
    vec_push(arena, &survey->jobs, job);
    return job;
}

static bool visit(Survey *survey, Node *node, Err *err);

/* A splice is made from its build spec, which gets a job of its own unless it is cached. A cached
 * one does not need the libraries that it was built against. */
static bool visit_build_spec(Survey *survey, Node *node, Err *err)
{
    DestinationState state;
    return destination_look_up(survey->workspace, survey->cache, node,
                               survey->part->settings.verifies_archives, &state, err) &&
           (state == DESTINATION_HAS || visit(survey, node, err));
}

static bool visit(Survey *survey, Node *node, Err *err)
{
    Workspace *workspace = survey->workspace;
    DestinationState state = DESTINATION_HAS;
    if (map_find(&survey->by_hash, node->hash))
        return true;
    if (!node->external &&
        !destination_look_up(workspace, survey->cache, node,
                             survey->part->settings.verifies_archives, &state, err))
        return false;
    bool is_built = state != DESTINATION_HAS;
    survey->distrusted += state == DESTINATION_DISTRUSTS;
    if (is_built && (!check_buildable(survey->part->workspace, node, err) ||
                     (node->build_spec && !visit_build_spec(survey, node->build_spec, err))))
        return false;
    vec_each (edge, &node->edges)
        if ((is_built || (edge->types & DEP_RUNTIME)) && !visit(survey, edge->node, err))
            return false;
    map_put(workspace->arena, &survey->by_hash, node->hash,
            is_built ? new_build(survey, node) : NULL);
    return true;
}

bool pipeline_survey(Workspace *workspace, Cache *cache, CiParts parts, CiJobs *out, Err *err)
{
    Survey survey = {.workspace = workspace, .cache = cache};
    vec_each (part, &parts) {
        survey.part = part;
        if (!workspace_need(part->workspace, NEED_REPOS | NEED_HOST | NEED_STORE, err))
            return false;
        vec_each (root, &part->graph.roots)
            if (!visit(&survey, *root, err))
                return false;
    }
    if (survey.distrusted)
        warning(workspace->notices,
                "%zu of the cache's entries will be rebuilt because no trusted key signed them\n"
                "'hpcpkg key trust FILE' trusts the pipeline's public key",
                survey.distrusted);
    *out = survey.jobs;
    return true;
}

static void name_build(Arena *arena, CiJob *job, Map *taken)
{
    enum { MOST_OF_A_WORD = 36, LONGEST_NAME = 128 };
    const Node *node = job->nodes.items[0];
    const char *name = NULL;
    for (int digits = SHORT_HASH_LENGTH; !name || map_find(taken, name); digits++)
        name = str_fmt(arena, "%.*s@%.*s/%.*s", MOST_OF_A_WORD, node->name, MOST_OF_A_WORD,
                       node->version.text, digits, node->hash);
    map_put(arena, taken, name, job);
    const char *rest = job->nodes.len > 1 ? str_fmt(arena, " and %zu more", job->nodes.len - 1)
                                          : describe(arena, node);
    if (job->group)
        rest = str_fmt(arena, "%s (%s)", rest, job->group);
    job->name =
        strlen(name) + strlen(rest) <= LONGEST_NAME ? str_fmt(arena, "%s%s", name, rest) : name;
    job->id = str_fmt(arena, "build-%.*s-%s", MOST_OF_A_WORD, node->name, node->hash);
}

static int by_stage(const void *a, const void *b)
{
    const CiJob *left = *(CiJob *const *)a, *right = *(CiJob *const *)b;
    if (left->stage != right->stage)
        return left->stage < right->stage ? -1 : 1;
    return strcmp(left->name, right->name);
}

/* Nodes of one stage never need each other, so joining them makes no cycle. */
static CiJobs join(Arena *arena, CiJobs survey, size_t batch)
{
    CiJobs sorted = {0}, joined = {0};
    Map open = {0}, by_hash = {0};
    vec_extend(arena, &sorted, &survey);
    vec_sort(&sorted, by_stage);
    vec_each (item, &sorted) {
        const CiJob *single = *item;
        const char *kind =
            str_fmt(arena, "%zu %s %s", single->stage, single->group ? single->group : "",
                    yaml_flow(arena, single->attributes));
        CiJob *job = map_get(&open, kind);
        if (!job || job->nodes.len == batch) {
            job = arena_make(arena, CiJob);
            job->attributes = single->attributes;
            job->group = single->group;
            map_put(arena, &open, kind, job);
            vec_push(arena, &joined, job);
        }
        vec_push(arena, &job->nodes, single->nodes.items[0]);
        map_put(arena, &by_hash, single->nodes.items[0]->hash, job);
        vec_each (needed, &single->needs)
            add_need(arena, job, map_get(&by_hash, (*needed)->nodes.items[0]->hash));
    }
    return joined;
}

static void mark_all_below(Arena *arena, const CiJob *job, Map *below)
{
    vec_each (needed, &job->needs) {
        if (map_find(below, (*needed)->id))
            continue;
        map_put(arena, below, (*needed)->id, *needed);
        mark_all_below(arena, *needed, below);
    }
}

/* Leaves out each need that another one implies. */
static CiJobs direct_needs(Arena *arena, const CiJob *job)
{
    Arena *scratch = arena_new();
    Map implied = {0};
    CiJobs direct = {0};
    vec_each (needed, &job->needs)
        mark_all_below(scratch, *needed, &implied);
    vec_each (needed, &job->needs)
        if (!map_find(&implied, (*needed)->id))
            vec_push(arena, &direct, *needed);
    arena_free(scratch);
    return direct;
}

static CiJob *add_noop(Arena *arena, const CiSettings *settings, const char *name, const char *line,
                       Pipeline *pipeline)
{
    CiJob *job = arena_make(arena, CiJob);
    *job = (CiJob){name, name, .attributes = ci_settings_attributes(settings, NULL, STRS(line))};
    vec_push(arena, &pipeline->jobs, job);
    return job;
}

/* Adds a build job. If it has more needs than the service allows, some go through intermediate jobs
 * that only wait. */
static void add_build(Arena *arena, const CiSettings *settings, CiJob *job, Pipeline *pipeline)
{
    CiJobs queue = direct_needs(arena, job);
    size_t limit = settings->max_needs ? (size_t)settings->max_needs : SIZE_MAX;
    size_t room = limit - (pipeline->parent != NULL), next = 0;
    while (queue.len - next > room) {
        CiJob *waiter = add_noop(arena, settings, str_fmt(arena, "wait-%zu", pipeline->jobs.len),
                                 "echo 'These dependencies are in the cache.'", pipeline);
        while (waiter->needs.len < limit && queue.len - next >= room)
            add_need(arena, waiter, queue.items[next++]);
        vec_push(arena, &queue, waiter);
    }
    job->needs = (CiJobs){0};
    for (; next < queue.len; next++)
        add_need(arena, job, queue.items[next]);
    vec_push(arena, &pipeline->jobs, job);
}

bool pipeline_arrange(Arena *arena, const CiSettings *settings, CiJobs survey, size_t batch,
                      Pipeline *out)
{
    const CiService *service = settings->service;
    *out = (Pipeline){.config = settings->workspace->config,
                      .parent = service->parent ? service->parent(arena) : NULL};
    CiJobs builds = join(arena, survey, batch);
    Map names = {0};
    if (builds.len > (size_t)settings->max_jobs)
        return false;
    vec_each (job, &builds) {
        name_build(arena, *job, &names);
        add_build(arena, settings, *job, out);
    }
    /* Neither service accepts a pipeline with no job. */
    if (!builds.len)
        add_noop(arena, settings, "no-specs-to-rebuild", "echo 'The cache has every package.'",
                 out);
    return out->jobs.len <= (size_t)settings->max_jobs;
}

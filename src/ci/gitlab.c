/* A child pipeline for GitLab CI. */
#include "base/process.h"
#include "ci/service.h"
#include "config/scopes.h"

static Doc *parent(Arena *arena)
{
    const char *pipeline = env_get("CI_PIPELINE_ID"), *job = env_get("CI_JOB_NAME");
    if (!pipeline || !job)
        return NULL;
    Doc *need = doc_new(arena, DOC_MAP);
    doc_put(arena, need, "pipeline", ci_text(arena, pipeline));
    doc_put(arena, need, "job", ci_text(arena, job));
    return need;
}

static const char *stage_name(Arena *arena, size_t stage)
{
    return str_fmt(arena, "stage-%zu", stage);
}

/* GitLab expands $NAME and %NAME% in a tag, with no way to escape them. It does so only once, so
 * such a tag is given as a variable that is not expanded itself. */
static bool put_tags(Arena *arena, const CiJob *job, Doc *variables, Doc *doc, Err *err)
{
    enum { MOST_TAGS = 49 };
    Strs tags = ci_job_list(arena, job, "tags");
    if (tags.len > MOST_TAGS)
        return err_usage(err, "the job %s has %zu tags, and GitLab takes at most %d", job->name,
                         tags.len, MOST_TAGS);
    for (size_t i = 0; i < tags.len; i++) {
        if (!strpbrk(tags.items[i], "$%"))
            continue;
        const char *name = str_fmt(arena, "HPCPKG_JOB_TAG_%zu", i);
        Doc *raw = ci_literal(arena, "expand: false");
        doc_put(arena, raw, "value", ci_text(arena, tags.items[i]));
        doc_put(arena, variables, name, raw);
        tags.items[i] = str_fmt(arena, "$%s", name);
    }
    if (tags.len)
        doc_put(arena, doc, "tags", ci_list(arena, tags));
    return true;
}

/* An empty list starts the job at once. Builds pass through the cache, and not as artifacts. */
static Doc *needs_of(Arena *arena, const Pipeline *pipeline, const CiJob *job)
{
    Doc *needs = doc_new(arena, DOC_LIST);
    if (pipeline->parent && job->nodes.len)
        vec_push(arena, &needs->items, pipeline->parent);
    vec_each (needed, &job->needs) {
        Doc *need = doc_new(arena, DOC_MAP);
        doc_put(arena, need, "job", ci_text(arena, (*needed)->name));
        doc_put(arena, need, "artifacts", doc_new_text(arena, "false"));
        vec_push(arena, &needs->items, need);
    }
    return needs;
}

static void put_reports(Arena *arena, Doc *doc)
{
    Doc *scopes[] = {ci_literal(arena, "{when: always, paths: [" CI_REPORTS_DIR "], "
                                       "reports: {junit: ['" CI_REPORTS_DIR "/*.xml']}}"),
                     doc_get(doc, "artifacts")};
    doc_put(arena, doc, "artifacts",
            scopes_merge(arena, (Docs){.items = scopes, .len = scopes[1] ? 2 : 1}));
}

static bool write_job(Arena *arena, const Pipeline *pipeline, const CiJob *job, Doc *doc, Err *err)
{
    Doc *variables = ci_job_variables(arena, job);
    doc_put(arena, doc, "stage", doc_new_text(arena, stage_name(arena, job->stage)));
    doc_put(arena, doc, "needs", needs_of(arena, pipeline, job));
    if (!put_tags(arena, job, variables, doc, err))
        return false;
    if (variables->entries.len)
        doc_put(arena, doc, "variables", variables);
    Strs keys = STRS("image", "before_script", "script", "after_script");
    vec_each (key, &keys) {
        const Doc *value = doc_get(job->attributes, *key);
        if (value && (value->text || value->items.len || value->entries.len))
            doc_put(arena, doc, *key, value);
    }
    ci_job_pass_on(arena, &CI_GITLAB, job, doc);
    if (job->nodes.len)
        put_reports(arena, doc);
    return true;
}

static bool write_pipeline(Arena *arena, const Pipeline *pipeline, Doc **out, Err *err)
{
    /* With no rule, the child of a merge request's pipeline would have no jobs. */
    *out = ci_literal(arena, "workflow: {rules: [{when: always}]}");
    Strs stages = {0};
    vec_each (job, &pipeline->jobs)
        while (stages.len <= (*job)->stage)
            vec_push(arena, &stages, stage_name(arena, stages.len));
    doc_put(arena, *out, "stages", ci_list(arena, stages));
    vec_each (job, &pipeline->jobs) {
        Doc *doc = doc_new(arena, DOC_MAP);
        if (!write_job(arena, pipeline, *job, doc, err))
            return false;
        doc_put(arena, *out, (*job)->name, doc);
    }
    return true;
}

const CiService CI_GITLAB = {
    .name = "gitlab",
    .root_variable = "CI_PROJECT_DIR",
    .own_keys =
        "allow_failure artifacts cache coverage environment hooks id_tokens identity inherit "
        "interruptible resource_group retry rules secrets services timeout when",
    .max_jobs = 500,
    .max_needs = 50,
    .parent = parent,
    .write = write_pipeline,
};

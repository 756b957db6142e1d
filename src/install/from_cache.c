/* The origin that takes a node from a binary cache. */
#include "cache/pull.h"
#include "install/installation.h"
#include "workspace/device_record.h"

/* A build cannot add an output to a prefix that is in use, so only a cache can complete one. */
static bool check_not_partial(const Installation *installation, const Node *node, Err *err)
{
    Arena *arena = installation->workspace->arena;
    Strs lacking;
    if (!installation_lacking_outputs(installation, node, &lacking, err))
        return false;
    if (!lacking.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0},
               "%s is installed without the output %s, and no cache has it",
               node_label(arena, node), strs_join(arena, lacking, ", "));
    return err_hint(err, "add the mirror that it came from, or uninstall it to have it built");
}

static bool claim(const Installation *installation, Task *task, Err *err)
{
    Workspace *workspace = installation->workspace;
    CachePolicy policy = installation->options.caches;
    bool must = policy.use == CACHE_ONLY, is_installed;
    /* A recipe's checks run in the stage of a build. */
    if (task->is_explicit && installation->options.test_roots && !must)
        return true;
    if (!caches_find(workspace->caches, policy, task->node, &task->cached, err))
        return false;
    if (task->cached) {
        task->references = entry_references(workspace->arena, &task->cached->entry, task->node);
        task->origin = &FROM_CACHE;
        return true;
    }
    if (!store_has(workspace->store, task->node, &is_installed, err) ||
        (is_installed && !task->overwrites && !check_not_partial(installation, task->node, err)))
        return false;
    Err miss = err_new(workspace->arena);
    if (caches_explain_miss(workspace->caches, policy, task->node, must ? err : &miss) && !must)
        notice(workspace->notices, "Building, since %s. %s", miss.message, miss.detail);
    return !must;
}

static bool prepare(Installation *installation, Tasks tasks, const InstallObserver *observer,
                    Err *err)
{
    (void)installation;
    (void)tasks;
    (void)observer;
    return fetch_prepare_staging(err);
}

/* An install that gains an output keeps those that it has. */
static bool outputs_to_omit(const Installation *installation, const Node *node, Strs *out, Err *err)
{
    const Store *store = installation->workspace->store;
    Strs unwanted = installation->options.without_outputs, absent = unwanted;
    bool is_installed;
    if (!store_has(store, node, &is_installed, err) ||
        (is_installed && !store_omitted(store, node, &absent, err)))
        return false;
    vec_each (output, &absent)
        if (strs_contain(unwanted, *output))
            vec_push(installation->workspace->arena, out, *output);
    return true;
}

static bool inspect(void *workspace, const Node *node, const char *directory, Err *err)
{
    return device_record_check(workspace, node, directory, err);
}

static bool run(const Installation *installation, const Task *task, const RunOptions *options,
                Err *err)
{
    Workspace *workspace = installation->workspace;
    Pull pull = {.node = task->node,
                 .from = task->cached,
                 .is_explicit = task->is_explicit,
                 .on_phase = options->on_phase,
                 .context = options->context,
                 .inspect = inspect,
                 .inspector = workspace};
    return outputs_to_omit(installation, task->node, &pull.without, err) &&
           pull_run(workspace->arena, workspace->store, &pull, err);
}

static double guess_seconds(const Task *task)
{
    enum { BYTES_PER_SECOND = 50 << 20 };
    return (double)entry_size(&task->cached->entry) / BYTES_PER_SECOND;
}

static bool withdraw(const Installation *installation, const Task *task)
{
    if (installation->options.caches.use == CACHE_ONLY)
        return false;
    caches_reject(installation->workspace->caches, task->cached, &task->err);
    return true;
}

static const char *announce(Arena *arena, const Task *task)
{
    return str_fmt(arena, "Taking %s from the cache %s", node_label(arena, task->node),
                   task->cached->cache->label);
}

static const char *describe(Arena *arena, const Task *task)
{
    return str_fmt(arena, "  from: %s, %s\n", task->cached->cache->label,
                   str_from_size(arena, entry_size(&task->cached->entry)));
}

static void write_json(JsonWriter *json, const Task *task)
{
    json_string(json, "mirror", task->cached->cache->remote.mirror->name);
}

const Origin FROM_CACHE = {
    .action = "cache",
    .needs = DEP_RUNTIME,
    .claim = claim,
    .prepare = prepare,
    .run = run,
    .guess_seconds = guess_seconds,
    .withdraw = withdraw,
    .announce = announce,
    .describe = describe,
    .write_json = write_json,
};

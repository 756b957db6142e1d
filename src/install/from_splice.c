/* The origin that makes a spliced node from the files of its build. Those come from an install,
 * from a cache, or from building the build spec first. */
#include "cache/pull.h"
#include "install/installation.h"
#include "install/splicing.h"
#include "workspace/device_record.h"

static bool claim(const Installation *installation, Task *task, Err *err)
{
    Workspace *workspace = installation->workspace;
    const InstallOptions *options = &installation->options;
    Node *built = task->node->build_spec;
    const Lookup *finished;
    if (!built)
        return true;
    bool is_stale = false;
    if (!splicing_find_donor(workspace, task->node, options->without_outputs, &task->donor, err) ||
        (task->donor &&
         !working_trees_have_changed(installation->trees, task->donor, &is_stale, err)))
        return false;
    if (is_stale)
        task->donor = NULL;
    if (task->donor) {
        task->origin = &FROM_SPLICE;
        return store_references(workspace->store, task->donor, &task->references, err);
    }
    /* A cache that has the splice itself is left to FROM_CACHE. */
    if (!caches_find(workspace->caches, options->caches, task->node, &finished, err) ||
        (!finished && !caches_find(workspace->caches, options->caches, built, &task->cached, err)))
        return false;
    if (task->cached)
        task->references = entry_references(workspace->arena, &task->cached->entry, built);
    else if (finished || options->caches.use == CACHE_ONLY)
        return true;
    else
        vec_push(workspace->arena, &task->references, built);
    task->origin = &FROM_SPLICE;
    return true;
}

/* A donor is no task, since what it links may be gone. Its lock lasts until the store is closed. */
static bool prepare(Installation *installation, Tasks tasks, const InstallObserver *observer,
                    Err *err)
{
    Workspace *workspace = installation->workspace;
    (void)observer;
    if (!store_prepare(workspace->store, err))
        return false;
    vec_each (task, &tasks) {
        Node *donor = (*task)->donor;
        StoreLock *lock;
        if ((*task)->cached && !fetch_prepare_staging(err))
            return false;
        if (donor && !store_try_lock(workspace->store, donor, STORE_LOCK_USE, &lock, err))
            return false;
        if (donor && !lock) {
            err_record(err, ERR_FAILED, (Loc){0}, "another process is installing or removing %s",
                       node_label(workspace->arena, donor));
            return err_hint(err, "try again when it has finished");
        }
    }
    return true;
}

typedef struct {
    Workspace *workspace;
    Splice splice;
} Inspector;

static bool inspect(void *context, const Node *node, const char *directory, Err *err)
{
    const Inspector *inspector = context;
    return device_record_check(inspector->workspace, node, directory, err) &&
           store_prove_splice(inspector->workspace->store, &inspector->splice, directory, err);
}

static bool run(const Installation *installation, const Task *task, const RunOptions *options,
                Err *err)
{
    Workspace *workspace = installation->workspace;
    Store *store = workspace->store;
    Node *donor = task->donor ? task->donor : task->node->build_spec;
    Inspector inspector = {.workspace = workspace};
    Splice *splice = &inspector.splice;
    if (!splicing_describe(workspace, task->node, donor, splice, err))
        return false;
    if (task->cached)
        return pull_run(workspace->arena, store,
                        &(Pull){.node = task->node,
                                .from = task->cached,
                                .splice = splice,
                                .without = installation->options.without_outputs,
                                .is_explicit = task->is_explicit,
                                .on_phase = options->on_phase,
                                .context = options->context,
                                .inspect = inspect,
                                .inspector = &inspector},
                        err);
    options->on_phase(options->context, "relocate");
    return (store_prove_splice(store, splice, store_prefix(store, donor), err) &&
            store_splice(store, splice, task->is_explicit, err)) ||
           err_context(err, "cannot splice %s", node_label(workspace->arena, donor));
}

static const char *source_text(Arena *arena, const Task *task)
{
    const char *label = node_label(arena, task->donor ? task->donor : task->node->build_spec);
    return task->cached ? str_fmt(arena, "%s in the cache %s", label, task->cached->cache->label)
                        : label;
}

static const char *announce(Arena *arena, const Task *task)
{
    return str_fmt(arena, "Splicing %s from %s", node_label(arena, task->node),
                   source_text(arena, task));
}

static const char *describe(Arena *arena, const Task *task)
{
    return str_fmt(arena, "  from: %s\n", source_text(arena, task));
}

static void write_json(JsonWriter *json, const Task *task)
{
    if (task->cached)
        json_string(json, "mirror", task->cached->cache->remote.mirror->name);
}

const Origin FROM_SPLICE = {
    .action = "splice",
    .needs = DEP_RUNTIME,
    .claim = claim,
    .prepare = prepare,
    .run = run,
    .announce = announce,
    .describe = describe,
    .write_json = write_json,
};

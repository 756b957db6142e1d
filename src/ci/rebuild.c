#include "ci/rebuild.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "ci/destination.h"
#include "ci/service.h"
#include "doc/junit.h"
#include "env/group.h"
#include "env/membership.h"
#include "install/machine.h"
#include "publish/publish.h"
#include "resolve/bind.h"

/* A pipeline has jobs for the build specs of spliced nodes too. */
static Nodes nodes_with_jobs(Arena *arena, const Graph *graph)
{
    Nodes nodes = graph_nodes(arena, graph), build_specs = graph_build_specs(arena, nodes);
    vec_extend(arena, &nodes, &build_specs);
    return nodes;
}

static bool find_one(const Env *env, Nodes nodes, const char *hash, Node **out, Err *err)
{
    size_t count = 0;
    vec_each (node, &nodes) {
        if (!(*node)->external && str_starts((*node)->hash, hash)) {
            *out = *node;
            count++;
        }
    }
    if (count > 1)
        return err_usage(err, "%zu hashes in %s start with '%s'", count, env->lock_path, hash);
    if (count)
        return true;
    if (file_exists(env->lock_path))
        err_record(err, ERR_FAILED, (Loc){0}, "%s has no package with the hash %s", env->lock_path,
                   hash);
    else
        err_record(err, ERR_FAILED, (Loc){0}, "%s does not exist", env->lock_path);
    return err_hint(err,
                    "a job needs the lockfile that 'ci generate' wrote: list it among that job's "
                    "artifacts, or commit it with the pipeline");
}

/* Replaces the node with the group's own copy of it, if the group has one. */
static bool take_from_group(Env *env, const EnvGroup *group, const Lockfile *lockfile,
                            LockedNode *locked, Err *err)
{
    Arena *arena = env->workspace->arena;
    LockedGroup own = lockfile_group(lockfile, group->name);
    Graph graph = lockfile_graph(arena, &own.lock);
    Nodes nodes = nodes_with_jobs(arena, &graph);
    vec_each (node, &nodes) {
        Env *part;
        Specs requests;
        if (!str_eq((*node)->hash, locked->node->hash))
            continue;
        /* The manifest's specs say whether the CPU target was chosen. */
        if (!group_open(env, group, &part, err) || !env_requests(part, &requests, err))
            return false;
        locked->node = *node;
        locked->workspace = part->workspace;
        return bind_externals(part->workspace, &graph, err);
    }
    return true;
}

/* The groups in the order in which a node is looked for in them. */
static bool order_groups(Env *env, const Lockfile *lockfile, EnvGroups *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    Membership membership;
    if (!membership_find(env, lockfile, FOR_INSTALL, &membership, err))
        return false;
    *out = membership.here;
    vec_extend(arena, out, &env->manifest.groups);
    return true;
}

bool ci_find_locked(Env *env, Strs hashes, LockedNodes *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    Lockfile lockfile;
    *out = (LockedNodes){0};
    EnvGroups groups;
    if (!lockfile_read(arena, env->lock_path, &lockfile, err) ||
        !order_groups(env, &lockfile, &groups, err))
        return false;
    Graph graph = lockfile_graph(arena, &lockfile);
    Nodes nodes = nodes_with_jobs(arena, &graph);
    vec_each (hash, &hashes) {
        LockedNode locked = {0};
        if (!find_one(env, nodes, *hash + (**hash == '/'), &locked.node, err))
            return false;
        vec_each (root, &graph.roots)
            locked.is_root |= str_eq(node_as_built(*root)->hash, locked.node->hash);
        vec_each (group, &groups)
            if (!locked.workspace && !take_from_group(env, *group, &lockfile, &locked, err))
                return false;
        if (!locked.workspace)
            return err_fail(err, "%s is locked for a group that the manifest no longer has",
                            node_label(arena, locked.node));
        vec_push(arena, out, locked);
    }
    return true;
}

typedef struct {
    Workspace *workspace;
    const LockedNode *locked;
    const RebuildOptions *options;
    const char *report; /* the path of the report and of the log, less the suffix */
    Cache *cache;
    DestinationState state;
    Key key;
    bool signs;
    const Err *shown; /* the failure of a task, which the observer has reported */
} Rebuild;

/* Checks everything that could stop the push before spending hours on the build. */
static bool check_runner(Rebuild *rebuild, Err *err)
{
    Workspace *workspace = rebuild->workspace;
    const RebuildOptions *options = rebuild->options;
    const Node *node = rebuild->locked->node;
    if (!destination_open(workspace, options->mirror, &rebuild->cache, err) ||
        !destination_look_up(workspace, rebuild->cache, node, true, &rebuild->state, err))
        return false;
    if (rebuild->state == DESTINATION_HAS)
        return true;
    rebuild->signs = options->key || !rebuild->cache->remote.mirror->allows_unsigned;
    if (rebuild->signs &&
        !keys_choose(workspace->arena, &workspace->layout, options->key, &rebuild->key, err))
        return err->cause == CAUSE_NO_SIGNING_KEY &&
               err_hint(
                   err,
                   "give the job the output of 'hpcpkg key export --secret NAME' in " KEY_VARIABLE);
    return machine_check_build(workspace, node, err);
}

static bool install(Rebuild *rebuild, InstallOptions options, Installation *installation, Err *err)
{
    Workspace *workspace = rebuild->workspace;
    Graph graph = graph_of(workspace->arena, rebuild->locked->node);
    options.jobs = rebuild->options->jobs;
    if (!install_plan(workspace, &graph, &options, installation, err))
        return false;
    InstallObserver observer =
        rebuild->options->observe(workspace, installation, rebuild->options->verbose);
    if (install_run(installation, &observer, err))
        return true;
    vec_each (task, &installation->tasks)
        if ((*task)->state == TASK_FAILED && !err->message)
            rebuild->shown = &(*task)->err;
    return false;
}

static bool take_dependencies(Rebuild *rebuild, Err *err)
{
    Installation installation;
    InstallOptions options = {.only_dependencies = true, .caches = {CACHE_ONLY}};
    if (install(rebuild, options, &installation, err))
        return true;
    /* The usual hint for a miss is to build it. */
    return err->cause == CAUSE_NOT_CACHED &&
           err_hint(err, "a job does not build its dependencies: wait for the dependency's job, or "
                         "generate the pipeline again");
}

static void keep_log(const Rebuild *rebuild, const char *log)
{
    Arena *arena = rebuild->workspace->arena;
    const char *copy = str_fmt(arena, "%s.log", rebuild->report);
    Err err = err_new(arena);
    if (log && file_exists(log) && !(file_remove(copy, &err) && file_copy(log, copy, &err)))
        warning(rebuild->workspace->notices, "%s", err.message);
}

/* The device code is checked here, and again by the push. */
static bool build(Rebuild *rebuild, Err *err)
{
    Workspace *workspace = rebuild->workspace;
    InstallOptions options = {.test_roots =
                                  rebuild->options->test_roots && rebuild->locked->is_root};
    Installation installation = {0};
    /* The build spec of a splice has a job of its own. */
    if (rebuild->locked->node->build_spec)
        options.caches.use = CACHE_ONLY;
    bool ok = install(rebuild, options, &installation, err);
    if (ok)
        keep_log(rebuild,
                 path_join(workspace->arena, store_prefix(workspace->store, rebuild->locked->node),
                           PREFIX_LOG));
    else if (rebuild->shown)
        keep_log(rebuild, installation.tasks.items[installation.tasks.len - 1]->plan.log);
    return ok;
}

/* Also pushes any dependency that came from this runner's store or from another cache. */
static bool push(Rebuild *rebuild, Err *err)
{
    Workspace *workspace = rebuild->workspace;
    Nodes roots = graph_of(workspace->arena, rebuild->locked->node).roots;
    bool replaces = rebuild->state != DESTINATION_LACKS;
    PublishOptions options = {rebuild->signs ? &rebuild->key : NULL, .force = replaces,
                              .with_roots = true, .with_dependencies = !replaces};
    return publish(workspace, rebuild->cache, roots, &options, err);
}

static const struct {
    const char *name;
    bool (*run)(Rebuild *rebuild, Err *err);
} STEPS[] = {{"runner", check_runner},
             {"dependencies", take_dependencies},
             {"build", build},
             {"push", push}};

bool ci_rebuild(const LockedNode *locked, const RebuildOptions *options, Err *err)
{
    Workspace *workspace = locked->workspace;
    Arena *arena = workspace->arena;
    const Node *node = locked->node;
    Rebuild rebuild = {workspace, locked, options, .state = DESTINATION_LACKS,
                       .report = str_fmt(arena, CI_REPORTS_DIR "/%s-%s", node->name, node->hash)};
    JunitSuite suite = {.name = str_fmt(arena, "%s /%.*s", node_format(arena, node),
                                        SHORT_HASH_LENGTH, node->hash)};
    if (!dir_make(CI_REPORTS_DIR, err))
        return false;
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        double started = clock_seconds();
        JunitCase result = {.name = STEPS[i].name};
        if (!ok || rebuild.state == DESTINATION_HAS) {
            result.skipped = ok ? "it is in the cache" : "an earlier step failed";
        } else if (!STEPS[i].run(&rebuild, err)) {
            ok = false;
            result.failure = rebuild.shown ? rebuild.shown : err;
        }
        result.seconds = clock_seconds() - started;
        vec_push(arena, &suite.cases, result);
    }
    if (ok && rebuild.state == DESTINATION_HAS)
        notice(workspace->notices, "%s is already in the cache", node_label(arena, node));
    Err ignored = err_new(arena);
    return file_replace(str_fmt(arena, "%s.xml", rebuild.report), str_of(junit_text(arena, &suite)),
                        false, ok ? err : &ignored) &&
           ok;
}

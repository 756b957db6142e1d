#include "install/machine.h"

#include "install/externals.h"
#include "install/substitutes.h"
#include "spec/os.h"

typedef struct {
    Workspace *workspace;
    const Facts *real; /* NULL until it is needed */
    ExternalChecks externals;
    Err *err;
} Checker;

static bool know_machine(Checker *checker)
{
    Workspace *workspace = checker->workspace;
    if (checker->real)
        return true;
    if (!workspace_need(workspace, NEED_HOST, checker->err))
        return false;
    HostOptions options = {.data_root = workspace->layout.data_root,
                           .targets = workspace->facts->targets,
                           .os_compatible = workspace->config->host.os_compatible};
    Host *host;
    if (!host_open(workspace->arena, &options, &host, checker->err))
        return false;
    checker->real = host_facts(host);
    return true;
}

static const char *system_text(Arena *arena, const char *os, const char *glibc, const char *target)
{
    return str_fmt(arena, "%s with glibc %s on %s", os ? os : "no OS", glibc ? glibc : "none",
                   target ? target : "no CPU");
}

static bool refuse_system(const Checker *checker, const Node *node, const Facts *facts)
{
    Arena *arena = checker->workspace->arena;
    const Config *config = checker->workspace->config;
    Err *err = checker->err;
    err_record(err, ERR_FAILED, (Loc){0}, "%s was concretized for %s, but this machine is %s",
               node_label(arena, node), system_text(arena, node->os, node->glibc, node->target),
               system_text(arena, facts->os, facts->glibc, facts->target));
    const Doc *host = doc_get(config->doc, "host");
    bool is_stated = host && (config->host.os || config->host.glibc || config->host.target);
    if (is_stated)
        err->detail = str_fmt(arena, "'host:' is set in %s\n", loc_text(arena, host->loc));
    return err_hint(err,
                    "install it on a machine of that kind, or %sconcretize for this one; in an "
                    "environment, run 'hpcpkg concretize --force'",
                    is_stated ? "remove 'host:' and " : "");
}

static bool is_same_family(const Facts *facts, const Node *node)
{
    return str_eq(facts_family(facts, node->target), facts_family(facts, facts->target));
}

static bool is_same_system(const Facts *facts, const Node *node)
{
    return str_eq(node->os, facts->os) && is_same_family(facts, node);
}

/* A newer CPU of the same family is allowed, since a login node installs for compute nodes. */
static bool check_can_run(Checker *checker, const Node *node)
{
    if (!know_machine(checker))
        return false;
    const Facts *real = checker->real;
    return (is_same_family(real, node) && os_accepts_build(real, node->os, node->glibc)) ||
           refuse_system(checker, node, real);
}

/* The node is from a system whose binaries may run here, but there is no binary that does. */
static bool refuse_rebuild(const Checker *checker, const Node *node)
{
    Arena *arena = checker->workspace->arena;
    const Facts *real = checker->real;
    Err *err = checker->err;
    err_record(
        err, ERR_FAILED, (Loc){0},
        "%s was concretized for %s, no cache has a usable build of it, and this machine is %s",
        node_label(arena, node), system_text(arena, node->os, node->glibc, node->target),
        system_text(arena, real->os, real->glibc, real->target));
    err->cause = CAUSE_FOREIGN_BUILD;
    return err_hint(err, "concretize for this machine with --fresh; in an environment, run "
                         "'hpcpkg concretize --force --fresh'");
}

static bool names_target(const Spec *spec)
{
    vec_each (edge, &spec->edges)
        if (names_target(edge->spec))
            return true;
    return spec_term(spec, "target") != NULL;
}

bool machine_target_is_chosen(const Workspace *workspace, const Node *node)
{
    const PackageConfig *all = config_package(workspace->config, "all");
    vec_each (request, &workspace->requests)
        if (names_target(*request))
            return true;
    if (all)
        vec_each (entry, &all->require)
            vec_each (spec, &entry->specs)
                if (names_target(*spec))
                    return true;
    return (workspace->config->host.target && facts_run_target(workspace->facts, node->target)) ||
           (all && all->targets.len);
}

/* The programs that configure compiles and runs would die here, which it takes for an answer. */
static bool check_cpu(const Checker *checker, const Node *node)
{
    Workspace *workspace = checker->workspace;
    const char *here = checker->real->target;
    if (facts_run_target(checker->real, node->target) || machine_target_is_chosen(workspace, node))
        return true;
    err_record(checker->err, ERR_FAILED, (Loc){0},
               "%s was concretized for target=%s, which this %s CPU cannot run",
               node_label(workspace->arena, node), node->target, here);
    return err_hint(checker->err,
                    "build it on such a CPU, concretize with target=%s, or set 'host: {target: "
                    "%s}' to cross-compile",
                    here, node->target);
}

/* A build is filed under its hash, so it must be made on the system that the hash names. */
static bool check_can_build(Checker *checker, const Node *node)
{
    if (!know_machine(checker))
        return false;
    const Facts *real = checker->real, *stated = checker->workspace->facts;
    bool is_stated = !str_eq(stated->os, real->os) || !str_eq(stated->glibc, real->glibc);
    if (!is_same_system(real, node) || !str_eq(node->glibc, real->glibc))
        return !is_stated && is_same_family(real, node) &&
                       os_accepts_build(real, node->os, node->glibc)
                   ? refuse_rebuild(checker, node)
                   : refuse_system(checker, node, real);
    /* Recipes are evaluated with the facts that config states. */
    if (!is_same_system(stated, node) || !str_eq(node->glibc, stated->glibc))
        return refuse_system(checker, node, stated);
    return check_cpu(checker, node);
}

static bool check_run_time_externals(Checker *checker, const Node *node, bool must_be_listed)
{
    vec_each (edge, &node->edges)
        if (edge->node->external && (edge->types & DEP_RUNTIME) &&
            !externals_check(&checker->externals, edge->node, externals_use_at_run_time(edge),
                             must_be_listed, checker->err))
            return false;
    return true;
}

static bool check_build_externals(Checker *checker, const Node *node)
{
    vec_each (edge, &node->edges)
        if (edge->node->external &&
            !externals_check(&checker->externals, edge->node, USE_IN_BUILD, true, checker->err))
            return false;
    return true;
}

bool machine_check_build(Workspace *workspace, const Node *node, Err *err)
{
    Checker checker = {workspace, .externals = {workspace}, .err = err};
    Nodes used = node_closure(workspace->arena, node, DEP_ANY, DEP_RUNTIME);
    if (!check_can_build(&checker, node) || !check_build_externals(&checker, node))
        return false;
    vec_each (each, &used)
        if (!check_run_time_externals(&checker, *each, true))
            return false;
    return true;
}

/* An install that only has to be relocated is not new to this machine. */
static bool is_new(const Task *task)
{
    return task->state == TASK_PENDING && task->origin != &FROM_MOVE;
}

/* Refuses a substitute that is about to be installed, or that a build is about to use. */
static bool check_substitutes(const Checker *checker, const Task *task)
{
    if (!is_new(task))
        return true;
    vec_each (edge, &task->node->edges)
        if ((edge->types & task->origin->needs) &&
            !substitutes_refuse(checker->workspace, edge->node, edge->virtuals, checker->err))
            return false;
    return substitutes_refuse(checker->workspace, task->node, (Strs){0}, checker->err);
}

static bool is_root(const Installation *installation, const Node *node)
{
    vec_each (root, &installation->graph.roots)
        if (str_eq((*root)->hash, node->hash))
            return true;
    return false;
}

static bool check_task(Checker *checker, const Installation *installation, const Task *task,
                       bool leaves_to_jobs)
{
    const Node *node = task->node;
    if (!check_substitutes(checker, task))
        return false;
    if (leaves_to_jobs)
        return true;
    if (node->external)
        return !is_root(installation, node) ||
               externals_check(&checker->externals, node, USE_PROGRAMS, true, checker->err);
    if (!is_new(task))
        return check_run_time_externals(checker, node, false);
    if (task->origin == &FROM_SOURCE)
        return check_can_build(checker, node) && check_build_externals(checker, node);
    return (installation->options.runner || check_can_run(checker, node)) &&
           check_run_time_externals(checker, node, true);
}

/* The hashes of the nodes that jobs will build, and of all that those builds use. */
static Map left_to_jobs(const Installation *installation)
{
    Arena *arena = installation->workspace->arena;
    Map hashes = {0};
    vec_each (task, &installation->tasks) {
        if (!installation->options.runner || !is_new(*task) || (*task)->origin != &FROM_SOURCE)
            continue;
        Nodes used = node_closure(arena, (*task)->node, DEP_ANY, DEP_RUNTIME);
        vec_push(arena, &used, (*task)->node);
        vec_each (node, &used)
            map_put(arena, &hashes, (*node)->hash, *node);
    }
    return hashes;
}

bool machine_check_tasks(const Installation *installation, Err *err)
{
    Workspace *workspace = installation->workspace;
    Checker checker = {workspace, .externals = {workspace}, .err = err};
    Map remote = left_to_jobs(installation);
    vec_each (task, &installation->tasks)
        if (!check_task(&checker, installation, *task, map_get(&remote, (*task)->node->hash)))
            return false;
    /* The roots are not tasks then, but their dependencies are installed for them. */
    if (installation->options.only_dependencies && !installation->options.runner)
        vec_each (root, &installation->graph.roots)
            if (!check_build_externals(&checker, *root))
                return false;
    return true;
}

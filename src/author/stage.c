#include "author/stage.h"

#include "base/file.h"
#include "build/run.h"
#include "build/stage_lock.h"
#include "install/inputs.h"
#include "install/machine.h"
#include "resolve/bind.h"

bool stage_plan(Workspace *workspace, Node *node, long jobs, Plan *out, Err *err)
{
    if (node->external) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s is an external, at %s, so it is not built",
                   node_label(workspace->arena, node), node->external);
        return err_hint(err, "request another version, or remove the external from config");
    }
    jobs = jobs ? jobs : workspace->config->build_jobs;
    BuildSite site = workspace_build_site(workspace, jobs ? jobs : host_cpu_count());
    Graph graph = graph_of(workspace->arena, node);
    return bind_externals(workspace, &graph, err) && config_check_sources(workspace->config, err) &&
           build_check_stage_root(workspace->config->build_stage, err) &&
           plan_make(workspace->arena, &site, node, false, out, err);
}

bool stage_fetch(Workspace *workspace, Plan *plan, const InstallObserver *observer, Err *err)
{
    sandbox_prepare(workspace->arena, workspace->config, workspace->notices);
    inputs_fetch(workspace, &plan, 1, observer);
    const Err *failure = inputs_error(plan);
    if (failure)
        *err = *failure;
    return !failure;
}

bool stage_ensure(Workspace *workspace, Plan *plan, bool afresh, const InstallObserver *observer,
                  Err *err)
{
    Arena *arena = workspace->arena;
    if (!machine_check_build(workspace, plan->node, err))
        return false;
    if (!afresh && file_is_dir(plan->source_dir)) {
        notice(workspace->notices, "Using the existing stage; 'hpcpkg stage --force' recreates it");
        return true;
    }
    LockFile *locks = stage_locks(arena, &workspace->layout);
    bool ok = stage_fetch(workspace, plan, observer, err) && stage_claim(locks, plan->stage, err);
    if (ok && !build_stage(arena, plan, &(RunOptions){.notices = workspace->notices}, err)) {
        /* Remove the partly patched source, so that the next call does not reuse it. */
        Err ignored = err_new(arena);
        file_remove(plan->source_dir, &ignored);
        ok = false;
    }
    lock_file_close(locks);
    return ok;
}

bool stage_check_dependencies(Workspace *workspace, const Node *node, Err *err)
{
    Arena *arena = workspace->arena;
    Nodes needed = node_closure(arena, node, DEP_BUILD | DEP_RUNTIME, DEP_RUNTIME);
    Strs missing = {0};
    vec_each (dependency, &needed) {
        bool is_installed;
        if (!store_has(workspace->store, *dependency, &is_installed, err))
            return false;
        if (!is_installed && !(*dependency)->external)
            strs_add(arena, &missing, (*dependency)->name);
    }
    if (!missing.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "these dependencies of %s are not installed: %s",
               node->name, strs_join(arena, missing, ", "));
    return err_hint(err, "run 'hpcpkg install --only dependencies' with the same spec");
}

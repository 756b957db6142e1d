#include "author/develop.h"

#include "author/carry_over.h"
#include "author/stage.h"
#include "base/file.h"
#include "base/path.h"
#include "binary/bulk.h"
#include "binary/elf.h"
#include "binary/static_archive.h"
#include "build/run.h"
#include "build/run_env.h"
#include "build/scope.h"
#include "build/spack.h"
#include "build/stage_edits.h"
#include "build/stage_lock.h"
#include "resolve/identity.h"
#include "store/draft.h"

bool develop_node(Workspace *workspace, const Node *release, const char *tree, Node **out, Err *err)
{
    Arena *arena = workspace->arena;
    const char *path = file_real_path(arena, tree);
    if (!path || !file_is_dir(path))
        return err_usage(err, "%s is not a directory", tree);
    if (path_within(workspace->config->build_stage, path)) {
        err_record(err, ERR_USAGE, (Loc){0}, "the build_stage directory is inside %s", path);
        return err_hint(err, "name the working tree with --path");
    }
    Node *node = *out = arena_copy(arena, release, sizeof *release);
    Variant mark = {.name = "dev_path", .kind = VARIANT_SINGLE};
    vec_push(arena, &mark.values, path);
    node->build_spec = NULL;
    node->variants = (Variants){0};
    vec_each (variant, &release->variants)
        if (!str_eq(variant->name, mark.name))
            vec_push(arena, &node->variants, *variant);
    vec_push(arena, &node->variants, mark);
    node->source = str_fmt(arena, IDENTITY_WORKING_TREE "%s", path);

    BuildSite site = workspace_build_site(workspace, 1);
    Scope scope;
    if (!scope_open(arena, &site, node, &scope, err) ||
        !build_rules_digest(arena, &scope.rules, &node->rules, err))
        return false;
    node_seal(arena, node);
    return true;
}

static void use_tree(Arena *arena, const DevelopOptions *options, Plan *plan)
{
    Source *source = arena_make(arena, Source);
    *source = (Source){.kind = SOURCE_DIRECTORY,
                       .package = plan->node->name,
                       .label = plan->node->name,
                       .url = path_absolute(arena, options->tree)};
    plan->spack.skips_patch = options->skip_patches;
    Plan before = *plan;
    plan->inputs.items = NULL;
    plan->inputs.len = plan->inputs.cap = 0;
    vec_push(arena, &plan->inputs, (PlanInput){.source = source, .destination = plan->source_dir});
    vec_each (input, &before.inputs)
        if (input->role == INPUT_RESOURCE || (input->role == INPUT_PATCH && !options->skip_patches))
            vec_push(arena, &plan->inputs, *input);
}

/* Removes the user's own compiled files from the copy. They were built with other flags, but make
 * would consider them up to date. */
static bool drop_compiled_files(Arena *arena, const char *tree, const Plan *plan, Err *err)
{
    DirEntries entries;
    if (!dir_walk(arena, plan->source_dir, &entries, err))
        return false;
    vec_each (entry, &entries) {
        Str bytes;
        if (!S_ISREG(entry->info.st_mode) || !file_exists(path_join(arena, tree, entry->relative)))
            continue;
        if (!binary_map(entry->path, &bytes, err))
            return false;
        bool is_compiled = elf_recognise(bytes) || static_archive_recognise(bytes) ||
                           str_ends(entry->path, ".lo") || str_ends(entry->path, ".la");
        file_unmap(bytes);
        if (is_compiled && !file_remove(entry->path, err))
            return false;
    }
    return true;
}

/* Builds and seals the package in the workspace's store, which is a draft. */
static bool build(Workspace *workspace, const Plan *plan, const DevelopOptions *options, Err *err)
{
    Arena *arena = workspace->arena;
    RunOptions run = {.make_flags = str_fmt(arena, "-j%ld", options->jobs),
                      .notices = workspace->notices};
    SealOptions seal = {plan->log, true, .linkage = plan->linkage};
    BuildSite site = workspace_build_site(workspace, 1);
    notice(workspace->notices, "Building %s from %s; the log is %s", node_label(arena, plan->node),
           options->tree, plan->log);
    return run_env_record(arena, &site, plan->node, &seal.run_env, err) &&
           store_begin(workspace->store, plan->node, err) &&
           stage_edits_save(arena, plan->stage, workspace->notices, err) &&
           carry_over_set_aside(arena, plan, options->from_scratch, err) &&
           build_prepare(arena, plan, &run, err) &&
           drop_compiled_files(arena, options->tree, plan, err) &&
           carry_over_restore(arena, plan, workspace->notices, err) &&
           build_resume(arena, plan, &run, err) && spack_results(arena, plan, &seal, err) &&
           store_seal(workspace->store, plan->node, &seal, err);
}

static bool plan_and_build(Workspace *workspace, Node *node, DevelopOptions options,
                           const InstallObserver *observer, Err *err)
{
    Arena *arena = workspace->arena;
    Plan plan;
    if (!stage_plan(workspace, node, options.jobs, &plan, err))
        return false;
    long fitting = plan.memory_per_job ? (long)(host_memory() / plan.memory_per_job) : options.jobs;
    if (fitting < options.jobs)
        options.jobs = fitting < 1 ? 1 : fitting;
    use_tree(arena, &options, &plan);
    LockFile *locks = stage_locks(arena, &workspace->layout);
    bool ok = stage_fetch(workspace, &plan, observer, err) && stage_claim(locks, plan.stage, err) &&
              build(workspace, &plan, &options, err);
    lock_file_close(locks);
    return ok;
}

bool develop_build(Workspace *workspace, Node *node, const DevelopOptions *options,
                   const InstallObserver *observer, Err *err)
{
    Store *store = workspace->store;
    StoreLock *lock;
    if (!store_try_lock(store, node, STORE_LOCK_CHANGE, &lock, err))
        return false;
    if (!lock)
        return err_fail(err, "another hpcpkg is building or using %s",
                        node_label(workspace->arena, node));
    Workspace drafting = *workspace;
    drafting.store = NULL;
    bool ok = draft_open(store, node, &drafting.store, err) &&
              plan_and_build(&drafting, node, *options, observer, err) &&
              draft_publish(store, drafting.store, node, err);
    Err later = err_new(workspace->arena);
    ok = draft_close(store, drafting.store, node, ok ? err : &later) && ok;
    store_unlock(lock);
    return ok;
}

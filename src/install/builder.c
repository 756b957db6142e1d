#include "install/builder.h"

#include "base/file.h"
#include "base/path.h"
#include "binary/bulk.h"
#include "binary/elf.h"
#include "binary/static_archive.h"
#include "build/carry_over.h"
#include "build/input_record.h"
#include "build/run_env.h"
#include "build/spack.h"
#include "build/stage_edits.h"
#include "spec/working_tree.h"
#include "store/draft.h"
#include "workspace/device_record.h"

/* In a stage: the working trees of the dependencies that its objects were compiled against. */
#define BUILT_ON "built-on"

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

/* A build system seldom notices that a dependency's headers or static libraries have changed. */
static bool has_new_dependencies(Arena *arena, const char *built_on, TreeState trees)
{
    Err ignored = err_new(arena);
    Str before;
    return !str_eq(file_read(arena, built_on, &before, &ignored) ? before.ptr : "", trees.below);
}

static bool build_tree(Arena *arena, const Plan *plan, const BuilderOptions *options, Err *err)
{
    const Notices *notices = options->run.notices;
    const char *built_on = path_join(arena, plan->stage, BUILT_ON);
    bool from_scratch =
        options->from_scratch || has_new_dependencies(arena, built_on, options->trees);
    return stage_edits_save(arena, plan->stage, notices, err) &&
           carry_over_set_aside(arena, plan, from_scratch, err) &&
           build_prepare(arena, plan, &options->run, err) &&
           drop_compiled_files(arena, node_working_tree(plan->node), plan, err) &&
           file_write(built_on, str_of(options->trees.below), err) &&
           carry_over_restore(arena, plan, notices, err) &&
           build_resume(arena, plan, &options->run, err);
}

bool builder_run(Workspace *workspace, const Plan *plan, const BuilderOptions *options, Err *err)
{
    Arena *arena = workspace->arena;
    Node *node = plan->node;
    BuildSite site = workspace_build_site(workspace, 1);
    SealOptions seal = {plan->log, options->is_explicit, .linkage = plan->linkage};
    if (!run_env_record(arena, &site, node, &seal.run_env, err) ||
        !input_record_text(arena, plan, &seal.inputs, err) ||
        !store_begin(workspace->store, node, err) ||
        !(node_working_tree(node) ? build_tree(arena, plan, options, err)
                                  : build_run(arena, plan, &options->run, err)))
        return false;
    const char *prefix = store_prefix(workspace->store, node);
    bool ok = spack_results(arena, plan, &seal, err) &&
              store_seal(workspace->store, node, &seal, err) &&
              device_record_write(arena, prefix, &plan->device, err) &&
              working_trees_record(arena, prefix, options->trees, err);
    if (!ok)
        stage_edits_watch(arena, plan->stage);
    return ok;
}

/* The plan again, with the draft's prefix in it. */
static bool plan_for_draft(const Workspace *drafting, const Plan *fetched,
                           const BuilderOptions *options, Plan *out, Err *err)
{
    BuildSite site = workspace_build_site(drafting, options->jobs);
    if (!plan_make(drafting->arena, &site, fetched->node, options->with_checks, out, err))
        return false;
    out->inputs = fetched->inputs;
    out->log = fetched->log;
    out->spack.skips_patch = options->skip_patches;
    return true;
}

bool builder_replace(Workspace *workspace, const Plan *fetched, const BuilderOptions *options,
                     Err *err)
{
    Store *store = workspace->store;
    Node *node = fetched->node;
    Workspace drafting = *workspace;
    drafting.store = NULL;
    Plan plan;
    bool ok = draft_open(store, node, &drafting.store, err) &&
              plan_for_draft(&drafting, fetched, options, &plan, err) &&
              builder_run(&drafting, &plan, options, err);
    sandbox_settle();
    ok = ok && draft_publish(store, drafting.store, node, options->is_explicit, err);
    Err problem = err_new(workspace->arena);
    if (!draft_close(store, drafting.store, node, &problem))
        warning(options->run.notices, "%s", problem.message);
    return ok;
}

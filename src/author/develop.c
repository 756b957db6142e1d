#include "author/develop.h"

#include "author/stage.h"
#include "base/file.h"
#include "base/path.h"
#include "build/scope.h"
#include "build/stage_lock.h"
#include "config/edit.h"
#include "install/builder.h"
#include "install/inputs.h"
#include "resolve/identity.h"
#include "spec/working_tree.h"

#include <stdio.h>

bool develop_node(Workspace *workspace, Node *release, const char *tree, Node **out, Err *err)
{
    Arena *arena = workspace->arena;
    const char *own = node_working_tree(release);
    tree = tree ? tree : own ? own : ".";
    if (!working_tree_check(arena, workspace->config, tree, err))
        return err_hint(err, "name the working tree with --path");
    const char *path = file_real_path(arena, tree);
    *out = release;
    if (own && str_eq(file_real_path(arena, own), path))
        return true;
    Node *node = *out = arena_copy(arena, release, sizeof *release);
    node->build_spec = NULL;
    node_set_working_tree(arena, node, path);
    BuildSite site = workspace_build_site(workspace, 1);
    Scope scope;
    if (!scope_open(arena, &site, node, &scope, err) ||
        !build_rules_digest(arena, &scope.rules, &node->rules, err))
        return false;
    node_seal(arena, node);
    return true;
}

static void drop_patches(Plan *plan)
{
    while (plan->inputs.len && plan->inputs.items[plan->inputs.len - 1].role == INPUT_PATCH)
        plan->inputs.len--;
}

static bool plan_and_build(Workspace *workspace, Node *node, const DevelopOptions *options,
                           const InstallObserver *observer, Err *err)
{
    Arena *arena = workspace->arena;
    BuilderOptions rebuild = {.jobs = options->jobs,
                              .is_explicit = true,
                              .from_scratch = options->from_scratch,
                              .skip_patches = options->skip_patches};
    Plan plan;
    if (!stage_plan(workspace, node, rebuild.jobs, &plan, err) ||
        !working_trees_state(&(WorkingTrees){.workspace = workspace}, node, &rebuild.trees, err))
        return false;
    long fitting = plan.memory_per_job ? (long)(host_memory() / plan.memory_per_job) : rebuild.jobs;
    if (fitting < rebuild.jobs)
        rebuild.jobs = fitting < 1 ? 1 : fitting;
    rebuild.run = (RunOptions){.make_flags = str_fmt(arena, "-j%ld", rebuild.jobs),
                               .notices = workspace->notices};
    if (options->skip_patches)
        drop_patches(&plan);
    LockFile *locks = stage_locks(arena, &workspace->layout);
    bool ok = stage_fetch(workspace, &plan, observer, err) && stage_claim(locks, plan.stage, err);
    if (ok)
        notice(workspace->notices, "Building %s from %s; the log is %s", node_label(arena, node),
               node_working_tree(node), plan.log);
    ok = ok && builder_replace(workspace, &plan, &rebuild, err);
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
    Err ignored = err_new(workspace->arena);
    bool ok = plan_and_build(workspace, node, options, observer, err), is_installed;
    if (ok)
        ok = store_index(store, node, err);
    else if (store_has(store, node, &is_installed, &ignored) && !is_installed)
        store_abort(store, node, &ignored);
    store_unlock(lock);
    return ok;
}

bool develop_check_out(Workspace *workspace, Node *node, const char *tree,
                       const InstallObserver *observer, Err *err)
{
    Arena *arena = workspace->arena;
    Plan plan;
    if (!stage_plan(workspace, node, 1, &plan, err))
        return false;
    if (node_working_tree(node) || !plan.inputs.len || plan.inputs.items[0].role != INPUT_SOURCE) {
        (void)err_usage(err, "%s does not exist, and %s has no source to fill it with", tree,
                        node_label(arena, node));
        return err_hint(err, "put the source there, or name it with --path");
    }
    plan.inputs.len = 1;
    if (!stage_fetch(workspace, &plan, observer, err) || !dir_make(path_dir(arena, tree), err))
        return false;
    const char *temp = file_temp_name(arena, file_sweep_temps_beside(tree));
    if (fetch_stage(arena, &plan.inputs.items[0].fetched, temp, err) &&
        (rename(temp, tree) == 0 || err_system(err, "cannot create %s", tree))) {
        notice(workspace->notices, "Put the source of %s@%s in %s", node->name,
               version_format(arena, node->version), tree);
        return true;
    }
    Err ignored = err_new(arena);
    file_remove(temp, &ignored);
    return false;
}

bool develop_declare(Workspace *workspace, const Spec *spec, const char *tree, Err *err)
{
    Arena *arena = workspace->arena;
    Doc *entry = doc_new(arena, DOC_MAP);
    ConfigEdited edited;
    doc_put(arena, entry, "spec", doc_new_text(arena, spec_format(arena, spec)));
    doc_put(arena, entry, "path",
            doc_new_text(arena, config_path_text(arena, &workspace->layout, tree)));
    if (!config_edit_one(arena, &workspace->layout,
                         (YamlEdit){YAML_SET, STRS("develop", spec->name), entry}, &edited, err))
        return false;
    notice(workspace->notices, "%s is now built from %s; 'hpcpkg install' builds it", spec->name,
           tree);
    return true;
}

bool develop_undeclare(Workspace *workspace, Strs names, Err *err)
{
    Arena *arena = workspace->arena;
    const Doc *section;
    YamlEdits edits = {0};
    ConfigEdited edited;
    if (!config_editable(arena, &workspace->layout, "develop", &section, err))
        return false;
    Strs declared = {0};
    for (size_t i = 0; section && i < section->entries.len; i++)
        vec_push(arena, &declared, section->entries.items[i].key);
    names = names.len ? names : declared;
    strs_sort_unique(&names);
    vec_each (name, &names) {
        if (!strs_contain(declared, *name)) {
            (void)err_usage(err, "the manifest does not list %s under 'develop'", *name);
            return err_suggest(err, *name, declared);
        }
        YamlEdit edit = {.action = YAML_REMOVE};
        vec_extend(arena, &edit.keys, &STRS("develop", *name));
        vec_push(arena, &edits, edit);
    }
    if (edits.len && !config_edit(arena, &workspace->layout, edits, &edited, err))
        return false;
    vec_each (name, &names)
        notice(workspace->notices, "%s is built from its recipe again; its working tree is kept",
               *name);
    return true;
}

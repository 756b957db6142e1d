#include "env/upgrade.h"

#include "env/edit.h"
#include "env/generations.h"
#include "env/group.h"
#include "env/membership.h"
#include "env/outdated.h"
#include "env/runtime.h"
#include "env/unify.h"
#include "env/upgrade_report.h"
#include "resolve/bind.h"

/* Returns the packages that have this name, or provide it. */
static Strs packages_called(Arena *arena, const Lockfile *lockfile, Nodes nodes, const char *name)
{
    Strs names = {0};
    vec_each (node, &nodes) {
        if (str_eq((*node)->name, name))
            strs_add(arena, &names, name);
        vec_each (edge, &(*node)->edges)
            if (strs_contain(edge->virtuals, name))
                strs_add(arena, &names, edge->node->name);
    }
    vec_each (root, &lockfile->roots)
        if (str_eq(root->spec, name))
            strs_add(arena, &names, root->node->name);
    return names;
}

static bool add_move(Env *env, const Lockfile *lockfile, const Spec *spec, Upgrade *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    Graph graph = lockfile_graph(arena, lockfile);
    Nodes nodes = graph_nodes(arena, &graph);
    if (!spec->name || spec->hash || spec->terms.len || spec->edges.len) {
        err_record(err, ERR_USAGE, (Loc){0}, "upgrade takes NAME or NAME@VERSION, not '%s'",
                   spec_format(arena, spec));
        return err_hint(err, "set anything else in the manifest, and run 'hpcpkg upgrade'");
    }
    Strs names = packages_called(arena, lockfile, nodes, spec->name);
    if (spec->versions.text && names.len && !strs_contain(names, spec->name))
        return err_usage(err, "%s is a virtual; give the version of %s", spec->name,
                         names.items[0]);
    vec_each (name, &names)
        map_put(arena, &out->moves, *name, &spec->versions);
    if (names.len)
        return true;
    vec_each (node, &nodes)
        strs_add(arena, &names, (*node)->name);
    err_record(err, ERR_USAGE, (Loc){0}, "the environment has no package '%s'", spec->name);
    return err_suggest(err, spec->name, names);
}

bool upgrade_begin(Env *env, const Lockfile *lockfile, Specs packages, Upgrade *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    Lockfile chosen = group_chosen_part(env, lockfile);
    Strs words = STRS("upgrade");
    *out = (Upgrade){0};
    if (!lockfile->settings) {
        err_record(err, ERR_FAILED, (Loc){0}, "the environment has no lockfile to upgrade");
        return err_hint(err, "run 'hpcpkg install'");
    }
    vec_each (spec, &packages) {
        if (!add_move(env, &chosen, *spec, out, err))
            return false;
        vec_push(arena, &words, spec_format(arena, *spec));
    }
    out->cause = strs_join(arena, words, " ");
    return true;
}

/* Requests that are solved together. */
typedef struct {
    Specs requests;
    Lockfile old; /* their roots, where they have one */
    Map in_use;   /* the name of each package that those link or run, to its Node */
} Batch;
typedef VEC(Batch) Batches;

static bool agrees_with(const Batch *batch, Nodes nodes)
{
    vec_each (node, &nodes) {
        const Node *namesake = map_get(&batch->in_use, (*node)->name);
        if (namesake && !str_eq(namesake->hash, (*node)->hash))
            return false;
    }
    return true;
}

/* Roots that have different builds of a package are kept apart, so that each keeps its own. */
static Batches batches_of(const UpgradeGroup *group)
{
    Arena *arena = group->part->workspace->arena;
    Unify unify = group->part->workspace->config->unify;
    Batches batches = {0};
    vec_push(arena, &batches, (Batch){.old.settings = group->old->settings});
    Map locked = lockfile_by_spec(arena, group->old);
    vec_each (request, &group->requests) {
        const char *spec = spec_format(arena, *request);
        Node *root = map_get(&locked, spec);
        Nodes nodes = root ? runtime_nodes(arena, graph_of(arena, root).roots) : (Nodes){0};
        size_t at = 0;
        while (at < batches.len && batches.items[at].requests.len && unify != UNIFY_ALWAYS &&
               (unify == UNIFY_NEVER || !agrees_with(&batches.items[at], nodes)))
            at++;
        if (at == batches.len)
            vec_push(arena, &batches, (Batch){.old.settings = group->old->settings});
        Batch *batch = &batches.items[at];
        vec_push(arena, &batch->requests, *request);
        if (root)
            vec_push(arena, &batch->old.roots, (LockedRoot){.spec = spec, .node = root});
        vec_each (node, &nodes)
            map_put(arena, &batch->in_use, (*node)->name, *node);
    }
    return batches;
}

/* The versions and sources that a package has in a lockfile. */
static Strs releases_of(Arena *arena, const Lockfile *lockfile, const char *name)
{
    Graph graph = lockfile_graph(arena, lockfile);
    Nodes nodes = graph_nodes(arena, &graph);
    Strs releases = {0};
    vec_each (node, &nodes)
        if (str_eq((*node)->name, name))
            vec_push(arena, &releases,
                     str_fmt(arena, "%s %s", (*node)->version.text,
                             (*node)->source ? (*node)->source : ""));
    strs_sort_unique(&releases);
    return releases;
}

static bool stays(Env *part, const Batch *batch, const Baseline *baseline)
{
    Arena *arena = part->workspace->arena;
    Graph graph = lockfile_graph(arena, &batch->old);
    Map affected = baseline_affected(arena, baseline, &graph);
    vec_each (root, &graph.roots)
        if (map_get(&affected, (*root)->hash))
            return false;
    return unify_is_current(part->workspace, &part->manifest, batch->requests, &batch->old);
}

/* Whatever lies above a package that moves is solved as a build, and need not come out as it was.
 * So if a package turns out to have nowhere to go, the batch is solved again without moving it. */
static bool solve_batch(Env *part, const Batch *batch, Baseline baseline, ResolveOptions options,
                        Lockfile *out, Err *err)
{
    Arena *arena = part->workspace->arena;
    options.baseline = &baseline;
    for (;;) {
        Lockfile kept = stays(part, batch, &baseline) ? batch->old : (Lockfile){0};
        if (!unify_solve(part->workspace, &part->manifest, batch->requests, &kept, &options, out,
                         err))
            return false;
        Map moved = {0};
        bool is_settled = true;
        map_each (entry, &baseline.moves) {
            Strs before = releases_of(arena, &batch->old, entry->key);
            if (before.len && strs_equal(before, releases_of(arena, out, entry->key)))
                is_settled = false;
            else
                map_put(arena, &moved, entry->key, entry->value);
        }
        if (is_settled)
            return true;
        baseline.moves = moved;
    }
}

/* A node that a needed group no longer has gives way to the one that it has now. */
static void supersede(const UpgradeGroup *group, Baseline *baseline)
{
    const Workspace *workspace = group->part->workspace;
    Map is_offered = {0};
    vec_each (node, &workspace->offered)
        map_put(workspace->arena, &is_offered, (*node)->hash, *node);
    vec_each (node, &group->needed)
        if (!map_get(&is_offered, (*node)->hash))
            map_put(workspace->arena, &baseline->superseded, (*node)->hash, *node);
}

static Map roots_by_spec(Arena *arena, const Lockfile *lockfile)
{
    Map roots = {0};
    vec_each (root, &lockfile->roots)
        map_put(arena, &roots, root->spec, root->node);
    return roots;
}

bool upgrade_solve(const Upgrade *upgrade, const UpgradeGroup *group, const ResolveOptions *options,
                   Lockfile *out, Err *err)
{
    Workspace *workspace = group->part->workspace;
    Arena *arena = workspace->arena;
    Graph graph = lockfile_graph(arena, group->old);
    Baseline baseline = {.roots = roots_by_spec(arena, group->old), .moves = upgrade->moves};
    *out = (Lockfile){0};
    if (!bind_externals(workspace, &graph, err) ||
        !outdated_find_stale(workspace, group->old, !upgrade->moves.entries.len, &baseline.stale,
                             err))
        return false;
    Nodes in_use = runtime_nodes(arena, graph.roots);
    vec_each (node, &in_use)
        if (map_get(&baseline.stale, (*node)->hash))
            notice(workspace->notices, "%s cannot stay: %s", node_label(arena, *node),
                   (const char *)map_get(&baseline.stale, (*node)->hash));
    supersede(group, &baseline);
    Batches batches = batches_of(group);
    vec_each (batch, &batches) {
        Lockfile solved;
        if (!solve_batch(group->part, batch, baseline, *options, &solved, err))
            return false;
        out->settings = solved.settings;
        vec_extend(arena, &out->roots, &solved.roots);
    }
    return upgrade_report(workspace, &upgrade->moves, group->requests, out, err);
}

bool upgrade_choose_dependents(Env *env, const Lockfile *lockfile, bool is_anywhere, Err *err)
{
    Strs named = env->chosen_groups, chosen = {0};
    Membership membership;
    if (!named.len)
        return true;
    env->chosen_groups = (Strs){0};
    if (!membership_find(env, lockfile, FOR_INSTALL, &membership, err))
        return false;
    vec_each (group, &env->manifest.groups) {
        bool follows = false;
        vec_each (name, &(*group)->needs)
            follows |= strs_contain(named, *name);
        if (strs_contain(named, (*group)->name) ||
            (follows && (is_anywhere || membership_has(&membership, (*group)->name))))
            vec_push(env->workspace->arena, &chosen, (*group)->name);
    }
    env->chosen_groups = chosen;
    return true;
}

static bool commit(Env *env, const Upgrade *upgrade, const Lockfile *before, const Lockfile *after,
                   Err *err)
{
    Timeline timeline;
    if (!generations_open(env, &timeline, err))
        return false;
    if (lockfile_equal(&timeline.lockfile, before) || lockfile_equal(&timeline.lockfile, after))
        return generations_advance(env, &timeline, after, upgrade->cause, err);
    err_record(err, ERR_FAILED, (Loc){0}, "%s was changed during the upgrade", env->lock_path);
    return err_hint(err, "run the upgrade again; what it has built is still installed");
}

bool upgrade_commit(Env *env, const Upgrade *upgrade, const Lockfile *before, const Lockfile *after,
                    Err *err)
{
    LockFile *locks;
    bool ok = env_lock(env, &locks, err) && commit(env, upgrade, before, after, err);
    lock_file_close(locks);
    return ok;
}

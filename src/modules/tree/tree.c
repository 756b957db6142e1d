#include "modules/tree/tree.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "modules/tree/compose.h"
#include "modules/tree/defaults.h"
#include "modules/tree/files.h"
#include "modules/tree/place.h"
#include "modules/tree/workers.h"
#include "spec/distinguish.h"
#include "workspace/ranking.h"

#include <ctype.h>
#include <errno.h>

bool module_tree_open(Workspace *workspace, const char *set, ModuleKind kind, const char *root,
                      ModuleTree *out, Err *err)
{
    Arena *arena = workspace->arena;
    *out = (ModuleTree){.workspace = workspace};
    if (!workspace_need(workspace, NEED_STORE | NEED_HOST, err) ||
        !config_module_settings(arena, &workspace->layout, workspace->config, workspace->notices,
                                set, kind, root ? path_absolute(arena, root) : NULL, &out->settings,
                                err))
        return false;
    if (!out->settings.is_configured)
        return true;
    out->belongs_to_environment = scopes_have_module_set(arena, workspace->environment_scopes, set);
    char *owner = out->belongs_to_environment
                      ? str_fmt(arena, "%s of %s", set, workspace->layout.environment)
                      : str_dup(arena, set);
    /* It goes into a comment, which a line break would end and a backslash would continue. */
    for (char *c = owner; *c; c++)
        if (iscntrl((unsigned char)*c) || *c == '\\')
            *c = '?';
    out->owner = owner;
    return true;
}

static Installs members(const Update *update, Installs all)
{
    if (update->request->adds_all)
        return all;
    Map wanted = {0};
    if (!update->request->drops_others)
        map_each (item, &update->files) {
            const MarkedFile *file = item->value;
            if (update_is_own(update, file))
                map_put(update->arena, &wanted, file->mark.prefix, file);
        }
    vec_each (install, &update->request->added)
        map_put(update->arena, &wanted, install->prefix, install);
    vec_each (install, &update->request->dropped)
        map_put(update->arena, &wanted, install->prefix, NULL);
    Installs installs = {0};
    vec_each (install, &all)
        if (map_get(&wanted, install->prefix))
            vec_push(update->arena, &installs, *install);
    return installs;
}

static void refuse_shared_name(Update *update, const ModuleEntry *entry, const ModuleEntry *rival)
{
    Arena *arena = update->arena;
    Node *pair[] = {entry->install.node, rival->install.node};
    Strs texts = nodes_distinguish(arena, (Nodes){.items = pair, .len = COUNT_OF(pair)}, 0);
    for (size_t i = 0; i < texts.len; i++)
        texts.items[i] = str_fmt(arena, "%s@%s%s", pair[i]->name,
                                 version_format(arena, pair[i]->version), texts.items[i]);
    update_refuse(
        update, entry,
        str_fmt(arena,
                "it would share the name %s with %s; it is '%s' and the other is '%s'; tell "
                "them apart with "
                "'projections', 'suffixes' or 'hash_length', or 'exclude' one",
                entry->name, node_label(arena, pair[1]), texts.items[0], texts.items[1]));
}

static bool may_write(const Update *update, const ModuleEntry *entry)
{
    const MarkedFile *file = map_get(&update->files, entry->path);
    if (!file)
        return !file_exists(entry->path);
    return update_holds_file(update, entry) || update_is_own(update, file) ||
           files_is_orphan(file) ||
           (entry->install.node->external && str_eq(file->mark.prefix, NO_PREFIX));
}

/* A directory in the way may hold nothing but stale modules, which are removed first. */
static bool accept_path(Update *update, const ModuleEntry *entry, ModuleEntries rivals)
{
    if (rivals.len > 1 && !update_holds_file(update, entry)) {
        refuse_shared_name(update, entry, rivals.items[rivals.items[0] == entry]);
        return false;
    }
    if (may_write(update, entry) || file_is_dir(entry->path))
        return true;
    update_refuse(update, entry,
                  str_fmt(update->arena,
                          "%s was not written for it; remove that file, or change the name",
                          entry->path));
    return false;
}

/* A site's `defaults` outrank what its environments have in force. */
static bool find_retired(Update *update)
{
    const ModuleTree *tree = update->tree;
    Holds holds;
    if (!holds_read(tree->workspace->store, &holds, update->err))
        return false;
    vec_each (entry, &update->plan.entries)
        (*entry)->is_retired = ranking_is_retired(&holds, tree->workspace->facts,
                                                  tree->settings.defaults, (*entry)->install.node);
    return true;
}

/* Leaves out the retired entries that would share a path. If all are retired, one keeps its file.
 */
static ModuleEntries without_displaced(const Update *update, ModuleEntries all)
{
    Map claims = {0};
    ModuleEntries kept = {0};
    vec_each (entry, &all) {
        const ModuleEntry *best = map_get(&claims, (*entry)->path);
        if (!best ||
            (best->is_retired && (!(*entry)->is_retired || update_holds_file(update, *entry))))
            map_put(update->arena, &claims, (*entry)->path, *entry);
    }
    vec_each (entry, &all)
        if (!(*entry)->is_retired || map_get(&claims, (*entry)->path) == *entry)
            vec_push(update->arena, &kept, *entry);
    return kept;
}

/* Of the installs that would share a path, only one that has the file already keeps it. The refused
 * ones leave the plan, so that no other module loads them. */
static void settle_paths(Update *update)
{
    Arena *arena = update->arena;
    ModulePlan *plan = &update->plan;
    ModuleEntries all = without_displaced(update, plan->entries);
    Map by_path = {0};
    vec_each (entry, &all)
        entries_group(arena, &by_path, (*entry)->path, *entry);
    plan->entries = (ModuleEntries){0};
    vec_each (item, &all) {
        ModuleEntry *entry = *item;
        if (!accept_path(update, entry, *(ModuleEntries *)map_get(&by_path, entry->path)))
            continue;
        vec_push(arena, &plan->entries, entry);
        entries_group(arena, &plan->by_name, entry->name, entry);
        if (!entry->install.node->external)
            map_put(arena, &plan->by_hash, entry->install.node->hash, entry);
    }
}

static bool is_rc_file(const char *path)
{
    return str_starts(path_base(path), ".modulerc");
}

static bool remove_stale(Update *update, const Map *defaults)
{
    map_each (item, &update->files) {
        if (map_get(&update->staying, item->key) || map_get(defaults, item->key) ||
            !(update_is_own(update, item->value) || files_is_orphan(item->value)))
            continue;
        if (!files_remove(update->tree, item->key, update->err))
            return false;
        if (!is_rc_file(item->key))
            vec_push(update->arena, &update->out->removed, item->key);
    }
    return true;
}

static bool write_module(const Update *update, const ModuleEntry *entry, Err *err)
{
    return files_write(update->tree, entry->install.node->name, entry->path, entry->text,
                       map_get(&update->files, entry->path), err);
}

static const char *write_in_worker(void *context, size_t index)
{
    const Update *update = context;
    Err ignored = err_new(update->arena);
    return write_module(update, update->changed.items[index], &ignored) ? "" : NULL;
}

static bool write_modules(Update *update)
{
    vec_each (item, &update->composed) {
        const ModuleEntry *entry = *item;
        const MarkedFile *old = map_get(&update->files, entry->path);
        update->out->current++;
        /* A file that keeps its text may still need other permissions. */
        if (!old || !str_eq(old->text, entry->text))
            vec_push(update->arena, &update->changed, *item);
        else if (!write_module(update, entry, update->err))
            return false;
        strs_add(update->arena, &update->out->entrances,
                 place_branch(update->tree, entry->branch.top, (Levels){0}).directory);
    }
    update->out->written = update->changed.len;
    Workers *workers = workers_start(update->arena, update->changed.len, write_in_worker, update);
    bool ok = true;
    vec_each (entry, &update->changed)
        ok = ok && (workers_next(workers) || write_module(update, *entry, update->err));
    workers_finish(workers);
    return ok;
}

/* Trees that share a root replace each other's rc files, but never each other's modules. */
static bool is_in_the_way(const Update *update, const char *path, const MarkedFile *old)
{
    if (!old)
        return file_exists(path);
    return !str_eq(old->mark.prefix, NO_PREFIX) && !update_is_own(update, old) &&
           !files_is_orphan(old);
}

static bool write_defaults(Update *update, const Map *defaults)
{
    map_each (item, defaults) {
        const MarkedFile *old = map_get(&update->files, item->key);
        const DirectoryFile *file = item->value;
        if (is_in_the_way(update, item->key, old))
            warning(
                update->tree->workspace->notices,
                "%s was not written for this tree, so it stays and decides what is loaded there",
                item->key);
        else if (!files_write(update->tree, file->package, item->key, file->text, old, update->err))
            return false;
    }
    return true;
}

/* Whether a new module needs a file where there is a directory, or the other way round. */
static bool is_obstructed(const Update *update)
{
    vec_each (entry, &update->composed) {
        struct stat info;
        if (!map_get(&update->files, (*entry)->path) &&
            (lstat((*entry)->path, &info) == 0 || errno == ENOTDIR))
            return true;
    }
    return false;
}

static bool update_locked(Update *update)
{
    const ModuleTree *tree = update->tree;
    Installs all;
    if (!files_scan(tree, &update->files, update->err) ||
        !query_any(&(Query){.workspace = tree->workspace}, (Specs){0}, &all, update->err))
        return false;
    vec_each (install, &all)
        map_put(update->arena, &update->installed, install->prefix, install);
    if (!place_all(tree, members(update, all), &update->plan, update->err) || !find_retired(update))
        return false;
    settle_paths(update);
    if (!update_compose(update))
        return false;
    Map defaults = defaults_files(tree, update->plan.entries);
    /* The old modules go last if they can, so that a package has one at every moment. */
    bool removes_first = is_obstructed(update);
    return (!removes_first || remove_stale(update, &defaults)) && write_modules(update) &&
           write_defaults(update, &defaults) && (removes_first || remove_stale(update, &defaults));
}

/* Concurrent installs update the same configured tree, so they take turns. */
static bool lock_tree(const ModuleTree *tree, LockFile **out, Err *err)
{
    Arena *arena = tree->workspace->arena;
    *out = lock_file_new(arena, path_join(arena, tree->settings.root, ".hpcpkg.lock"),
                         tree->workspace->notices);
    if (!tree->settings.is_configured)
        return true;
    if (!files_make_root(tree, err))
        return false;
    mode_t before = dir_umask(tree->settings.root);
    bool ok = lock_wait(*out, "the module tree", err);
    umask(before);
    return ok;
}

bool module_tree_update(const ModuleTree *tree, const TreeRequest *request, TreeOutcome *out,
                        Err *err)
{
    Update update = {tree->workspace->arena, tree, request, .out = out, .err = err};
    LockFile *lock;
    *out = (TreeOutcome){0};
    bool ok = lock_tree(tree, &lock, err) && update_locked(&update);
    lock_file_close(lock);
    return ok;
}

bool module_tree_find(const ModuleTree *tree, const Install *install, ModuleEntry *out, Err *err)
{
    if (!place_install(tree, install, out, err))
        return false;
    const MarkedFile *file = files_read(tree, out->path);
    if (file && str_eq(file->mark.prefix, install->prefix))
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%s has no module in %s",
               node_label(tree->workspace->arena, install->node), tree->settings.root);
    return place_is_excluded(tree, install)
               ? err_hint(err, "config excludes it; list it under 'include' to give it one")
               : err_hint(err, "'hpcpkg module %s refresh' writes it",
                          module_kind_name(tree->settings.kind));
}

static bool follow(const Query *query, const EnabledModules *enabled, bool checks_all,
                   size_t *refused, Err *err)
{
    Workspace *workspace = query->workspace;
    ModuleTree tree;
    TreeOutcome outcome;
    if (!module_tree_open(workspace, enabled->set, enabled->kind, NULL, &tree, err))
        return false;
    TreeRequest request = {.adds_all = !tree.belongs_to_environment,
                           .drops_others = true,
                           .touched = checks_all ? NULL : store_touched(workspace->store)};
    if ((!request.adds_all && !query_any(query, (Specs){0}, &request.added, err)) ||
        !module_tree_update(&tree, &request, &outcome, err))
        return false;
    if (outcome.written || outcome.removed.len)
        notice(workspace->notices, "Modules in %s: %zu written, %zu removed", tree.settings.root,
               outcome.written, outcome.removed.len);
    vec_each (node, &outcome.refused)
        *refused += map_get(store_touched(workspace->store), (*node)->hash) != NULL;
    return true;
}

bool module_trees_follow(const Query *query, bool checks_all, Err *err)
{
    EnabledModulesList trees;
    size_t refused = 0;
    bool ok =
        config_enabled_modules(query->workspace->arena, query->workspace->config, &trees, err);
    vec_each (enabled, &trees)
        ok = ok && follow(query, enabled, checks_all, &refused, err);
    if (!ok)
        return err_context(err, "the store is up to date, but its modules are not");
    return !refused || err_fail(err,
                                "the packages are installed, but %zu of their modules could "
                                "not be written",
                                refused);
}

#include "modules/tree/tree.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "modules/tree/content.h"
#include "modules/tree/defaults.h"
#include "modules/tree/files.h"
#include "modules/tree/place.h"
#include "spec/distinguish.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    const ModuleTree *tree;
    const TreeRequest *request;
    Map files;     /* from files_scan */
    Map installed; /* prefix to Install, for the whole store */
    ModulePlan plan;
    ModuleEntries composed; /* those whose text was made anew */
    Map staying;            /* the path of each module that stays to its ModuleEntry */
    TreeOutcome *out;
    Err *err;
} Update;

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

/* Sets, environments and stores may share a root. A set takes over the files that were written
 * before there was config. */
static bool is_own(const Update *update, const MarkedFile *file)
{
    return (!file->mark.owner || str_eq(file->mark.owner, update->tree->owner)) &&
           (str_eq(file->mark.prefix, NO_PREFIX) || map_get(&update->installed, file->mark.prefix));
}

static bool is_orphan(const MarkedFile *file)
{
    return *file->mark.prefix == '/' && file_is_absent(file->mark.prefix);
}

static Installs members(const Update *update, Installs all)
{
    if (update->request->adds_all)
        return all;
    Map wanted = {0};
    if (!update->request->drops_others)
        map_each (item, &update->files) {
            const MarkedFile *file = item->value;
            if (is_own(update, file))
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

static void refuse(Update *update, const ModuleEntry *entry, const char *reason)
{
    warning(update->tree->workspace->notices, "cannot write a module for %s: %s",
            node_label(update->arena, entry->install.node), reason);
    vec_push(update->arena, &update->out->refused, entry->install.node);
}

static bool holds_file(const Update *update, const ModuleEntry *entry)
{
    const MarkedFile *file = map_get(&update->files, entry->path);
    return file && str_eq(file->mark.prefix, entry->install.prefix);
}

static void add_to_group(Arena *arena, Map *groups, const char *key, ModuleEntry *entry)
{
    ModuleEntries *group = map_get(groups, key);
    if (!group) {
        group = arena_make(arena, ModuleEntries);
        map_put(arena, groups, key, group);
    }
    vec_push(arena, group, entry);
}

static void refuse_shared_name(Update *update, const ModuleEntry *entry, const ModuleEntry *rival)
{
    Arena *arena = update->arena;
    Node *pair[] = {entry->install.node, rival->install.node};
    Strs texts = nodes_distinguish(arena, (Nodes){.items = pair, .len = COUNT_OF(pair)}, 0);
    for (size_t i = 0; i < texts.len; i++)
        texts.items[i] =
            str_fmt(arena, "%s@%s%s", pair[i]->name, pair[i]->version.text, texts.items[i]);
    refuse(update, entry,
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
    return holds_file(update, entry) || is_own(update, file) || is_orphan(file) ||
           (entry->install.node->external && str_eq(file->mark.prefix, NO_PREFIX));
}

/* A directory in the way may hold nothing but stale modules, which are removed first. */
static bool accept_path(Update *update, const ModuleEntry *entry, ModuleEntries rivals)
{
    if (rivals.len > 1 && !holds_file(update, entry)) {
        refuse_shared_name(update, entry, rivals.items[rivals.items[0] == entry]);
        return false;
    }
    if (may_write(update, entry) || file_is_dir(entry->path))
        return true;
    refuse(update, entry,
           str_fmt(update->arena, "%s was not written for it; remove that file, or change the name",
                   entry->path));
    return false;
}

/* Of the installs that would share a path, only one that has the file already keeps it. The refused
 * ones leave the plan, so that no other module loads them. */
static void settle_paths(Update *update)
{
    Arena *arena = update->arena;
    ModulePlan *plan = &update->plan;
    ModuleEntries all = plan->entries;
    Map by_path = {0};
    vec_each (entry, &all)
        add_to_group(arena, &by_path, (*entry)->path, *entry);
    plan->entries = (ModuleEntries){0};
    vec_each (item, &all) {
        ModuleEntry *entry = *item;
        if (!accept_path(update, entry, *(ModuleEntries *)map_get(&by_path, entry->path)))
            continue;
        vec_push(arena, &plan->entries, entry);
        add_to_group(arena, &plan->by_name, entry->name, entry);
        if (!entry->install.node->external)
            map_put(arena, &plan->by_hash, entry->install.node->hash, entry);
    }
}

/* Finds the packages that have gained, lost or changed a build. Returns false if a module has gone
 * for another reason than this command, since its file does not say which package it was. */
static bool find_changed_packages(const Update *update, Map *names)
{
    Arena *arena = update->arena;
    const Map *touched = update->request->touched;
    Map planned = {0};
    map_each (item, touched)
        map_put(arena, names, ((const Node *)item->value)->name, item->value);
    vec_each (item, &update->plan.entries) {
        const ModuleEntry *entry = *item;
        map_put(arena, &planned, entry->path, entry);
        if (!entry->install.node->external && !holds_file(update, entry))
            map_put(arena, names, entry->install.node->name, entry);
    }
    map_each (item, &update->files) {
        const MarkedFile *file = item->value;
        const char *prefix = file->mark.prefix;
        if (!map_get(&planned, item->key) && strlen(prefix) > HASH_LENGTH &&
            !map_get(touched, prefix + strlen(prefix) - HASH_LENGTH) &&
            (is_own(update, file) || is_orphan(file)))
            return false;
    }
    return true;
}

/* Whether the node, or something that it links or runs, is of one of those packages. */
static bool involves(Arena *arena, const Node *node, const Map *names, Map *verdicts)
{
    const MapEntry *known = map_find(verdicts, node->hash);
    if (known)
        return known->value != NULL;
    bool found = map_get(names, node->name) != NULL;
    vec_each (edge, &node->edges)
        found =
            found || ((edge->types & DEP_RUNTIME) && involves(arena, edge->node, names, verdicts));
    map_put(arena, verdicts, node->hash, found ? node : NULL);
    return found;
}

/* The modules whose text may change. A module depends on the other builds of its package, on the
 * modules of its dependencies and, if it fills a level, on what is below that. */
static ModuleEntries affected_entries(const Update *update)
{
    Map names = {0}, verdicts = {0};
    if (!update->request->touched || !find_changed_packages(update, &names))
        return update->plan.entries;
    ModuleEntries affected = {0};
    vec_each (entry, &update->plan.entries)
        if ((*entry)->filled.len ||
            involves(update->arena, (*entry)->install.node, &names, &verdicts))
            vec_push(update->arena, &affected, *entry);
    return affected;
}

/* Gives each entry what tells it from the other builds of its version. */
static void describe(const Update *update, ModuleEntries entries)
{
    Arena *arena = update->arena;
    Map wanted = {0}, versions = {0};
    vec_each (entry, &entries)
        map_put(arena, &wanted, (*entry)->install.node->name, *entry);
    vec_each (entry, &update->plan.entries) {
        const Node *node = (*entry)->install.node;
        if (map_get(&wanted, node->name))
            add_to_group(arena, &versions, str_fmt(arena, "%s@%s", node->name, node->version.text),
                         *entry);
    }
    map_each (version, &versions) {
        const ModuleEntries *builds = version->value;
        Nodes nodes = {0};
        vec_each (entry, builds)
            vec_push(arena, &nodes, (*entry)->install.node);
        Strs texts = nodes_distinguish(arena, nodes, SHOW_VARIANTS | SHOW_FLAGS | SHOW_STACK);
        for (size_t i = 0; i < texts.len; i++)
            builds->items[i]->description = texts.items[i];
    }
}

/* All texts are made before any is written, so a fault in config changes nothing. A broken install
 * keeps the module that it has, and the others still get theirs. */
static bool compose(Update *update)
{
    Composer composer = {update->tree, &update->plan,
                         .runtime = {.workspace = update->tree->workspace}};
    ModuleEntries affected = affected_entries(update), kept = {0};
    describe(update, affected);
    vec_each (entry, &affected) {
        Err problem = err_new(update->arena);
        if (content_text(&composer, *entry, &(*entry)->text, &problem))
            continue;
        if (problem.kind == ERR_USAGE) {
            *update->err = problem;
            return false;
        }
        refuse(update, *entry, problem.message);
    }
    vec_each (item, &update->plan.entries) {
        ModuleEntry *entry = *item;
        if (entry->text)
            vec_push(update->arena, &update->composed, entry);
        else if (holds_file(update, entry))
            entry->text = ((const MarkedFile *)map_get(&update->files, entry->path))->text;
        else
            continue;
        map_put(update->arena, &update->staying, entry->path, entry);
        vec_push(update->arena, &kept, entry);
    }
    update->plan.entries = kept;
    return true;
}

static bool is_rc_file(const char *path)
{
    return str_starts(path_base(path), ".modulerc");
}

static bool remove_stale(Update *update, const Map *defaults)
{
    map_each (item, &update->files) {
        if (map_get(&update->staying, item->key) || map_get(defaults, item->key) ||
            !(is_own(update, item->value) || is_orphan(item->value)))
            continue;
        if (!files_remove(update->tree, item->key, update->err))
            return false;
        if (!is_rc_file(item->key))
            vec_push(update->arena, &update->out->removed, item->key);
    }
    return true;
}

static bool write_modules(Update *update)
{
    vec_each (item, &update->composed) {
        const ModuleEntry *entry = *item;
        const char *text = entry->text;
        const MarkedFile *old = map_get(&update->files, entry->path);
        if (!files_write(update->tree, entry->install.node->name, entry->path, text, old,
                         update->err))
            return false;
        update->out->current++;
        update->out->written += !old || !str_eq(old->text, text);
        strs_add(update->arena, &update->out->entrances,
                 place_branch(update->tree, entry->branch.top, (Levels){0}).directory);
    }
    return true;
}

static bool write_defaults(Update *update, const Map *defaults)
{
    map_each (item, defaults) {
        const MarkedFile *old = map_get(&update->files, item->key);
        const DirectoryFile *file = item->value;
        if (!old && file_exists(item->key))
            warning(update->tree->workspace->notices,
                    "%s was not written by hpcpkg, so it decides what is default and hidden there",
                    item->key);
        else if (!files_write(update->tree, file->package, item->key, file->text, old, update->err))
            return false;
    }
    return true;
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
    if (!place_all(tree, members(update, all), &update->plan, update->err))
        return false;
    settle_paths(update);
    if (!compose(update))
        return false;
    Map defaults = defaults_files(tree, update->plan.entries);
    return remove_stale(update, &defaults) && write_modules(update) &&
           write_defaults(update, &defaults);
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

static bool follow(const Query *query, const EnabledModules *enabled, size_t *refused, Err *err)
{
    Workspace *workspace = query->workspace;
    ModuleTree tree;
    TreeOutcome outcome;
    if (!module_tree_open(workspace, enabled->set, enabled->kind, NULL, &tree, err))
        return false;
    TreeRequest request = {.adds_all = !tree.belongs_to_environment,
                           .drops_others = true,
                           .touched = store_touched(workspace->store)};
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

bool module_trees_follow(const Query *query, Err *err)
{
    EnabledModulesList trees;
    size_t refused = 0;
    bool ok =
        config_enabled_modules(query->workspace->arena, query->workspace->config, &trees, err);
    vec_each (enabled, &trees)
        ok = ok && follow(query, enabled, &refused, err);
    if (!ok)
        return err_context(err, "the store is up to date, but its modules are not");
    return !refused || err_fail(err,
                                "the packages are installed, but %zu of their modules could "
                                "not be written",
                                refused);
}

#include "env/runtime.h"

#include "base/path.h"
#include "build/external_env.h"
#include "build/run_env.h"
#include "config/external_settings.h"
#include "resolve/bind.h"

typedef struct {
    Arena *arena; /* for the result and what leads to it */
    Workspace *workspace;
    RuntimeCache *cache;
    Nodes nodes;
    Changes *changes;
    Strs without_recipe;
    Err *err;
} Runtime;

/* What one package adds, whatever it is loaded with. */
typedef struct {
    Changes search_paths;
    RunEnv env;
} Contribution;

static void add_after_dependencies(Arena *arena, Node *node, Map *ordered)
{
    if (map_get(ordered, node->hash))
        return;
    vec_each (edge, &node->edges)
        if (edge->types & DEP_RUNTIME)
            add_after_dependencies(arena, edge->node, ordered);
    map_put(arena, ordered, node->hash, node);
}

/* Returns those of `ordered` from an index on, with the externals first. */
static Nodes by_priority(Arena *arena, const Map *ordered, size_t start)
{
    Nodes nodes = {0}, built = {0};
    for (size_t i = start; i < ordered->entries.len; i++) {
        Node *node = ordered->entries.items[i].value;
        Nodes *list = node->external ? &nodes : &built;
        vec_push(arena, list, node);
    }
    vec_extend(arena, &nodes, &built);
    return nodes;
}

Nodes runtime_nodes(Arena *arena, Nodes roots)
{
    Map ordered = {0};
    vec_each (root, &roots)
        add_after_dependencies(arena, *root, &ordered);
    return by_priority(arena, &ordered, 0);
}

static bool has_run_env(const Recipe *recipe)
{
    vec_each (block, &recipe->blocks)
        if (block->rules->run_env.len)
            return true;
    return false;
}

/* Whether a directory holds driver stubs. A stub that is loaded instead of the driver makes every
 * call fail. */
static bool holds_stubs(const Runtime *runtime, Strs link_only, const char *path)
{
    Arena *arena = runtime->arena;
    if (*path != '/')
        return false;
    path = path_absolute(arena, path);
    vec_each (node, &runtime->nodes)
        if (str_eq(map_get(&(*node)->attributes, "stubs"), path))
            return true;
    return str_eq(path_base(path), "stubs") || strs_contain(link_only, path);
}

static void add_without_stubs(Runtime *runtime, const char *owner, Change change, Strs link_only)
{
    Arena *arena = runtime->arena;
    Strs elements = str_split(arena, change.value ? change.value : "", ':'), kept = {0};
    vec_each (element, &elements) {
        if (holds_stubs(runtime, link_only, *element))
            warning(runtime->workspace->notices, "%s is left out of %s for %s: it has driver stubs",
                    *element, change.name, owner);
        else
            vec_push(arena, &kept, *element);
    }
    if (kept.len < elements.len)
        change.value = strs_join(arena, kept, ":");
    if (kept.len || !elements.len)
        vec_push(arena, runtime->changes, change);
}

/* For an external, and for an install that has no record of its variables. */
static bool ask_recipe(Runtime *runtime, const Node *node, RunEnv *out)
{
    Workspace *workspace = runtime->workspace;
    const Recipe *recipe;
    *out = (RunEnv){0};
    if (node->external && path_is_system(node->external))
        return true;
    if (!workspace_need(workspace, NEED_REPOS, runtime->err) ||
        !repos_find_for(workspace->repos, node, &recipe, runtime->err))
        return false;
    if (!recipe && !node->external)
        strs_add(workspace->arena, &runtime->without_recipe, node->name);
    /* Most recipes have no run_env, so return before the host's facts have to be loaded. */
    if (!recipe || !has_run_env(recipe))
        return true;
    if (!workspace_need(workspace, NEED_HOST, runtime->err))
        return false;
    BuildSite site = workspace_build_site(workspace, 1);
    return run_env_of_recipe(workspace->arena, &site, node, out, runtime->err);
}

static bool check_installed(Runtime *runtime, Node *node)
{
    Workspace *workspace = runtime->workspace;
    const Map *listed = runtime->cache->listed;
    bool is_installed = listed && map_get(listed, store_prefix(workspace->store, node));
    if (!is_installed && !store_has(workspace->store, node, &is_installed, runtime->err))
        return false;
    if (is_installed)
        return store_check_in_place(workspace->store, node, runtime->err);
    const char *label = node_label(workspace->arena, node);
    if (node->external) {
        err_record(runtime->err, ERR_FAILED, (Loc){0}, "the external %s is no longer at %s", label,
                   node->external);
        return err_hint(runtime->err, "restore it, or declare where it is now and install again");
    }
    err_record(runtime->err, ERR_FAILED, (Loc){0}, "%s is needed, but is not installed", label);
    return err_hint(runtime->err,
                    "to restore it, run 'hpcpkg install' on the package that depends on it");
}

/* Externals with one hash may be in different places. */
static const char *cache_key(Arena *arena, const Node *node)
{
    return node->external ? str_fmt(arena, "%s%s", node->hash, node->external) : node->hash;
}

/* Returns NULL on failure, which is not remembered. */
static const Contribution *contribution_of(Runtime *runtime, Node *node)
{
    Workspace *workspace = runtime->workspace;
    Arena *arena = workspace->arena;
    Contribution *found = map_get(&runtime->cache->packages, cache_key(runtime->arena, node));
    if (found)
        return found;
    found = arena_make(arena, Contribution);
    bool is_recorded = false;
    if (!check_installed(runtime, node) ||
        (!node->external &&
         !run_env_read(arena, workspace->store, node, &found->env, &is_recorded, runtime->err)) ||
        (!is_recorded && !ask_recipe(runtime, node, &found->env)))
        return NULL;
    const char *prefix = store_prefix(workspace->store, node);
    if (!path_is_system(prefix) && !changes_add_prefix(arena, &found->search_paths, prefix, true)) {
        err_record_errno(runtime->err, "cannot examine %s", prefix);
        return NULL;
    }
    map_put(arena, &runtime->cache->packages, cache_key(arena, node), found);
    return found;
}

/* Python takes a package from one directory, so packages that share one, as plugins do, are whole
 * only in the view. The prefixes stay behind it, for what the view leaves out. */
static void add_python_path_of_view(const Runtime *runtime, const char *view)
{
    Arena *arena = runtime->workspace->arena;
    Strs directories = {0};
    vec_each (change, runtime->changes) {
        if (change->kind != CHANGE_PREPEND || !str_eq(change->name, "PYTHONPATH"))
            continue;
        vec_each (node, &runtime->nodes) {
            const char *prefix = store_prefix(runtime->workspace->store, *node);
            if (!(*node)->external && path_within(change->value, prefix))
                strs_add(arena, &directories,
                         str_fmt(arena, "%s%s", view, change->value + strlen(prefix)));
        }
    }
    vec_each (directory, &directories)
        vec_push(arena, runtime->changes,
                 (Change){CHANGE_PREPEND, "PYTHONPATH", .value = *directory});
}

static bool config_lists_modules(const Config *config, const char *name)
{
    const PackageConfig *package = config_package(config, name);
    if (package)
        vec_each (external, &package->externals)
            if (external->modules.len)
                return true;
    vec_each (external, &config->externals_by_module)
        if (str_eq(external->spec->name, name))
            return true;
    return false;
}

/* Sites rename their modules, so config's list has priority over the one that was recorded. */
static bool follow_config(Runtime *runtime, Node **node)
{
    Workspace *workspace = runtime->workspace;
    if (!map_get(&(*node)->attributes, SETTING_MODULES) &&
        !config_lists_modules(workspace->config, (*node)->name))
        return true;
    if (!workspace_need(workspace, NEED_DETECTED, runtime->err))
        return false;
    const External *listed = bind_find(workspace, *node);
    if (listed && str_eq(listed->prefix, (*node)->external)) {
        *node = arena_copy(workspace->arena, *node, sizeof **node);
        (*node)->attributes = listed->attributes;
    }
    return true;
}

/* Finding out what modules do takes two runs of the module command. */
static bool external_settings(Runtime *runtime, Nodes nodes, Changes *out)
{
    Arena *arena = runtime->workspace->arena;
    Nodes externals = {0};
    Buf key = {.arena = runtime->arena};
    vec_each (item, &nodes) {
        Node *node = *item;
        if (!node->external)
            continue;
        if (!follow_config(runtime, &node))
            return false;
        vec_push(runtime->arena, &externals, node);
        const char *modules = map_get(&node->attributes, SETTING_MODULES);
        if (modules)
            buf_fmt(&key, "%s ", modules);
    }
    Changes *effects = map_get(&runtime->cache->effects, buf_text(&key));
    if (!effects) {
        effects = arena_make(arena, Changes);
        if (!external_env_add_modules(arena, externals, effects, runtime->err))
            return false;
        map_put(arena, &runtime->cache->effects, str_dup(arena, buf_text(&key)), effects);
    }
    *out = (Changes){0};
    vec_extend(runtime->arena, out, effects);
    external_env_add_stated(runtime->arena, externals, out);
    return true;
}

/* Adds the settings of the externals, and then what each of `nodes` contributes. */
static bool add_changes(Runtime *runtime, Changes settings, Nodes nodes, const char *view)
{
    Arena *arena = runtime->arena;
    const Contribution **found = arena_array(arena, nodes.len, sizeof *found);
    vec_each (change, &settings)
        add_without_stubs(runtime, "an external", *change, (Strs){0});
    for (size_t i = 0; i < nodes.len; i++) {
        found[i] = contribution_of(runtime, nodes.items[i]);
        if (!found[i])
            return false;
        if (!view || nodes.items[i]->external)
            vec_extend(arena, runtime->changes, &found[i]->search_paths);
    }
    /* A view may be filled later, so all of its directories count. */
    if (view)
        changes_add_prefix(arena, runtime->changes, view, false);
    for (size_t i = 0; i < nodes.len; i++)
        vec_each (change, &found[i]->env.changes)
            add_without_stubs(runtime, nodes.items[i]->name, *change, found[i]->env.link_only);
    if (view)
        add_python_path_of_view(runtime, view);
    if (runtime->without_recipe.len)
        warning(runtime->workspace->notices,
                "no recipe was found for %s, so the variables from run_env are not set",
                strs_join(arena, runtime->without_recipe, ", "));
    return true;
}

bool runtime_changes(Workspace *workspace, Nodes roots, const char *view, Changes *out, Err *err)
{
    Arena *arena = workspace->arena;
    RuntimeCache cache = {.workspace = workspace};
    Runtime runtime = {arena, workspace, &cache, runtime_nodes(arena, roots), out, .err = err};
    Changes settings;
    *out = (Changes){0};
    return workspace_need(workspace, NEED_STORE, err) &&
           external_settings(&runtime, runtime.nodes, &settings) &&
           add_changes(&runtime, settings, runtime.nodes, view);
}

bool runtime_changes_beside(Arena *arena, RuntimeCache *cache, Node *root, Nodes loaded,
                            Changes *out, Nodes *nodes, Err *err)
{
    Map ordered = {0};
    vec_each (node, &loaded)
        add_after_dependencies(arena, *node, &ordered);
    Nodes covered = by_priority(arena, &ordered, 0);
    add_after_dependencies(arena, root, &ordered);
    *nodes = by_priority(arena, &ordered, covered.len);
    Runtime runtime = {arena, cache->workspace, cache, by_priority(arena, &ordered, 0),
                       out,   .err = err};
    Changes settings, theirs;
    *out = (Changes){0};
    vec_each (node, &covered)
        if (!contribution_of(&runtime, *node))
            return false;
    if (!external_settings(&runtime, runtime.nodes, &settings) ||
        !external_settings(&runtime, covered, &theirs))
        return false;
    vec_each (change, &theirs)
        changes_remove(&settings, change);
    return add_changes(&runtime, settings, *nodes, NULL);
}

#include "env/group.h"

#include "config/stated_host.h"

typedef struct {
    Arena *arena;
    const Notices *printed;
    Map seen;
} Warnings;

static void emit_once(void *context, NoticeLevel level, const char *text)
{
    Warnings *warnings = context;
    if (level == NOTICE_WARNING && map_find(&warnings->seen, text))
        return;
    if (level == NOTICE_WARNING)
        map_put(warnings->arena, &warnings->seen, str_dup(warnings->arena, text), NULL);
    warnings->printed->emit(warnings->printed->context, level, text);
}

void group_warn_once(Workspace *workspace)
{
    Arena *arena = workspace->arena;
    Warnings *warnings = arena_make(arena, Warnings);
    *warnings = (Warnings){.arena = arena, .printed = workspace->notices};
    if (workspace->notices)
        workspace->notices = arena_copy(arena, &(Notices){emit_once, warnings}, sizeof(Notices));
}

/* A partition's `host` ranks above every scope, since the others describe the machine that runs the
 * command. That machine's tools are of no use on another OS or CPU family. */
static bool become_partition(Workspace *workspace, const EnvGroup *group, Err *err)
{
    Host *real;
    stated_host_overlay(workspace->arena, &workspace->config->host, &group->host);
    if (!workspace_need(workspace, NEED_HOST, err) ||
        !host_open(workspace->arena, &(HostOptions){.data_root = workspace->layout.data_root},
                   &real, err))
        return false;
    const Facts *here = host_facts(real), *there = workspace->facts;
    workspace->config->detect &=
        str_eq(here->os, there->os) &&
        str_eq(facts_family(here, here->target), facts_family(there, there->target));
    return true;
}

static bool open_workspace(Env *env, const EnvGroup *group, Workspace **out, Err *err)
{
    Workspace *whole = env->workspace;
    *out = group->has_own_config ? map_get(&env->group_workspaces, group->name) : whole;
    if (*out)
        return true;
    *out = workspace_derive(whole, group->scopes);
    (*out)->group = group->name;
    if (!workspace_need(*out, NEED_CONFIG, err) ||
        (group->partition && !become_partition(*out, group, err)))
        return false;
    map_put(whole->arena, &env->group_workspaces, group->name, *out);
    return true;
}

bool group_open(Env *env, const EnvGroup *group, Env **out, Err *err)
{
    Arena *arena = env->workspace->arena;
    *out = env;
    if (!env->manifest.has_groups)
        return true;
    Env *part = *out = arena_make(arena, Env);
    *part = (Env){.manifest = env->manifest, .lock_path = env->lock_path};
    Doc *body = doc_new(arena, DOC_MAP);
    vec_extend(arena, &body->entries, &env->manifest.body->entries);
    doc_put(arena, body, "specs", group->specs);
    part->manifest.body = body;
    part->manifest.scopes = group->scopes;
    part->manifest.has_groups = false;
    return open_workspace(env, group, &part->workspace, err);
}

bool group_blame(const Env *env, const EnvGroup *group, Err *err)
{
    return env->manifest.has_groups && err->message &&
           err_context(err, "in the group %s", group->name);
}

bool group_choose(Env *env, Strs names, Err *err)
{
    vec_each (name, &names)
        if (!env_manifest_group(&env->manifest, *name))
            return env_manifest_refuse_group(&env->manifest, *name, (Loc){0}, err);
    env->chosen_groups = names;
    return true;
}

bool group_is_chosen(const Env *env, const EnvGroup *group)
{
    return !env->chosen_groups.len || strs_contain(env->chosen_groups, group->name);
}

EnvGroups group_chosen_with_needs(const Env *env)
{
    Arena *arena = env->workspace->arena;
    Strs needed = {0};
    EnvGroups groups = {0};
    vec_each (group, &env->manifest.groups)
        if (group_is_chosen(env, *group))
            vec_extend(arena, &needed, &(*group)->needs);
    vec_each (group, &env->manifest.groups)
        if (group_is_chosen(env, *group) || strs_contain(needed, (*group)->name))
            vec_push(arena, &groups, *group);
    return groups;
}

Lockfile group_chosen_part(const Env *env, const Lockfile *lockfile)
{
    Lockfile part = {0};
    vec_each (name, &env->chosen_groups)
        lockfile_add_group(env->workspace->arena, &part, lockfile_group(lockfile, *name));
    return env->chosen_groups.len ? part : *lockfile;
}

void group_note_workspace(Env *env, const EnvGroup *group, Workspace *workspace, const Graph *graph)
{
    if (!env->manifest.has_groups || !group_is_chosen(env, group))
        return;
    Nodes nodes = graph_nodes(workspace->arena, graph);
    vec_each (node, &nodes)
        if (!map_get(&env->node_workspaces, (*node)->hash))
            map_put(workspace->arena, &env->node_workspaces, (*node)->hash, workspace);
}

Workspace *group_workspace_of(const Env *env, const Node *node, Workspace *otherwise)
{
    Workspace *workspace = env ? map_get(&env->node_workspaces, node->hash) : NULL;
    return workspace ? workspace : otherwise;
}

void group_lock(const Env *env, LockedGroup locked, Lockfile *lockfile)
{
    if (!env->manifest.has_groups)
        *lockfile = locked.lock;
    else if (locked.lock.settings)
        lockfile_add_group(env->workspace->arena, lockfile, locked);
}

static Graph needed_graph(Arena *arena, const EnvGroup *group, const Lockfile *lockfile)
{
    Lockfile needed = {0};
    vec_each (name, &group->needs)
        lockfile_add_group(arena, &needed, lockfile_group(lockfile, *name));
    return lockfile_graph(arena, &needed);
}

Nodes group_needed_builds(Arena *arena, const EnvGroup *group, const Lockfile *lockfile)
{
    Graph graph = needed_graph(arena, group, lockfile);
    Nodes all = graph_nodes(arena, &graph), built = {0};
    vec_each (node, &all)
        if (!(*node)->external)
            vec_push(arena, &built, *node);
    return built;
}

/* `name` is the root's own, or that of a virtual which it provides. */
static void prefer_root(Workspace *workspace, const char *name, const Node *root, Loc loc)
{
    Arena *arena = workspace->arena;
    Spec *spec = arena_make(arena, Spec);
    *spec = (Spec){.name = root->name, .versions = range_exact(arena, root->version), .loc = loc};
    spec->text = spec_format(arena, spec);
    Requirement preference = {.loc = loc};
    vec_push(arena, &preference.specs, spec);
    PackageConfig *package = config_package_entry(arena, workspace->config, name);
    vec_push(arena, &package->prefer, preference);
}

/* An external would otherwise win over the compiler or the tool that was built for this group. The
 * preferences rank below config's own, and the group that is needed last comes first. */
void group_offer_needs(Workspace *workspace, const EnvGroup *group, const Lockfile *lockfile)
{
    Arena *arena = workspace->arena;
    Graph graph = needed_graph(arena, group, lockfile);
    workspace->offered = group_needed_builds(arena, group, lockfile);
    for (size_t i = graph.roots.len; i-- > 0;) {
        const Node *root = graph.roots.items[i];
        prefer_root(workspace, root->name, root, group->loc);
        vec_each (provision, &root->provides)
            prefer_root(workspace, provision->name, root, group->loc);
    }
}

static Map by_hash(Arena *arena, Nodes nodes)
{
    Map map = {0};
    vec_each (node, &nodes)
        map_put(arena, &map, (*node)->hash, *node);
    return map;
}

static bool uses_lost_node(Arena *arena, Node *root, const Map *before, const Map *now)
{
    Graph graph = graph_of(arena, root);
    Nodes nodes = graph_nodes(arena, &graph);
    vec_each (node, &nodes)
        if (map_get(before, (*node)->hash) && !map_get(now, (*node)->hash))
            return true;
    return false;
}

Lockfile group_still_valid(const Env *env, const EnvGroup *group, const Lockfile *old,
                           const Lockfile *solved)
{
    Arena *arena = env->workspace->arena;
    LockedGroup locked = lockfile_group(old, group->name);
    if (!str_eq(locked.host, group->host_text)) {
        if (locked.lock.roots.len)
            notice(env->workspace->notices,
                   "The host of the group %s has changed, so its specs are concretized again",
                   group->name);
        return (Lockfile){0};
    }
    Map before = by_hash(arena, group_needed_builds(arena, group, old));
    Map now = by_hash(arena, group_needed_builds(arena, group, solved));
    Lockfile valid = {.settings = locked.lock.settings};
    vec_each (root, &locked.lock.roots)
        if (!before.entries.len || !uses_lost_node(arena, root->node, &before, &now))
            vec_push(arena, &valid.roots, *root);
    return valid;
}

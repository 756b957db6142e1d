#include "publish/publish.h"

#include "base/file.h"
#include "base/path.h"
#include "build/scope.h"
#include "cache/push.h"
#include "cache/strays.h"
#include "resolve/identity.h"
#include "spec/spec.h"

static bool read_outputs(const Scope *scope, Outputs *out, Err *err)
{
    vec_each (setting, &scope->rules.outputs) {
        Output output = {.name = setting->name};
        if (!spec_name_is_valid(output.name))
            return err_fail(err, "'%s' cannot be the name of an output", output.name);
        if (!scope_expand_all(scope, &setting->values, &output.patterns, err))
            return false;
        vec_push(scope->arena, out, output);
    }
    return true;
}

/* The recipe says what the outputs are, and which device code there has to be. */
static bool consult_recipe(Workspace *workspace, Push *push, Err *err)
{
    Arena *arena = workspace->arena;
    BuildSite site = workspace_build_site(workspace, 1);
    Scope scope;
    DeviceRules rules;
    if (!scope_open(arena, &site, push->node, &scope, err))
        return false;
    if (!scope.recipe) {
        err_record(err, ERR_FAILED, (Loc){0}, "without its recipe, it cannot be checked");
        return err_hint(err, "name the repository that has it, with --repo");
    }
    return read_outputs(&scope, &push->outputs, err) && plan_device_rules(&scope, &rules, err) &&
           device_check(arena, push->prefix, &rules, NULL, err);
}

static bool warn_of_strays(Workspace *workspace, const Push *push, Err *err)
{
    enum { MOST_SHOWN = 5 };
    Arena *arena = workspace->arena;
    Graph graph = graph_of(arena, push->node);
    Nodes nodes = graph_nodes(arena, &graph);
    Strs known = {0}, strays;
    vec_each (node, &nodes) {
        const char *prefix = path_absolute(arena, store_prefix(workspace->store, *node));
        const char *real = file_real_path(arena, prefix);
        vec_push(arena, &known, prefix);
        vec_push(arena, &known, real ? real : prefix);
    }
    if (!strays_find(arena, push->prefix, known, &strays, err))
        return false;
    if (strays.len > MOST_SHOWN) {
        strays.items[MOST_SHOWN] = str_fmt(arena, "and %zu more", strays.len - MOST_SHOWN);
        strays.len = MOST_SHOWN + 1;
    }
    if (strays.len)
        warning(workspace->notices,
                "%s names paths outside its graph, which another machine may lack:\n  %s",
                node_label(arena, push->node), strs_join(arena, strays, "\n  "));
    return true;
}

static bool is_published(Workspace *workspace, Lookup *lookup, const Node *node, const Key *key,
                         bool *out, Err *err)
{
    Arena *arena = workspace->arena;
    Key *signer = &lookup->entry.signer;
    *out = false;
    if (lookup->state != LOOKUP_ACCEPTED || (key && !signer->name))
        return true;
    if (!cache_has_archives(lookup, out, err))
        return false;
    bool is_anothers = key && !keys_find((Keys){.items = signer, .len = 1}, key);
    if (*out)
        notice(workspace->notices, "%s is already in the cache%s", node_label(arena, node),
               is_anothers
                   ? str_fmt(arena, ", signed by %s; --force replaces it", key_label(arena, signer))
                   : "");
    return true;
}

static bool check_whole(Workspace *workspace, const Node *node, Err *err)
{
    bool is_installed;
    Strs omitted;
    if (!store_has(workspace->store, node, &is_installed, err) ||
        !store_omitted(workspace->store, node, &omitted, err))
        return false;
    if (!is_installed) {
        err_record(err, ERR_FAILED, (Loc){0}, "it is not installed");
        return err_hint(err, "install what needs it again, or push with --only package");
    }
    if (!omitted.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "it was installed without the output %s",
               strs_join(workspace->arena, omitted, ", "));
    return err_hint(err, "'hpcpkg install /%.*s' completes it", SHORT_HASH_LENGTH, node->hash);
}

/* Even --force leaves what a newer hpcpkg has pushed, which the look-up fails on. */
static bool needs_push(Workspace *workspace, Cache *cache, const Node *node,
                       const PublishOptions *options, bool *out, Err *err)
{
    Lookup lookup = cache_lookup(cache, &(Trust){.accepts_any = true}, node->name, node->hash);
    bool is_there = false;
    if (lookup.state == LOOKUP_FAILED) {
        *err = lookup.err;
        return false;
    }
    bool ok =
        options->force || is_published(workspace, &lookup, node, options->key, &is_there, err);
    *out = !is_there;
    return ok;
}

static bool push_node(Workspace *workspace, Cache *cache, Node *node, const Key *key, Err *err)
{
    Arena *arena = workspace->arena;
    Nodes references;
    if (!check_whole(workspace, node, err) || !store_check_in_place(workspace->store, node, err) ||
        !store_references(workspace->store, node, &references, err))
        return false;
    Push push = {node, store_prefix(workspace->store, node),
                 .family = facts_family(workspace->facts, node->target), .key = key,
                 .threads = host_cpu_count()};
    vec_each (each, &references)
        vec_push(arena, &push.references, (*each)->hash);
    uint64_t size;
    if (!consult_recipe(workspace, &push, err) || !warn_of_strays(workspace, &push, err))
        return false;
    Arena *scratch = arena_new();
    bool ok = push_run(scratch, cache, &push, &size, err);
    arena_free(scratch);
    if (ok)
        notice(workspace->notices, "Pushed %s, %s", node_label(arena, node),
               str_from_size(arena, size));
    return ok;
}

/* Follows the dependencies of `types`, and the references of those that are installed. */
static bool add_needed(Workspace *workspace, Node *node, unsigned types, Map *needed, Err *err)
{
    Nodes next = {0};
    bool is_installed;
    if (!store_has(workspace->store, node, &is_installed, err) ||
        (is_installed && !store_references(workspace->store, node, &next, err)))
        return false;
    vec_each (edge, &node->edges)
        if (edge->types & types)
            vec_push(workspace->arena, &next, edge->node);
    vec_each (each, &next) {
        if (map_get(needed, (*each)->hash))
            continue;
        map_put(workspace->arena, needed, (*each)->hash, *each);
        if (!add_needed(workspace, *each, types, needed, err))
            return false;
    }
    return true;
}

static bool select_nodes(Workspace *workspace, Nodes roots, const PublishOptions *options,
                         Nodes *out, Err *err)
{
    Arena *arena = workspace->arena;
    unsigned types = DEP_RUNTIME | (options->with_build_dependencies ? DEP_BUILD : 0);
    Map wanted = {0};
    vec_each (root, &roots) {
        if (options->with_dependencies && !add_needed(workspace, *root, types, &wanted, err))
            return false;
        if (options->with_roots)
            map_put(arena, &wanted, (*root)->hash, *root);
    }
    Nodes ordered = graph_build_order(arena, &(Graph){roots});
    vec_each (node, &ordered)
        if (!(*node)->external && map_get(&wanted, (*node)->hash))
            vec_push(arena, out, *node);
    return true;
}

bool publish(Workspace *workspace, Cache *cache, Nodes roots, const PublishOptions *options,
             Err *err)
{
    Arena *arena = workspace->arena;
    if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_STORE, err) ||
        !cache_check_writable(cache, err))
        return false;
    Nodes nodes = {0};
    if (!select_nodes(workspace, roots, options, &nodes, err))
        return false;
    vec_each (node, &nodes)
        if (!identity_check_shareable(arena, *node, err))
            return err_context(err, "cannot push %s", node_label(arena, *node));
    bool ok = true, has_any = false;
    for (size_t i = 0; ok && i < nodes.len; i++) {
        Node *node = nodes.items[i];
        bool is_needed = false;
        ok = (needs_push(workspace, cache, node, options, &is_needed, err) &&
              (!is_needed || push_node(workspace, cache, node, options->key, err))) ||
             err_context(err, "cannot push %s", node_label(arena, node));
        has_any |= ok;
    }
    /* What was pushed before a failure is listed too. */
    Err ignored = err_new(arena);
    return (!has_any || cache_update_index(cache, ok ? err : &ignored)) && ok;
}

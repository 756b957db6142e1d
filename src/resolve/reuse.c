#include "resolve/reuse.h"

#include "base/pointer_set.h"
#include "concretize/input/unlisted.h"
#include "resolve/bind.h"
#include "resolve/drift.h"
#include "resolve/foreign.h"
#include "resolve/identity.h"
#include "resolve/reuse_order.h"
#include "spec/working_tree.h"
#include "workspace/selector.h"

static bool external_is_current(const Workspace *workspace, const Node *node)
{
    const External *external = bind_find(workspace, node);
    return external && str_eq(external->prefix, node->external);
}

static bool bind_cached(Workspace *workspace, Node *node, Err *err)
{
    Graph graph = graph_of(workspace->arena, node);
    return bind_externals(workspace, &graph, err);
}

static bool lacks_its_tree(const Config *config, const Node *node)
{
    const PackageConfig *package = config_package(config, node->name);
    return package && package->develop && !identity_is_developed(config, node);
}

/* A package under `develop` has to come from its tree, even where it only built the node. A git ref
 * has to be asked for, and still be at the node's commit. */
static bool has_wanted_source(const Reuse *reuse, const Node *node, bool *out, Err *err)
{
    Workspace *workspace = reuse->workspace;
    const Config *config = workspace->config;
    *out = !config->has_develop || !lacks_its_tree(config, node);
    for (size_t i = 0; config->has_develop && i < node->edges.len; i++)
        *out &= !lacks_its_tree(config, node->edges.items[i].node);
    if (!*out || !node->version.has_ref || node_working_tree(node))
        return true;
    Map refs = unlisted_refs(workspace->arena, reuse->roots, config);
    Node fresh = *node_as_built(node);
    fresh.hash = fresh.source = NULL;
    if (unlisted_has(&refs, node) && !identity_source(workspace, &fresh, &fresh.source, err))
        return false;
    *out = str_eq(fresh.source, node->source);
    return true;
}

static bool is_current(Reuse *reuse, const Node *node, bool *out, Err *err)
{
    static const bool answers[] = {false, true};
    Workspace *workspace = reuse->workspace;
    const bool *known = node->external ? NULL : map_get(&reuse->verdicts, node->hash);
    if (known || node->external) {
        *out = known ? *known : external_is_current(workspace, node);
        return true;
    }
    IdentityState state;
    const char *fault = NULL;
    if (!identity_compare(workspace, node, &state, err) ||
        (!reuse->is_hopeful && !drift_in_dependencies(workspace, node, &fault, err)))
        return false;
    *out = state != IDENTITY_CHANGED && !fault;
    if (*out && !has_wanted_source(reuse, node, out, err))
        return false;
    /* A compiler need not be here any more, but one whose flags have changed builds differently. */
    vec_each (edge, &node->edges)
        *out &= !edge->node->external || !bind_has_other_settings(workspace, edge->node);
    vec_each (edge, &node->edges)
        if (*out && (edge->types & DEP_RUNTIME) && !is_current(reuse, edge->node, out, err))
            return false;
    map_put(workspace->arena, &reuse->verdicts, node->hash, &answers[*out]);
    return true;
}

static bool is_allowed(const Reuse *reuse, const Node *node, bool is_cached)
{
    const ReuseRules *rules = reuse->rules;
    if (!rules)
        return true;
    vec_each (root, &reuse->roots)
        if (!rules->roots && str_eq((*root)->name, node->name))
            return false;
    vec_each (filter, is_cached ? &rules->cached : &rules->installs)
        if ((!filter->include.len || selector_matches(reuse->workspace, filter->include, node)) &&
            !selector_matches(reuse->workspace, filter->exclude, node))
            return true;
    return false;
}

/* `judge` keeps the verdicts. A splice that is installed already is offered as an install. */
static bool add_spliced(const Reuse *reuse, Reuse *judge, Node *node, Nodes *out, Err *err)
{
    Node *spliced = splicer_offer(reuse->splicer, node);
    bool is_installed = true, current = false;
    if ((spliced != node && !store_has(reuse->workspace->store, spliced, &is_installed, err)) ||
        (!is_installed && !is_current(judge, spliced, &current, err)))
        return false;
    vec_each (offered, out)
        current &= !str_eq((*offered)->hash, spliced->hash);
    if (current)
        vec_push(reuse->workspace->arena, out, spliced);
    return true;
}

static bool add_cached(Reuse *reuse, const char *name, Nodes *out, Err *err)
{
    Workspace *workspace = reuse->workspace;
    Nodes nodes = caches_nodes(workspace->caches, reuse->caches, name, NULL);
    /* An install may name an external that has moved since, and its cached twin would not. */
    Reuse cached = {.workspace = workspace,
                    .roots = reuse->roots,
                    .verdicts = reuse->cached_verdicts,
                    .is_hopeful = reuse->is_hopeful};
    vec_each (node, &nodes) {
        bool current, is_installed;
        if (!store_has(workspace->store, *node, &is_installed, err))
            return false;
        if ((is_installed && is_allowed(reuse, *node, false)) || !is_allowed(reuse, *node, true))
            continue;
        if (!bind_cached(workspace, *node, err) || !is_current(&cached, *node, &current, err))
            return false;
        if (current)
            vec_push(workspace->arena, out, *node);
        if (!add_spliced(reuse, &cached, *node, out, err))
            return false;
    }
    reuse->cached_verdicts = cached.verdicts;
    return true;
}

bool reuse_candidates(Reuse *reuse, const char *name, Nodes *out, Err *err)
{
    Arena *arena = reuse->workspace->arena;
    Nodes installs;
    *out = (Nodes){0};
    if (!store_list_nodes(reuse->workspace->store, name, reuse->is_hopeful, &installs, err))
        return false;
    vec_each (install, &installs) {
        bool current = false;
        if (is_allowed(reuse, *install, false) && !is_current(reuse, *install, &current, err))
            return false;
        if (current)
            vec_push(arena, out, *install);
        if (current && reuse->is_hopeful)
            map_put(arena, &reuse->unconfirmed, (*install)->hash, *install);
        if (is_allowed(reuse, *install, false) && !add_spliced(reuse, reuse, *install, out, err))
            return false;
    }
    size_t installed = out->len;
    if (!add_cached(reuse, name, out, err))
        return false;
    if (out->len) {
        reuse_order_sort(reuse->workspace, &reuse->costs, out->items, installed);
        reuse_order_sort(reuse->workspace, &reuse->costs, out->items + installed,
                         out->len - installed);
    }
    foreign_sift(reuse->workspace, out);
    return true;
}

static bool was_offered(const Reuse *reuse, const Node *node)
{
    const bool *installed = map_get(&reuse->verdicts, node->hash);
    const bool *cached = map_get(&reuse->cached_verdicts, node->hash);
    return (installed && *installed) || (cached && *cached);
}

/* After an error the request is solved again with every check, which reports it. */
static bool is_as_hoped(Reuse *reuse, const Node *node)
{
    Workspace *workspace = reuse->workspace;
    Err ignored = err_new(workspace->arena);
    bool is_installed;
    const char *fault;
    if (map_find(&reuse->unconfirmed, node->hash) &&
        !(store_has(workspace->store, node, &is_installed, &ignored) && is_installed))
        return false;
    return !was_offered(reuse, node) ||
           (drift_in_dependencies(workspace, node, &fault, &ignored) && !fault);
}

/* What only built an install does not count. */
static bool confirm_from(Reuse *reuse, const Node *node, PointerSet *seen)
{
    if (!pointer_set_add(reuse->workspace->arena, seen, node))
        return true;
    if (node->hash && !is_as_hoped(reuse, node))
        return false;
    vec_each (edge, &node->edges)
        if ((!node->hash || (edge->types & DEP_RUNTIME)) && !confirm_from(reuse, edge->node, seen))
            return false;
    return true;
}

bool reuse_confirm(Reuse *reuse, const Graph *graph)
{
    PointerSet seen = {0};
    bool has_offered = reuse->verdicts.entries.len || reuse->cached_verdicts.entries.len;
    bool is_confirmed = true;
    vec_each (root, &graph->roots)
        is_confirmed = is_confirmed && (!has_offered || confirm_from(reuse, *root, &seen));
    *reuse = (Reuse){reuse->workspace,
                     .caches = reuse->caches,
                     .splicer = reuse->splicer,
                     .rules = reuse->rules,
                     .roots = reuse->roots,
                     .precedents = reuse->precedents,
                     .only_precedents = reuse->only_precedents};
    return is_confirmed;
}

/* Only what no install has is looked for in the caches. */
static bool cached_by_hash(Reuse *reuse, const char *prefix, Installs *out, Err *err)
{
    Workspace *workspace = reuse->workspace;
    Nodes nodes = caches_nodes(workspace->caches, reuse->caches, NULL, prefix);
    vec_each (node, &nodes) {
        if (!bind_cached(workspace, *node, err))
            return false;
        vec_push(workspace->arena, out, (Install){.node = *node});
    }
    if (nodes.len != 1)
        return true;
    Nodes needed = node_closure(workspace->arena, splicer_offer(reuse->splicer, nodes.items[0]),
                                DEP_RUNTIME, DEP_RUNTIME);
    vec_each (node, &needed) {
        if (!(*node)->external || external_is_current(workspace, *node))
            continue;
        err_record(err, ERR_NO_SOLUTION, (Loc){0}, "%s needs the external %s, which is not here",
                   node_label(workspace->arena, nodes.items[0]),
                   node_format(workspace->arena, *node));
        return err_hint(err, "declare it under 'packages:', at whatever path it has here");
    }
    return true;
}

bool reuse_by_hash(Reuse *reuse, const char *prefix, Node **out, Err *err)
{
    Arena *arena = reuse->workspace->arena;
    Installs installs = {0};
    if (!store_list_by_hash(reuse->workspace->store, prefix, &installs, err) ||
        (!installs.len && !cached_by_hash(reuse, prefix, &installs, err)))
        return false;
    if (installs.len == 1) {
        *out = installs.items[0].node;
        return true;
    }
    err_record(err, ERR_USAGE, (Loc){0}, "%s a hash that starts with %s",
               installs.len ? "several installs have" : "no install has", prefix);
    Buf matches = {.arena = arena};
    vec_each (install, &installs)
        buf_fmt(&matches, "/%s %s\n", install->node->hash, node_format(arena, install->node));
    err->detail = matches.data ? buf_text(&matches) : NULL;
    return err_hint(err,
                    installs.len ? "give more of the hash" : "'hpcpkg find -l' lists the hashes");
}

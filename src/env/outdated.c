#include "env/outdated.h"

#include "concretize/concretize.h"
#include "config/splices.h"
#include "resolve/bind.h"
#include "resolve/drift.h"
#include "resolve/identity.h"
#include "spec/match.h"
#include "spec/working_tree.h"

typedef struct {
    Workspace *workspace;
    Strs pins; /* the starts of hashes */
    Map seen;
    Strs *out;
} Search;

static void add_pins(Arena *arena, const Spec *spec, Strs *pins)
{
    if (spec->hash)
        vec_push(arena, pins, spec->hash);
    vec_each (edge, &spec->edges)
        add_pins(arena, edge->spec, pins);
}

/* Config's own splices come after the solve, so its requirements held for the build spec, and were
 * never asked of the replacement. */
static bool check_config(Workspace *workspace, const Node *node, const char **out, Err *err)
{
    Arena *arena = workspace->arena;
    Problem problem = {
        .repos = workspace->repos, .config = workspace->config, .facts = workspace->facts};
    SpliceSettings splices = {0};
    if (!concretize_check_config(arena, &problem, node, out, err) ||
        (*out && !splices_read(arena, workspace->config, &splices, err)))
        return false;
    vec_each (rule, &splices.rules)
        if (node_matches(node, rule->replacement, workspace->facts))
            *out = NULL;
    if (!*out || !splices.rules.len || !node->build_spec)
        return true;
    *out = NULL;
    return concretize_check_config(arena, &problem, node->build_spec, out, err);
}

/* Sets `*out` to how the recipe or config now disagrees with the node, or to NULL. */
static bool find_change(Workspace *workspace, const Node *node, const char **out, Err *err)
{
    Arena *arena = workspace->arena;
    const char *change = NULL;
    if (!node->external && !drift_find(workspace, node, &change, err))
        return false;
    if (change)
        change = str_fmt(arena, "its recipe has changed: %s", change);
    else if (!check_config(workspace, node, &change, err))
        return false;
    *out = change;
    return true;
}

static bool visit(Search *search, const Node *node, Err *err)
{
    Arena *arena = search->workspace->arena;
    const char *change;
    if (node_working_tree(node) || map_find(&search->seen, node->hash))
        return true;
    map_put(arena, &search->seen, node->hash, NULL);
    if (!find_change(search->workspace, node, &change, err))
        return false;
    if (change)
        vec_push(arena, search->out, str_fmt(arena, "%s: %s", node_label(arena, node), change));
    vec_each (edge, &node->edges)
        if ((edge->types & DEP_RUNTIME) && !visit(search, edge->node, err))
            return false;
    return true;
}

/* A pin holds its link and run dependencies too, also where another root shares them. */
static void skip_pinned(Search *search, Node *node)
{
    Arena *arena = search->workspace->arena;
    vec_each (pin, &search->pins) {
        if (!str_starts(node->hash, *pin))
            continue;
        Nodes held = node_closure(arena, node, DEP_RUNTIME, DEP_RUNTIME);
        vec_push(arena, &held, node);
        vec_each (each, &held)
            map_put(arena, &search->seen, (*each)->hash, NULL);
    }
}

/* Starts with what the manifest pins taken as seen. */
static bool begin_search(Search *search, const Lockfile *lockfile, Err *err)
{
    Arena *arena = search->workspace->arena;
    if (!workspace_need(search->workspace, NEED_REPOS | NEED_HOST | NEED_STORE, err))
        return false;
    vec_each (root, &lockfile->roots) {
        Spec *spec;
        if (!spec_parse(arena, root->spec, (Loc){0}, &spec, err))
            return false;
        add_pins(arena, spec, &search->pins);
    }
    Graph graph = lockfile_graph(arena, lockfile);
    Nodes nodes = graph_nodes(arena, &graph);
    vec_each (node, &nodes)
        skip_pinned(search, *node);
    return true;
}

bool outdated_list(Workspace *workspace, const Lockfile *lockfile, const Graph *part, Strs *out,
                   Err *err)
{
    Search search = {workspace, .out = out};
    *out = (Strs){0};
    if (!begin_search(&search, lockfile, err))
        return false;
    vec_each (root, &part->roots)
        if (!visit(&search, *root, err))
            return false;
    return true;
}

bool outdated_check(Workspace *workspace, const Lockfile *lockfile, const Graph *part, Err *err)
{
    Strs changes;
    if (!outdated_list(workspace, lockfile, part, &changes, err))
        return false;
    if (!changes.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "the lockfile no longer fits the recipes or config");
    err->detail = strs_join(err->arena, changes, "\n");
    return err_hint(err, "'hpcpkg upgrade' follows the change and keeps all else, and 'hpcpkg "
                         "concretize --force' starts anew; or undo the change");
}

static const char *external_change(const Workspace *workspace, const Node *node)
{
    return bind_find(workspace, node) ? NULL
           : bind_has_other_settings(workspace, node)
               ? "it has other flags or another environment now"
               : "this external is gone or has been replaced";
}

static const char *source_change(const Workspace *workspace, const Node *node)
{
    const PackageConfig *package = config_package(workspace->config, node->name);
    return package && package->develop ? "the manifest has a new working tree for it"
           : node_working_tree(node)   ? "the manifest no longer has its working tree"
                                       : NULL;
}

/* A compiler that is gone is no loss to what is installed, but one with other flags builds
 * differently. */
static bool find_tool_change(Workspace *workspace, const Node *node, const char **out, Err *err)
{
    vec_each (edge, &node->edges) {
        bool is_installed;
        if (!edge->node->external || (edge->types & DEP_RUNTIME) ||
            bind_find(workspace, edge->node))
            continue;
        if (!store_has(workspace->store, node, &is_installed, err))
            return false;
        if (!is_installed || bind_has_other_settings(workspace, edge->node))
            *out = str_fmt(workspace->arena, "the %s that builds it is gone or has changed",
                           edge->node->name);
    }
    return true;
}

/* drift_find lets a node pass that suits another machine, such as this one before its new driver.
 */
static bool find_host_change(Workspace *workspace, const Node *node, const char **out, Err *err)
{
    IdentityState state;
    const char *fault;
    if (!identity_compare(workspace, node, &state, err) ||
        !drift_in_dependencies(workspace, node, &fault, err))
        return false;
    if (fault || state == IDENTITY_CHANGED)
        *out = "its recipe builds it differently on this machine";
    else if (!str_eq(node->os, workspace->facts->os))
        *out = str_fmt(workspace->arena, "it was built for %s", node->os);
    return true;
}

bool outdated_find_stale(Workspace *workspace, const Lockfile *lockfile, bool follows_host,
                         Map *out, Err *err)
{
    Search search = {.workspace = workspace};
    Graph graph = lockfile_graph(workspace->arena, lockfile);
    Nodes nodes = graph_nodes(workspace->arena, &graph);
    *out = (Map){0};
    if (!begin_search(&search, lockfile, err) || !workspace_need(workspace, NEED_DETECTED, err))
        return false;
    vec_each (at, &nodes) {
        const Node *node = *at;
        if (map_find(&search.seen, node->hash) || identity_is_developed(workspace->config, node))
            continue;
        const char *change = (node->external ? external_change : source_change)(workspace, node);
        if ((!change && !find_change(workspace, node, &change, err)) ||
            (!change && !find_tool_change(workspace, node, &change, err)) ||
            (!change && follows_host && !node->external &&
             !find_host_change(workspace, node, &change, err)))
            return false;
        if (change)
            map_put(workspace->arena, out, node->hash, change);
    }
    return true;
}

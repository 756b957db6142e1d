#include "env/outdated.h"

#include "concretize/concretize.h"
#include "resolve/drift.h"
#include "resolve/identity.h"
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

static bool visit(Search *search, const Node *node, Err *err)
{
    Arena *arena = search->workspace->arena;
    if (node_working_tree(node) || map_find(&search->seen, node->hash))
        return true;
    map_put(arena, &search->seen, node->hash, NULL);
    Workspace *workspace = search->workspace;
    Problem problem = {
        .repos = workspace->repos, .config = workspace->config, .facts = workspace->facts};
    const char *change = NULL;
    if (!node->external && !drift_find(workspace, node, &change, err))
        return false;
    if (change)
        change = str_fmt(arena, "its recipe has changed: %s", change);
    else if (!concretize_check_config(arena, &problem, node, &change, err))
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

bool outdated_list(Workspace *workspace, const Lockfile *lockfile, const Graph *part, Strs *out,
                   Err *err)
{
    Arena *arena = workspace->arena;
    Search search = {workspace, .out = out};
    *out = (Strs){0};
    if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_STORE, err))
        return false;
    vec_each (root, &lockfile->roots) {
        Spec *spec;
        if (!spec_parse(arena, root->spec, (Loc){0}, &spec, err))
            return false;
        add_pins(arena, spec, &search.pins);
    }
    Graph graph = lockfile_graph(arena, lockfile);
    Nodes nodes = graph_nodes(arena, &graph);
    vec_each (node, &nodes)
        skip_pinned(&search, *node);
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
    return err_hint(err, "run 'hpcpkg concretize --force' to follow the change, or undo it");
}

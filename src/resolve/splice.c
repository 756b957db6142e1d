#include "resolve/splice.h"

#include "resolve/abi.h"
#include "resolve/drift.h"
#include "spec/match.h"
#include "spec/rewire.h"

static bool is_target(const Workspace *workspace, const SpliceRequest *request, const Node *node)
{
    if (request->target)
        return node_matches(node, request->target, workspace->facts);
    vec_each (provision, &node->provides)
        if (node_provides(request->replacement, provision->name))
            return true;
    return str_eq(node->name, request->replacement->name);
}

const Node *splice_target(Workspace *workspace, Node *root, const SpliceRequest *request)
{
    Nodes users = node_closure(workspace->arena, root, DEP_RUNTIME, DEP_RUNTIME);
    const Node *found = NULL;
    vec_push(workspace->arena, &users, root);
    vec_each (user, &users)
        vec_each (edge, &(*user)->edges)
            if ((edge->types & DEP_LINK) && !(*user)->external &&
                is_target(workspace, request, edge->node) &&
                (!found ||
                 (!request->target && str_eq(edge->node->name, request->replacement->name))))
                found = edge->node;
    return found;
}

static Node *choose_by_name(void *by_name, const Edge *edge)
{
    return map_get(by_name, edge->node->name);
}

static Map closure_by_name(Arena *arena, const Node *node)
{
    Nodes below = node_closure(arena, node, DEP_RUNTIME, DEP_RUNTIME);
    Map by_name = {0};
    vec_each (each, &below)
        map_put(arena, &by_name, (*each)->name, *each);
    return by_name;
}

Node *splice_into(Workspace *workspace, Node *root, const SpliceRequest *request)
{
    Arena *arena = workspace->arena;
    const Node *target = splice_target(workspace, root, request);
    Node *replacement = request->replacement;
    if (!target || str_eq(target->hash, replacement->hash))
        return root;
    if (!request->is_transitive) {
        Map roots = closure_by_name(arena, root);
        replacement = rewire_below(arena, replacement, choose_by_name, &roots);
    }
    Map choices = closure_by_name(arena, replacement);
    map_put(arena, &choices, target->name, replacement);
    return rewire_below(arena, root, choose_by_name, &choices);
}

static bool check_gpus(Arena *arena, const Node *user, const Node *old, const Node *new,
                       GpuKind kind, Err *err)
{
    const char *backend = kind == GPU_CUDA ? "cuda" : "rocm";
    if (node_enables(user, backend) && node_enables(old, backend) && node_variant(new, backend) &&
        !node_enables(new, backend))
        return err_fail(err, "%s has +%s, and %s has ~%s", node_label(arena, old), backend,
                        node_label(arena, new), backend);
    GpuArchs needed = rewire_needed_gpus(arena, user, old, kind),
             offered = node_gpus(arena, new, kind);
    vec_each (gpu, &needed) {
        bool is_served = !offered.len;
        vec_each (code, &offered)
            is_served |=
                gpu_arch_runs_on(kind, code, gpu) || str_eq(code->processor, gpu->processor);
        if (!is_served)
            return err_fail(err, "%s has no device code for %s%s", node_format(arena, new),
                            kind == GPU_CUDA ? "sm_" : "", gpu->name);
    }
    return true;
}

static bool check_swap(Workspace *workspace, const Node *user, const Node *old, const Node *new,
                       bool needs_stated_abi, Err *err)
{
    Arena *arena = workspace->arena;
    Abi old_abi, new_abi;
    if (!abi_of(workspace, old, &old_abi, err) || !abi_of(workspace, new, &new_abi, err))
        return false;
    if ((needs_stated_abi || (old_abi.name && new_abi.name)) && !abi_is_shared(&old_abi, &new_abi))
        return err_fail(err, "%s has the ABI '%s', and %s has '%s'", node_label(arena, old),
                        old_abi.name ? old_abi.name : "", node_label(arena, new),
                        new_abi.name ? new_abi.name : "");
    return check_gpus(arena, user, old, new, GPU_CUDA, err) &&
           check_gpus(arena, user, old, new, GPU_AMD, err);
}

/* A rule that the build itself breaks is a change in the recipe, and no fault of the splice. */
static bool check_recipe(Workspace *workspace, const Node *node, Err *err)
{
    const char *fault, *earlier = NULL;
    return drift_in_dependencies(workspace, node, &fault, err) &&
           (!fault || drift_in_dependencies(workspace, node->build_spec, &earlier, err)) &&
           (!fault || str_eq(fault, earlier) || err_fail(err, "%s", fault));
}

static bool check_node(Workspace *workspace, const Node *node, bool needs_stated_abi, Err *err)
{
    Arena *arena = workspace->arena;
    const Node *built = node->build_spec;
    Map counterparts = rewire_counterparts(arena, built, node);
    Nodes below = node_closure(arena, node, DEP_RUNTIME, DEP_RUNTIME);
    vec_each (each, &below)
        if (str_eq((*each)->name, node->name))
            return err_fail(err, "the replacement depends on %s itself", node->name);
    /* The dependencies of a replaced package are that package's concern. */
    Nodes users = graph_of(arena, node->build_spec).roots;
    Map seen = {0};
    for (size_t i = 0; i < users.len; i++)
        vec_each (edge, &users.items[i]->edges) {
            Node *old = edge->node;
            const Node *new = map_get(&counterparts, old->hash);
            if (!(edge->types & DEP_RUNTIME) || !new || map_find(&seen, old->hash))
                continue;
            map_put(arena, &seen, old->hash, NULL);
            if (!rewire_replaces(new, old))
                vec_push(arena, &users, old);
            else if (!check_swap(workspace, node, old, new, needs_stated_abi, err))
                return false;
        }
    return check_recipe(workspace, node, err);
}

bool splice_check(Workspace *workspace, Node *root, Err *err)
{
    Nodes nodes = node_closure(workspace->arena, root, DEP_RUNTIME, DEP_RUNTIME);
    vec_push(workspace->arena, &nodes, root);
    for (size_t i = nodes.len; i-- > 0;) {
        const Node *node = nodes.items[i];
        if (!node->build_spec || check_node(workspace, node, false, err))
            continue;
        err_record_context(err, "cannot splice %s", node_label(workspace->arena, node->build_spec));
        return err_hint(err, "choose another replacement, or build %s against this one",
                        node->name);
    }
    return true;
}

typedef struct {
    Workspace *workspace;
    const SpliceDonors *donors;
    Map done; /* by hash */
    Err *err;
} Avoider;

/* Whether the two would be built in the same way, their dependencies aside. */
static bool is_same_build(Arena *arena, const Node *a, const Node *b)
{
    Node bare[] = {*a, *b};
    for (size_t i = 0; i < COUNT_OF(bare); i++) {
        bare[i].edges.len = 0;
        bare[i].build_spec = NULL;
        node_seal(arena, &bare[i]);
    }
    return a->edges.len == b->edges.len && str_eq(bare[0].hash, bare[1].hash);
}

/* The donor on the dependencies of `wanted`, or NULL if only a build can make up the difference. */
static Node *spliced_to_fit(Arena *arena, Node *donor, const Node *wanted)
{
    Nodes dependencies = {0};
    if (!is_same_build(arena, donor, wanted))
        return NULL;
    vec_each (edge, &donor->edges) {
        const Edge *other = rewire_matching_edge(wanted, edge);
        /* Nothing can prove that another release of a tool would have given the same files. */
        if (!other || (!(edge->types & DEP_LINK) && rewire_replaces(other->node, edge->node) &&
                       !str_eq(node_format(arena, other->node), node_format(arena, edge->node))))
            return NULL;
        vec_push(arena, &dependencies, edge->types & DEP_RUNTIME ? other->node : edge->node);
    }
    Node *spliced = rewire_node(arena, donor, dependencies);
    return spliced->build_spec ? spliced : NULL;
}

static bool is_at_hand(Avoider *avoider, const Node *node, bool *out)
{
    Workspace *workspace = avoider->workspace;
    const Lookup *cached = NULL;
    *out = node->external || node->build_spec;
    if (!*out && !(store_has(workspace->store, node, out, avoider->err) &&
                   (*out || caches_find(workspace->caches, avoider->donors->caches, node, &cached,
                                        avoider->err))))
        return false;
    *out |= cached != NULL;
    return true;
}

static bool avoid_build(Avoider *avoider, Node *node, Node **out)
{
    Arena *arena = avoider->workspace->arena;
    const SpliceDonors *donors = avoider->donors;
    bool needs_no_build;
    Nodes offered;
    if ((*out = map_get(&avoider->done, node->hash)))
        return true;
    *out = node;
    if (!is_at_hand(avoider, node, &needs_no_build))
        return false;
    if (needs_no_build)
        return true;
    Node *wanted = *out = arena_copy(arena, node, sizeof *node);
    wanted->edges.items = arena_copy(arena, node->edges.items, node->edges.len * sizeof(Edge));
    vec_each (edge, &wanted->edges)
        if (!avoid_build(avoider, edge->node, &edge->node))
            return false;
    node_seal(arena, wanted);
    if (!is_at_hand(avoider, wanted, &needs_no_build) ||
        !donors->donors(donors->context, node->name, &offered, avoider->err))
        return false;
    for (size_t i = 0; !needs_no_build && *out == wanted && i < offered.len; i++) {
        Node *spliced = spliced_to_fit(arena, offered.items[i], wanted);
        Err refusal = err_new(arena);
        if (spliced && check_node(avoider->workspace, spliced, donors->needs_stated_abi, &refusal))
            *out = spliced;
    }
    map_put(arena, &avoider->done, node->hash, *out);
    return true;
}

bool splice_avoid_builds(Workspace *workspace, const Graph *graph, const SpliceDonors *donors,
                         Graph *out, Err *err)
{
    Avoider avoider = {workspace, donors, .err = err};
    Graph result = {0};
    if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_STORE | NEED_CACHES, err))
        return false;
    Nodes locked = graph_nodes(workspace->arena, &(Graph){donors->locked});
    vec_each (node, &locked)
        map_put(workspace->arena, &avoider.done, (*node)->hash, *node);
    vec_extend(workspace->arena, &result.roots, &graph->roots);
    vec_each (root, &result.roots)
        if (!avoid_build(&avoider, *root, root))
            return false;
    *out = result;
    return true;
}

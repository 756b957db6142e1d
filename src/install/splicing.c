#include "install/splicing.h"

#include "resolve/abi.h"
#include "resolve/bind.h"
#include "spec/rewire.h"

static bool can_donate(const Store *store, const Node *node, Strs without, bool *out, Err *err)
{
    Strs omitted = {0};
    if (!store_has(store, node, out, err) || (*out && !store_omitted(store, node, &omitted, err)))
        return false;
    vec_each (output, &omitted)
        *out &= strs_contain(without, *output);
    return true;
}

bool splicing_find_donor(Workspace *workspace, const Node *node, Strs without, Node **out, Err *err)
{
    Nodes installs;
    bool is_usable;
    if (!can_donate(workspace->store, node->build_spec, without, &is_usable, err))
        return false;
    *out = is_usable ? node->build_spec : NULL;
    if (*out || !store_list_nodes(workspace->store, node->name, false, &installs, err))
        return *out != NULL;
    vec_each (other, &installs) {
        if (!str_eq(node_as_built(*other)->hash, node->build_spec->hash) ||
            str_eq((*other)->hash, node->hash))
            continue;
        if (!can_donate(workspace->store, *other, without, &is_usable, err))
            return false;
        *out = is_usable ? *other : *out;
    }
    return true;
}

/* An external may have been upgraded in place, so it counts only while config still describes it.
 */
static bool find_old_prefix(Workspace *workspace, Swap *swap, Err *err)
{
    bool is_here;
    if (!swap->old->external) {
        bool ok = store_has(workspace->store, swap->old, &is_here, err);
        swap->old_prefix = ok && is_here ? store_prefix(workspace->store, swap->old) : NULL;
        return ok;
    }
    if (!workspace_need(workspace, NEED_DETECTED, err))
        return false;
    const External *listed = bind_find(workspace, swap->old);
    is_here = listed && file_is_dir(listed->prefix) &&
              !(swap->new &&str_eq(listed->prefix, swap->new->external));
    swap->old_prefix = is_here ? listed->prefix : NULL;
    return true;
}

static bool add_swap(Workspace *workspace, Swap swap, Splice *splice, Err *err)
{
    Arena *arena = workspace->arena;
    Abi *old = arena_make(arena, Abi), *new = arena_make(arena, Abi);
    if (!find_old_prefix(workspace, &swap, err) || !abi_of(workspace, swap.old, old, err) ||
        (swap.new && !abi_of(workspace, swap.new, new, err)))
        return false;
    map_put(arena, &splice->libraries, swap.old->name, &old->libraries);
    if (swap.new)
        map_put(arena, &splice->libraries, swap.new->name, &new->libraries);
    map_each (part, &old->parts) {
        const Strs *old_names = part->value, *new_names = map_get(&new->parts, part->key);
        if (new_names && abi_is_shared(old, new))
            vec_push(arena, &swap.aliases, (SwapAlias){*old_names, *new_names});
    }
    vec_push(arena, &splice->swaps, swap);
    return true;
}

bool splicing_describe(Workspace *workspace, Node *node, Node *donor, Splice *out, Err *err)
{
    Arena *arena = workspace->arena;
    *out = (Splice){node, donor, .counterparts = rewire_counterparts(arena, donor, node)};
    Nodes linked = node_closure(arena, donor, DEP_LINK, DEP_LINK);
    vec_each (old, &linked) {
        const Node *new = map_get(&out->counterparts, (*old)->hash);
        if ((!new || rewire_replaces(new, *old)) &&
            !add_swap(workspace, (Swap){*old, .new = new}, out, err))
            return false;
    }
    return true;
}

static bool prove_from(Workspace *workspace, Node *node, Node *donor, Err *err)
{
    const Store *store = workspace->store;
    Splice splice;
    return (splicing_describe(workspace, node, donor, &splice, err) &&
            store_prove_splice(store, &splice, store_prefix(store, donor), err)) ||
           err_context(err, "cannot splice %s", node_label(workspace->arena, donor));
}

bool splicing_prove(Workspace *workspace, Node *node, Err *err)
{
    bool is_installed;
    Node *donor = NULL;
    if (!node->build_spec)
        return true;
    if (!workspace_need(workspace, NEED_STORE, err) ||
        !store_has(workspace->store, node, &is_installed, err) ||
        (!is_installed && !splicing_find_donor(workspace, node, (Strs){0}, &donor, err)))
        return false;
    return !donor || prove_from(workspace, node, donor, err);
}

static bool check_target(Workspace *workspace, Node *install, const SpliceRequest *request,
                         Err *err)
{
    Arena *arena = workspace->arena;
    const Node *target = splice_target(workspace, install, request), *new = request->replacement;
    if (target)
        return !str_eq(target->hash, new->hash) ||
               err_fail(err, "%s already links %s", node_label(arena, install),
                        node_label(arena, new));
    Nodes linked = node_closure(arena, install, DEP_LINK, DEP_LINK);
    Strs names = {0};
    vec_each (node, &linked)
        vec_push(arena, &names, (*node)->name);
    strs_sort_unique(&names);
    err_record(err, ERR_FAILED, (Loc){0}, "%s does not link %s, or anything that it could replace",
               node_label(arena, install), new->name);
    return err_hint(err, "it links %s", names.len ? strs_join(arena, names, ", ") : "no package");
}

/* Where the recipes refuse, the symbols often tell more. */
static bool explain_refusal(Workspace *workspace, Node *root, Err *err)
{
    Graph graph = graph_of(workspace->arena, root);
    Nodes nodes = graph_build_order(workspace->arena, &graph);
    Err proof = err_new(err->arena);
    for (size_t i = 0; !err->detail && i < nodes.len; i++)
        if (!splicing_prove(workspace, nodes.items[i], &proof))
            err->detail = proof.message + strcspn(proof.message, ":") + strlen(": ");
    return false;
}

static bool check_task(Workspace *workspace, const Task *task, Err *err)
{
    if (task->state != TASK_PENDING || task->origin == &FROM_MOVE)
        return true;
    if (task->donor)
        return prove_from(workspace, task->node, task->donor, err);
    err_record(err, ERR_FAILED, (Loc){0}, "the splice needs %s, which is not installed",
               node_label(workspace->arena, node_as_built(task->node)));
    return err_hint(err, "'hpcpkg verify' shows what the install lacks; install that first");
}

bool splicing_plan(Workspace *workspace, Node *install, const SpliceRequest *request,
                   Installation *out, Err *err)
{
    InstallOptions options = {.caches = {.use = CACHE_NEVER}};
    if (!check_target(workspace, install, request, err))
        return false;
    Graph graph = graph_of(workspace->arena, splice_into(workspace, install, request));
    Node *root = graph.roots.items[0];
    if (!splice_check(workspace, root, err))
        return explain_refusal(workspace, root, err);
    /* What was installed without an output is spliced without it. */
    Nodes nodes = node_closure(workspace->arena, install, DEP_RUNTIME, DEP_RUNTIME);
    vec_push(workspace->arena, &nodes, install);
    vec_push(workspace->arena, &nodes, request->replacement);
    vec_each (node, &nodes) {
        Strs omitted = {0};
        if (!(*node)->external && !store_omitted(workspace->store, *node, &omitted, err))
            return false;
        vec_extend(workspace->arena, &options.without_outputs, &omitted);
    }
    if (!install_plan(workspace, &graph, &options, out, err))
        return false;
    vec_each (task, &out->tasks)
        if (!check_task(workspace, *task, err))
            return false;
    return true;
}

#include "resolve/splicer.h"

#include "resolve/replacement.h"
#include "resolve/splice.h"
#include "workspace/selector.h"

bool splicer_open(Workspace *workspace, CachePolicy caches, Splicer **out, Err *err)
{
    Splicer splicer = {workspace, .caches = caches};
    *out = NULL;
    if (!splices_read(workspace->arena, workspace->config, &splicer.settings, err))
        return false;
    if (!splicer.settings.rules.len && !splicer.settings.is_automatic)
        return true;
    vec_each (rule, &splicer.settings.rules)
        if (!selector_prepare(workspace, rule->target, err))
            return false;
    splicer.replacements =
        arena_array(workspace->arena, splicer.settings.rules.len, sizeof(Node *));
    *out = arena_copy(workspace->arena, &splicer, sizeof splicer);
    return true;
}

/* The replacement is looked for only once it is needed, so that it can be installed under the same
 * config. */
static bool apply_rule(Splicer *splicer, size_t index, Node **root, Err *err)
{
    Workspace *workspace = splicer->workspace;
    const SpliceRule *rule = &splicer->settings.rules.items[index];
    Node **replacement = &splicer->replacements[index];
    SpliceRequest request = {.target = rule->target, .is_transitive = rule->is_transitive};
    if (!splice_target(workspace, *root, &request))
        return true;
    if (!*replacement &&
        !replacement_find(workspace, rule->replacement, splicer->caches, replacement, err))
        return false;
    request.replacement = *replacement;
    Node *original = *root;
    *root = splice_into(workspace, original, &request);
    if (*root == original || splice_check(workspace, *root, err))
        return true;
    return err_hint(err,
                    "ask for ^%s so that it is built against that, or narrow the splice's target",
                    (*replacement)->name);
}

static bool apply_rules(Splicer *splicer, Node **root, Err *err)
{
    for (size_t i = 0; i < splicer->settings.rules.len; i++) {
        if (apply_rule(splicer, i, root, err))
            continue;
        err->loc = err->loc.file ? err->loc : splicer->settings.rules.items[i].loc;
        return false;
    }
    return true;
}

Node *splicer_offer(Splicer *splicer, Node *node)
{
    Node *spliced = node;
    if (!splicer)
        return node;
    Err refusal = err_new(splicer->workspace->arena);
    return apply_rules(splicer, &spliced, &refusal) ? spliced : node;
}

/* A cache that has a splice need not have its build spec, which is what would be fetched. */
static bool list_donors(void *context, const char *name, Nodes *out, Err *err)
{
    const Splicer *splicer = context;
    Workspace *workspace = splicer->workspace;
    Nodes cached = caches_nodes(workspace->caches, splicer->caches, name, NULL);
    if (!store_list_nodes(workspace->store, name, false, out, err))
        return false;
    vec_each (node, &cached)
        if (!(*node)->build_spec)
            vec_push(workspace->arena, out, *node);
    return true;
}

bool splicer_apply(Splicer *splicer, const Problem *problem, Graph *graph, Err *err)
{
    if (!splicer)
        return true;
    Workspace *workspace = splicer->workspace;
    for (size_t i = 0; i < graph->roots.len; i++) {
        Node **root = &graph->roots.items[i];
        const Spec *request = problem->requests.items[i];
        bool was_met = node_matches(*root, request, problem->facts);
        if (!apply_rules(splicer, root, err))
            return false;
        if (was_met && !node_matches(*root, request, problem->facts))
            warning(problem->notices, "%s is spliced as config says, and no longer satisfies %s",
                    (*root)->name, spec_format(workspace->arena, request));
    }
    /* An upgrade makes its own splices, and can fall back on a build. */
    SpliceDonors donors = {list_donors, splicer, splicer->caches, .needs_stated_abi = true,
                           .locked = problem->locked};
    return !splicer->settings.is_automatic || !problem->world.reusable || problem->test_roots ||
           problem->precedents || splice_avoid_builds(workspace, graph, &donors, graph, err);
}

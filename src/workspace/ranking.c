#include "workspace/ranking.h"

#include "spec/graph_diff.h"
#include "spec/match.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static bool is_release(const Node *node)
{
    return !node->version.prerelease && !node->version.branch;
}

/* A later CPU has more ancestors. One that this machine cannot run comes last. */
static size_t target_rank(const Facts *facts, const Node *node)
{
    const Target *target = node->target ? map_get(&facts->targets, node->target) : NULL;
    return target && facts_run_target(facts, node->target) ? 1 + target->ancestors.len : 0;
}

static int compare_graphs(Arena *arena, const Node *a, const Node *b)
{
    NodePairs pairs = graph_diff(arena, a, b);
    vec_each (pair, &pairs) {
        int order = version_compare(pair->left->version, pair->right->version);
        if (order)
            return order;
    }
    vec_each (pair, &pairs)
        vec_each (it, &pair->differences)
            return strcmp(it->left ? it->left : "", it->right ? it->right : "");
    return 0;
}

static size_t first_match(const Facts *facts, const Node *node, Specs specs)
{
    size_t i = 0;
    while (i < specs.len && !node_matches(node, specs.items[i], facts))
        i++;
    return i;
}

bool ranking_is_better(Arena *arena, const Facts *facts, Specs preferred,
                       const Candidate *candidate, const Candidate *other)
{
    const Install *a = &candidate->install, *b = &other->install;
    size_t a_place = first_match(facts, a->node, preferred),
           b_place = first_match(facts, b->node, preferred);
    size_t a_target = target_rank(facts, a->node), b_target = target_rank(facts, b->node);
    const int orders[] = {
        COMPARE(b_place, a_place),
        COMPARE(other->is_hidden, candidate->is_hidden),
        COMPARE(candidate->fit.gpu_use, other->fit.gpu_use),
        COMPARE(candidate->fit.uses_network, other->fit.uses_network),
        COMPARE(is_release(a->node), is_release(b->node)),
        version_compare(a->node->version, b->node->version),
        COMPARE(a->is_explicit, b->is_explicit),
        COMPARE(other->fit.gpu_gap, candidate->fit.gpu_gap),
        COMPARE(str_eq(a->node->os, facts->os), str_eq(b->node->os, facts->os)),
        COMPARE(a_target, b_target),
        COMPARE(a->installed_at, b->installed_at),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i] > 0;
    return compare_graphs(arena, a->node, b->node) > 0;
}

static bool has_preferred_version(const Facts *facts, const Node *node, Specs preferred)
{
    vec_each (spec, &preferred)
        if ((*spec)->versions.text && node_matches(node, *spec, facts))
            return true;
    return false;
}

bool ranking_is_retired(const Holds *holds, const Facts *facts, Specs preferred, const Node *node)
{
    return !node->external && holds_retired_age(holds, node->hash) &&
           !has_preferred_version(facts, node, preferred);
}

bool ranking_candidates(Workspace *workspace, Installs installs, Specs preferred, Candidates *out,
                        Err *err)
{
    Candidates all = {0};
    Holds holds;
    *out = (Candidates){0};
    if (!workspace_need(workspace, NEED_HOST, err) || !holds_read(workspace->store, &holds, err))
        return false;
    vec_each (install, &installs) {
        vec_push(workspace->arena, &all, (Candidate){.install = *install});
        if (!ranking_is_retired(&holds, workspace->facts, preferred, install->node))
            vec_push(workspace->arena, out, (Candidate){.install = *install});
    }
    *out = out->len ? *out : all;
    return true;
}

static bool fail_none_runs(Arena *arena, Candidates candidates, Err *err)
{
    Strs names = {0}, lines = {0};
    vec_each (candidate, &candidates) {
        strs_add(arena, &names, candidate->install.node->name);
        vec_push(arena, &lines,
                 str_fmt(arena, "%s: %s", node_label(arena, candidate->install.node),
                         candidate->fit.objection));
    }
    err_record(err, ERR_FAILED, (Loc){0}, "no build of %s can run on this node",
               strs_join(arena, names, " or "));
    err->detail = strs_join(arena, lines, "\n");
    return false;
}

bool ranking_best_here(Hardware *hardware, Specs preferred, Candidates candidates, Install *out,
                       Err *err)
{
    const Facts *facts = host_facts(hardware->host);
    const Candidate *best = NULL;
    vec_each (candidate, &candidates) {
        if (!fit_judge(hardware, candidate->install.node, &candidate->fit, err))
            return false;
        if (!candidate->fit.objection &&
            (!best || ranking_is_better(hardware->arena, facts, preferred, candidate, best)))
            best = candidate;
    }
    if (!best)
        return fail_none_runs(hardware->arena, candidates, err);
    *out = best->install;
    return true;
}

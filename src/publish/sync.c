#include "publish/sync.h"

#include "cache/push.h"

typedef enum { SYNC_COPIED, SYNC_PRESENT, SYNC_FAILED, SYNC_OUTCOMES } Outcome;

typedef struct {
    Workspace *workspace;
    const Sync *sync;
    Map outcomes; /* of the entries that were tried, by hash */
    size_t counts[SYNC_OUTCOMES];
} Copier;

/* Whoever installs from the copy decides whom to trust. */
static Lookup look_up(Cache *cache, const char *name, const char *hash)
{
    return cache_lookup(cache, &(Trust){.accepts_any = true}, name, hash);
}

/* A signed entry takes the place of an unsigned one. */
static bool is_present(const Copier *copier, const Lookup *source, bool *out, Err *err)
{
    Lookup there = look_up(copier->sync->to, source->object.name, source->object.id);
    *out = false;
    if (there.state == LOOKUP_FAILED) {
        *err = there.err;
        return false;
    }
    return copier->sync->force || there.state != LOOKUP_ACCEPTED ||
           (source->entry.signer.name && !there.entry.signer.name) ||
           cache_has_archives(&there, out, err);
}

static Outcome visit(Copier *copier, const char *name, const char *hash);

/* Dependencies go first, so that an entry never appears before those that it needs. */
static bool copy_needs(Copier *copier, const Entry *entry, Err *err)
{
    Arena *arena = copier->workspace->arena;
    Nodes needs = node_closure(arena, entry->node, DEP_RUNTIME, DEP_RUNTIME);
    Nodes references = entry_references(arena, entry, entry->node);
    vec_extend(arena, &needs, &references);
    vec_each (node, &needs)
        if (!(*node)->external && visit(copier, (*node)->name, (*node)->hash) == SYNC_FAILED)
            return err_fail(err, "it needs %s", node_label(arena, *node));
    return true;
}

static bool copy(Copier *copier, const char *name, const char *hash, bool *was_there, Err *err)
{
    const Workspace *workspace = copier->workspace;
    const Sync *sync = copier->sync;
    Lookup source = look_up(sync->from, name, hash);
    if (source.state == LOOKUP_ABSENT) {
        *was_there = look_up(sync->to, name, hash).state == LOOKUP_ACCEPTED;
        return *was_there || err_fail(err, "the cache %s does not have it", sync->from->label);
    }
    if (source.state != LOOKUP_ACCEPTED) {
        *err = source.err;
        return false;
    }
    const Node *node = source.entry.node;
    if (!copy_needs(copier, &source.entry, err) || !is_present(copier, &source, was_there, err))
        return false;
    if (*was_there)
        return true;
    if (!push_copy(sync->to, &source, facts_family(workspace->facts, node->target), err))
        return false;
    notice(workspace->notices, "Copied %s, %s", node_label(workspace->arena, node),
           str_from_size(workspace->arena, entry_size(&source.entry)));
    return true;
}

/* One bad entry stops only those that need it. */
static Outcome visit(Copier *copier, const char *name, const char *hash)
{
    Arena *arena = copier->workspace->arena;
    Outcome *outcome = map_get(&copier->outcomes, hash);
    if (outcome)
        return *outcome;
    outcome = arena_make(arena, Outcome);
    *outcome = SYNC_FAILED;
    map_put(arena, &copier->outcomes, hash, outcome);
    Err problem = err_new(arena);
    bool was_there = false;
    if (copy(copier, name, hash, &was_there, &problem))
        *outcome = was_there ? SYNC_PRESENT : SYNC_COPIED;
    else
        warning(copier->workspace->notices, "cannot copy %s/%.*s: %s", name, SHORT_HASH_LENGTH,
                hash, problem.message);
    copier->counts[*outcome]++;
    return *outcome;
}

static bool copy_all(Workspace *workspace, const Sync *sync, Objects entries, Err *err)
{
    Copier copier = {.workspace = workspace, .sync = sync};
    if (!workspace_need(workspace, NEED_HOST, err) || !cache_check_writable(sync->to, err))
        return false;
    vec_each (entry, &entries) {
        if (!cache_check(sync->from, err) || !cache_check(sync->to, err))
            return false;
        visit(&copier, entry->name, entry->id);
    }
    const size_t *counts = copier.counts;
    if (!cache_update_index(sync->to, err))
        return false;
    notice(workspace->notices, "Entries copied: %zu; already in the cache: %zu",
           counts[SYNC_COPIED], counts[SYNC_PRESENT]);
    return !counts[SYNC_FAILED] || err_fail(err, "%zu of %zu entries could not be copied",
                                            counts[SYNC_FAILED], copier.outcomes.entries.len);
}

bool sync_matching(Workspace *workspace, const Sync *sync, Specs specs, Err *err)
{
    Objects entries = {0};
    if (!specs.len && !cache_list_all(sync->from, &entries, err))
        return false;
    if (!specs.len && !entries.len)
        return err_fail(err, "the cache %s has no entry", sync->from->label);
    vec_each (spec, &specs) {
        Lookups found = {0};
        if (!entries_select(workspace, sync->from, (CachePolicy){.accepts_any_signer = true},
                            (Specs){.items = spec, .len = 1}, &found, err))
            return false;
        if (!found.len)
            return err_fail(err, "the cache %s has no entry that matches %s", sync->from->label,
                            spec_format(workspace->arena, *spec));
        vec_each (lookup, &found)
            vec_push(workspace->arena, &entries, lookup->object);
    }
    return copy_all(workspace, sync, entries, err);
}

bool sync_graph(Workspace *workspace, const Sync *sync, const Graph *graph, Err *err)
{
    Objects entries = {0};
    Nodes nodes = graph_nodes(workspace->arena, graph);
    Map roots = {0};
    vec_each (root, &graph->roots)
        map_put(workspace->arena, &roots, (*root)->hash, *root);
    vec_each (item, &nodes) {
        const Node *node = *item;
        if (!node->external && (map_get(&roots, node->hash) ||
                                look_up(sync->from, node->name, node->hash).state != LOOKUP_ABSENT))
            vec_push(workspace->arena, &entries,
                     (Object){OBJECT_ENTRY, .name = node->name, .id = node->hash});
    }
    return copy_all(workspace, sync, entries, err);
}

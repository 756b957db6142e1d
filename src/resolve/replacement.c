#include "resolve/replacement.h"

#include "concretize/externals.h"
#include "resolve/bind.h"
#include "workspace/query.h"

static bool add_externals(Workspace *workspace, const Spec *query, Installs *found, Err *err)
{
    Problem problem = {
        .repos = workspace->repos, .config = workspace->config, .facts = workspace->facts};
    bool is_package = query->name && repos_locate(workspace->repos, query->name);
    Map hashes = {0};
    map_each (entry, &workspace->config->packages) {
        const PackageConfig *package = entry->value;
        Nodes nodes;
        if (!package->externals.len || (is_package && !str_eq(entry->key, query->name)))
            continue;
        if (!concretize_externals(workspace->arena, &problem, entry->key, &nodes, err))
            return false;
        vec_each (node, &nodes) {
            if (node_matches(*node, query, workspace->facts) && !map_find(&hashes, (*node)->hash))
                vec_push(workspace->arena, found, (Install){.node = *node});
            map_put(workspace->arena, &hashes, (*node)->hash, NULL);
        }
    }
    return true;
}

bool replacement_find(Workspace *workspace, Spec *query, CachePolicy caches, Node **out, Err *err)
{
    Arena *arena = workspace->arena;
    Installs found;
    if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_DETECTED | NEED_CACHES, err) ||
        !query_any(&(Query){.workspace = workspace}, (Specs){.items = &query, .len = 1}, &found,
                   err) ||
        !add_externals(workspace, query, &found, err))
        return false;
    Nodes cached = !found.len && query->hash
                       ? caches_nodes(workspace->caches, caches, NULL, query->hash)
                       : (Nodes){0};
    vec_each (node, &cached)
        if (node_matches(*node, query, workspace->facts))
            vec_push(arena, &found, (Install){.node = *node});
    if (found.len == 1) {
        Graph graph = graph_of(arena, *out = found.items[0].node);
        return bind_externals(workspace, &graph, err);
    }
    if (!found.len) {
        err_record(err, ERR_FAILED, (Loc){0}, "no install or external matches %s",
                   spec_format(arena, query));
        return err_hint(err,
                        "install the replacement first, or declare it with 'hpcpkg external find'");
    }
    err_record(err, ERR_FAILED, (Loc){0}, "%s matches %zu installs and externals",
               spec_format(arena, query), found.len);
    err->detail = query_describe(arena, found);
    return err_hint(err, "choose one by its hash, as in /%.*s", SHORT_HASH_LENGTH,
                    found.items[0].node->hash);
}

#include "install/reuse.h"

#include "install/identity.h"

static bool external_is_current(const Config *config, const Node *node)
{
    const PackageConfig *package = config_package(config, node->name);
    if (package)
        vec_each (external, &package->externals)
            if (version_compare(external->version, node->version) == 0 &&
                str_eq(external->prefix, node->external))
                return true;
    return false;
}

static bool is_current(Reuse *reuse, const Node *node, bool *out, Err *err)
{
    static const bool answers[] = {false, true};
    Workspace *workspace = reuse->workspace;
    const bool *known = map_get(&reuse->verdicts, node->hash);
    if (known) {
        *out = *known;
        return true;
    }
    IdentityState state = IDENTITY_SAME;
    if (!node->external && !identity_compare(workspace, node, &state, err))
        return false;
    *out =
        node->external ? external_is_current(workspace->config, node) : state != IDENTITY_CHANGED;
    vec_each (edge, &node->edges)
        if (*out && (edge->types & DEP_RUNTIME) && !is_current(reuse, edge->node, out, err))
            return false;
    map_put(workspace->arena, &reuse->verdicts, node->hash, &answers[*out]);
    return true;
}

bool reuse_candidates(Reuse *reuse, const char *name, Nodes *out, Err *err)
{
    Installs installs = {0};
    *out = (Nodes){0};
    if (!store_list(reuse->workspace->store, name, &installs, err))
        return false;
    vec_each (install, &installs) {
        bool current;
        if (!is_current(reuse, install->node, &current, err))
            return false;
        if (current)
            vec_push(reuse->workspace->arena, out, install->node);
    }
    return true;
}

bool reuse_by_hash(Reuse *reuse, const char *prefix, Node **out, Err *err)
{
    Arena *arena = reuse->workspace->arena;
    Installs installs = {0};
    if (!store_list_by_hash(reuse->workspace->store, prefix, &installs, err))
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

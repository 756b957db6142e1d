#include "publish/autopush.h"

#include "publish/publish.h"
#include "resolve/identity.h"

static bool push_to(Workspace *workspace, const Mirror *mirror, Nodes nodes, Err *err)
{
    Arena *arena = workspace->arena;
    Key key;
    PublishOptions options = {.key = mirror->allows_unsigned ? NULL : &key, .with_roots = true};
    Cache *cache =
        cache_new(arena, &workspace->layout, workspace->config, workspace->notices, mirror);
    notice(workspace->notices, "Pushing to the cache %s", cache->label);
    bool ok = (!options.key || keys_choose(arena, &workspace->layout, NULL, &key, err)) &&
              cache_create(cache, err) && publish(workspace, cache, nodes, &options, err);
    cache_close(cache);
    return ok;
}

bool autopush(Workspace *workspace, Err *err)
{
    Arena *arena = workspace->arena;
    Nodes built = store_new_builds(workspace->store), nodes = {0};
    Strs hashes = {0}, failed = {0};
    vec_each (node, &built) {
        /* What comes from a working tree stays on this machine. */
        Err ignored = err_new(arena);
        if (!identity_check_shareable(arena, *node, &ignored))
            continue;
        vec_push(arena, &nodes, *node);
        vec_push(arena, &hashes, str_fmt(arena, "/%.*s", SHORT_HASH_LENGTH, (*node)->hash));
    }
    vec_each (mirror, &workspace->config->mirrors) {
        Err problem = err_new(arena);
        if (!nodes.len || !mirror->autopush || mirror->no_binaries ||
            push_to(workspace, mirror, nodes, &problem))
            continue;
        warning(workspace->notices, "%s%s%s", problem.message, problem.hint ? "\n" : "",
                problem.hint ? problem.hint : "");
        vec_push(arena, &failed, mirror->name);
    }
    if (!failed.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0},
               "the new builds are installed, but could not be pushed to %s",
               strs_join(arena, failed, " or "));
    return err_hint(err, "to try again, run: hpcpkg buildcache push %s %s", failed.items[0],
                    strs_join(arena, hashes, " "));
}

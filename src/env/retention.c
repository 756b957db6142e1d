#include "env/retention.h"

#include "base/file.h"
#include "base/path.h"
#include "store/holds.h"

/* The file by which the store follows an environment that is moved. */
static const char *token_of(const Env *env)
{
    return path_join(env->workspace->arena, env->manifest.dir, ENV_STATE_NAME "/hold");
}

/* The path of a file of the environment, as the store knows it. */
static bool holder_path(const Env *env, const char *name, const char **out, Err *err)
{
    const char *real = file_real_path(env->workspace->arena, env->manifest.dir);
    *out = real ? path_join(env->workspace->arena, real, name) : NULL;
    return real || err_system(err, "cannot examine %s", env->manifest.dir);
}

bool retention_has_hold(Env *env, bool *out, Err *err)
{
    const char *holder;
    return file_probe(token_of(env), out, err) &&
           (*out || (holder_path(env, path_base(env->manifest.path), &holder, err) &&
                     workspace_need(env->workspace, NEED_STORE, err) &&
                     holds_probe(env->workspace->store, holder, out, err)));
}

static bool forgive_denial(const Env *env, Err *err)
{
    if (!err_is_denial(err))
        return false;
    warning(env->workspace->notices,
            "this environment's packages are not protected from uninstall: %s", err->message);
    *err = err_new(err->arena);
    return true;
}

/* A generation's age is the number of newer ones. Those next to the current one count as the
 * youngest, whatever their numbers, since a rollback leads there or has come from there. */
static long age_of(const HistoryState *state, Generations all, size_t index)
{
    const Generation *current = history_find(all, state->current);
    long number = all.items[index].number, newer = (long)(all.len - 1 - index);
    return !newer || number == state->previous || (current && number == current->parent) ? 1
                                                                                         : newer;
}

bool retention_hold(Env *env, const HistoryState *state, Generations all, Nodes packages, Err *err)
{
    Arena *arena = env->workspace->arena;
    Hold hold = {.token = token_of(env), .nodes = packages};
    for (size_t i = 0; i < all.len; i++)
        if (all.items[i].number != state->current)
            vec_each (hash, &all.items[i].packages)
                holds_note_age(arena, &hold.retired, *hash, age_of(state, all, i));
    return holder_path(env, path_base(env->manifest.path), &hold.holder, err) &&
           (holds_set(env->workspace->store, &hold, err) || forgive_denial(env, err));
}

/* A hold lasts for as long as its holder, so a reservation has a file of its own. */
#define RESERVATION ENV_STATE_NAME "/upgrading"

bool retention_reserve(Env *env, const Lockfile *before, const Lockfile *after, Err *err)
{
    Arena *arena = env->workspace->arena;
    Graph old = lockfile_graph(arena, before), fresh = lockfile_graph(arena, after);
    Nodes old_nodes = graph_nodes(arena, &old), nodes = graph_nodes(arena, &fresh);
    Map is_old = {0};
    Hold hold = {0};
    vec_each (node, &old_nodes)
        map_put(arena, &is_old, (*node)->hash, *node);
    vec_each (node, &nodes)
        if (!(*node)->external && !map_get(&is_old, (*node)->hash))
            holds_note_age(arena, &hold.retired, (*node)->hash, 0);
    if (!hold.retired.entries.len)
        return true;
    if (!holder_path(env, RESERVATION, &hold.holder, err) ||
        !dir_make(path_dir(arena, hold.holder), err) ||
        !file_replace(hold.holder, str_of(""), true, err))
        return false;
    Store *store = env->workspace->store;
    if (store_prepare(store, err) && holds_set(store, &hold, err))
        return true;
    /* Everything may be installed already, in a store that this user can only read. */
    bool is_denied = err_is_denial(err);
    *err = is_denied ? err_new(err->arena) : *err;
    return is_denied;
}

bool retention_release(Env *env, Err *err)
{
    Hold hold = {0};
    if (!holder_path(env, RESERVATION, &hold.holder, err))
        return false;
    return file_is_absent(hold.holder) ||
           ((holds_set(env->workspace->store, &hold, err) || forgive_denial(env, err)) &&
            file_remove(hold.holder, err));
}

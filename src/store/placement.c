/* Notices that the paths in a prefix are no longer true, and moves them to where things are now. */
#include "base/path.h"
#include "store/internal.h"
#include "store/record.h"
#include "store/relocation.h"
#include "store/splice.h"

#include <errno.h>

/* Machines may reach one directory by different links and mounts. */
static bool is_same_directory(const char *a, const char *b)
{
    struct stat left, right;
    return str_eq(a, b) || (stat(a, &left) == 0 && stat(b, &right) == 0 &&
                            left.st_dev == right.st_dev && left.st_ino == right.st_ino);
}

typedef struct {
    Arena *arena;
    const Store *store;
    Places places;
    bool is_own; /* and not an upstream's, which cannot be changed */
} Survey;

/* The place that the prefix has on record for `node`, if that has gone wrong; else NULL. */
static const char *left_behind(const Survey *survey, const Node *node, bool is_runtime)
{
    const char *then = map_get(&survey->places.by_hash, node->hash);
    if (!then)
        return NULL;
    const char *now = store_prefix(survey->store, node);
    if (is_same_directory(then, now))
        return NULL;
    /* A second copy of a built package, such as an upstream's, is as good as the first. */
    if (!node->external)
        return survey->places.has_sites && !record_exists(then) ? then : NULL;
    if (path_is_system(then) && path_is_system(now))
        return NULL;
    return (is_runtime && survey->is_own) || (!file_is_dir(then) && file_is_dir(now)) ? then : NULL;
}

static const char *first_moved(const Survey *survey, Nodes nodes, bool is_runtime,
                               bool with_externals)
{
    vec_each (node, &nodes) {
        bool counts = (*node)->external ? with_externals : is_runtime;
        const char *then = counts ? left_behind(survey, *node, is_runtime) : NULL;
        if (then)
            return str_fmt(survey->store->arena, "%s has moved from %s to %s", (*node)->name,
                           str_dup(survey->store->arena, then), store_prefix(survey->store, *node));
    }
    return NULL;
}

static bool find_move(Survey *survey, Node *node, bool with_externals, const char **out, Err *err)
{
    Arena *arena = survey->arena;
    const Store *store = survey->store;
    const char *prefix = store_prefix(store, node);
    Nodes references;
    if (!relocation_read_places(arena, prefix, &survey->places, err) ||
        !store_references(store, node, &references, err))
        return false;
    const char *then = map_get(&survey->places.by_hash, node->hash);
    if (then && survey->places.has_sites && !is_same_directory(then, prefix)) {
        *out = str_fmt(store->arena, "its store has moved from %s", path_dir(arena, then));
        return true;
    }
    survey->is_own = str_eq(prefix, store_own_prefix(store, node));
    Nodes runtime = node_closure(arena, node, DEP_RUNTIME, DEP_RUNTIME);
    vec_extend(arena, &runtime, &references);
    *out = first_moved(survey, runtime, true, with_externals);
    if (!*out && with_externals)
        *out = first_moved(survey, node_closure(arena, node, DEP_ANY, DEP_RUNTIME), false, true);
    return true;
}

bool store_find_move(const Store *store, Node *node, bool with_externals, const char **out,
                     Err *err)
{
    Survey survey = {arena_new(), .store = store};
    *out = NULL;
    bool ok = node->external || find_move(&survey, node, with_externals, out, err);
    arena_free(survey.arena);
    return ok;
}

bool store_check_in_place(const Store *store, Node *node, Err *err)
{
    const char *move;
    if (!store_find_move(store, node, false, &move, err))
        return false;
    if (!move)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%s has paths that no longer hold: %s",
               node_label(store->arena, node), move);
    return err_hint(err, "'hpcpkg reindex', run by the store's owner, relocates its installs");
}

static bool adopt_copy(Store *store, Node *node, const Splice *splice, const char *original,
                       bool is_explicit, Err *err)
{
    const char *copy = NULL;
    bool ok = store_receive(store, node, &copy, err) &&
              file_remove(path_join(store->arena, copy, PREFIX_META), err) &&
              file_copy_except(original, copy, STRS(PREFIX_RECORD, PREFIX_EXPLICIT), err) &&
              store_adopt_as(store, node, splice, copy, is_explicit, err);
    if (!ok)
        store_discard(store, node, copy);
    return ok;
}

bool store_relocate(Store *store, Node *node, bool is_explicit, Err *err)
{
    return adopt_copy(store, node, NULL, store_own_prefix(store, node), is_explicit, err);
}

bool store_splice(Store *store, const Splice *splice, bool is_explicit, Err *err)
{
    return adopt_copy(store, splice->node, splice, store_prefix(store, splice->donor), is_explicit,
                      err);
}

#include "workspace/query.h"

#include "recipe/interconnect.h"
#include "spec/distinguish.h"
#include "spec/interconnect.h"
#include "spec/match.h"
#include "store/usage.h"
#include "workspace/selector.h"

/* The store outlives recipes, so a query works without them. */
static bool has_recipe(const Query *query, const char *name)
{
    Err ignored = err_new(query->workspace->arena);
    return workspace_need(query->workspace, NEED_REPOS, &ignored) &&
           repos_locate(query->workspace->repos, name);
}

/* A name that is no package's may be a virtual, which any install could provide. */
static bool candidates(const Query *query, const Spec *spec, Installs *out, Err *err)
{
    Store *store = query->workspace->store;
    if (spec->hash)
        return store_list_by_hash(store, spec->hash, out, err);
    if (!store_list(store, spec->name, out, err))
        return false;
    return out->len || !spec->name || has_recipe(query, spec->name) ||
           store_list(store, NULL, out, err);
}

static bool is_in_scope(const Query *query, const Install *install)
{
    return !query->environment || map_find(&query->locked, install->node->hash);
}

static bool list_all(const Query *query, Installs *out, Err *err)
{
    Installs all;
    if (!store_list(query->workspace->store, NULL, &all, err))
        return false;
    vec_each (install, &all)
        if (is_in_scope(query, install))
            vec_push(query->workspace->arena, out, *install);
    return true;
}

/* An install that records no network matches any that would not have changed it. */
static bool keep_those_for_network(Workspace *workspace, const Facts *facts, Installs *list,
                                   Err *err)
{
    if (!workspace_need(workspace, NEED_REPOS, err))
        return false;
    InterconnectJudge judge = {
        .arena = workspace->arena, .repos = workspace->repos, .facts = facts};
    size_t kept = 0;
    vec_each (install, list) {
        bool suits;
        if (!interconnect_judge(&judge, install->node, &suits, err))
            return false;
        if (suits)
            list->items[kept++] = *install;
    }
    list->len = kept;
    return true;
}

static bool matches_of(const Query *query, Spec *spec, Installs *out, Err *err)
{
    Installs some;
    *out = (Installs){0};
    if (!selector_prepare(query->workspace, spec, err) || !candidates(query, spec, &some, err))
        return false;
    const Facts *facts = query->workspace->facts;
    const Term *network = spec_term(spec, INTERCONNECT);
    Err ignored = err_new(query->workspace->arena);
    bool is_fast = network && interconnect_check(network, &ignored) &&
                   !str_eq(network->values.items[0], ETHERNET);
    if (is_fast) {
        Facts *on_network = arena_copy(query->workspace->arena, facts, sizeof *facts);
        on_network->interconnect = network->values.items[0];
        facts = on_network;
    }
    vec_each (install, &some)
        if (is_in_scope(query, install) && node_matches(install->node, spec, facts))
            vec_push(query->workspace->arena, out, *install);
    return !is_fast || keep_those_for_network(query->workspace, facts, out, err);
}

static void add_new(Arena *arena, Installs *list, Map *listed, Installs more)
{
    vec_each (install, &more) {
        if (map_get(listed, install->node->hash))
            continue;
        map_put(arena, listed, install->node->hash, install->node);
        vec_push(arena, list, *install);
    }
}

bool query_any(const Query *query, Specs specs, Installs *out, Err *err)
{
    *out = (Installs){0};
    if (!workspace_need(query->workspace, NEED_STORE, err))
        return false;
    if (!specs.len)
        return list_all(query, out, err);
    Map listed = {0};
    vec_each (spec, &specs) {
        Installs found;
        if (!matches_of(query, *spec, &found, err))
            return false;
        add_new(query->workspace->arena, out, &listed, found);
    }
    return true;
}

const char *query_describe(Arena *arena, Installs installs)
{
    Strs lines = nodes_distinguish(arena, usage_nodes(arena, installs), SHOW_VARIANTS | SHOW_FLAGS);
    for (size_t i = 0; i < installs.len; i++) {
        const Node *node = installs.items[i].node;
        const char *upstream = installs.items[i].upstream;
        lines.items[i] = str_fmt(arena, "%.*s %s@%s%s%s", SHORT_HASH_LENGTH, node->hash, node->name,
                                 node->version.text, lines.items[i],
                                 upstream ? str_fmt(arena, "  (upstream %s)", upstream) : "");
    }
    return strs_join(arena, lines, "\n");
}

bool query_fail_unmatched(const Query *query, Specs specs, Err *err)
{
    enum { MOST_TO_SHOW = 20 };
    Strs texts = {0}, names = {0};
    vec_each (spec, &specs)
        vec_push(query->workspace->arena, &texts, spec_format(query->workspace->arena, *spec));
    err_record(err, ERR_FAILED, (Loc){0}, "no installed package matches %s",
               strs_join(query->workspace->arena, texts, " or "));
    if (query->environment)
        return err_hint(err,
                        "only the packages of the environment %s were searched; -E searches all",
                        query->environment);
    const char *name = specs.len == 1 ? specs.items[0]->name : NULL;
    Err ignored = err_new(query->workspace->arena);
    Installs near;
    if (!name || !candidates(query, &(Spec){.name = name}, &near, &ignored))
        return err_hint(err, "'hpcpkg find -lv' lists what is installed");
    if (near.len && str_eq(near.items[0].node->name, name)) {
        near.len = near.len < MOST_TO_SHOW ? near.len : MOST_TO_SHOW;
        err->detail = str_fmt(query->workspace->arena, "installed:\n%s",
                              query_describe(query->workspace->arena, near));
        return false;
    }
    vec_each (install, &near)
        vec_push(query->workspace->arena, &names, install->node->name);
    const char *nearest = str_nearest(name, names);
    if (nearest)
        return err_hint(err, "did you mean '%s'?", nearest);
    return err_hint(err, "'hpcpkg find -lv' lists what is installed");
}

static bool fail_ambiguous(const Query *query, const Spec *spec, Installs found, QueryCount count,
                           Err *err)
{
    err_record(err, ERR_FAILED, (Loc){0}, "%s matches %zu installed packages",
               spec_format(query->workspace->arena, spec), found.len);
    err->detail = query_describe(query->workspace->arena, found);
    return err_hint(err, "choose one by its hash, as in /%.*s%s", SHORT_HASH_LENGTH,
                    found.items[0].node->hash, count == QUERY_ONE ? "" : ", or all with --all");
}

static Installs own_only(Arena *arena, Installs installs)
{
    Installs own = {0};
    vec_each (install, &installs)
        if (!install->upstream)
            vec_push(arena, &own, *install);
    return own;
}

/* A leftover has no record, so only its directory's name tells what it was. */
static bool names_leftover(Arena *arena, const Spec *spec, Strs leftovers)
{
    vec_each (directory, &leftovers)
        if ((spec->name || spec->hash) &&
            (!spec->name || str_starts(*directory, str_fmt(arena, "%s-", spec->name))) &&
            (!spec->hash || str_starts(*directory + strlen(*directory) - HASH_LENGTH, spec->hash)))
            return true;
    return false;
}

static bool resolve_spec(const Query *query, Spec *spec, const QueryRules *rules, Installs *out,
                         Err *err)
{
    Installs found;
    if (!matches_of(query, spec, &found, err))
        return false;
    if (!found.len)
        return names_leftover(query->workspace->arena, spec, rules->leftovers) ||
               query_fail_unmatched(query, (Specs){.items = &spec, .len = 1}, err);
    *out = rules->own_only ? own_only(query->workspace->arena, found) : found;
    if (!out->len)
        return err_fail(err, "%s belongs to the upstream %s, which is read-only",
                        node_label(query->workspace->arena, found.items[0].node),
                        found.items[0].upstream);
    return rules->count == QUERY_MANY || out->len == 1 ||
           fail_ambiguous(query, spec, *out, rules->count, err);
}

bool query_each(const Query *query, Specs specs, const QueryRules *rules, Installs *out, Err *err)
{
    Arena *arena = query->workspace->arena;
    if (!specs.len) {
        bool ok = query_any(query, specs, out, err);
        *out = rules->own_only ? own_only(arena, *out) : *out;
        return ok;
    }
    Map listed = {0};
    *out = (Installs){0};
    if (!workspace_need(query->workspace, NEED_STORE, err))
        return false;
    vec_each (spec, &specs) {
        Installs found = {0};
        if (!resolve_spec(query, *spec, rules, &found, err))
            return false;
        add_new(arena, out, &listed, found);
    }
    return true;
}

#include "cache/caches.h"

#include "spec/graph_diff.h"

Caches *caches_new(Arena *arena, const Layout *layout, const Config *config, const Notices *notices)
{
    Caches *caches = arena_make(arena, Caches);
    *caches =
        (Caches){arena, notices, .trusted_keys = {layout}, .anyone = {layout, .accepts_any = true}};
    vec_each (mirror, &config->mirrors)
        if (!mirror->no_binaries)
            vec_push(arena, &caches->all, cache_new(arena, layout, config, notices, mirror));
    return caches;
}

Trust *caches_trust(Caches *caches, CachePolicy policy)
{
    return policy.accepts_any_signer ? &caches->anyone : &caches->trusted_keys;
}

void caches_close(Caches *caches)
{
    vec_each (cache, &caches->all)
        cache_close(*cache);
}

/* Warns once for each `cause`. Under CACHE_ONLY it is silent, since any real miss is an error. */
static void pass_over(Caches *caches, CachePolicy policy, const char *cause, const Err *why)
{
    if (policy.use == CACHE_ONLY || map_find(&caches->warned, cause))
        return;
    map_put(caches->arena, &caches->warned, cause, NULL);
    warning(caches->notices, "%s; skipping it%s%s", why->message, why->hint ? "\n  " : "",
            why->hint ? why->hint : "");
}

static bool is_accepted(Caches *caches, CachePolicy policy, const Lookup *lookup)
{
    /* Entries from the same untrusted signer have the same hint, so they get one warning. */
    if (lookup->state == LOOKUP_REFUSED)
        pass_over(caches, policy,
                  str_fmt(caches->arena, "%s %s", lookup->cache->label, lookup->err.hint),
                  &lookup->err);
    else if (lookup->err.kind)
        pass_over(caches, policy, lookup->err.message, &lookup->err);
    return lookup->state == LOOKUP_ACCEPTED;
}

static int newest_first(const void *a, const void *b)
{
    const Node *left = *(Node *const *)a, *right = *(Node *const *)b;
    int order = version_compare(right->version, left->version);
    return order ? order : strcmp(left->hash, right->hash);
}

static const char *entry_key(Arena *arena, const Cache *cache, const char *hash)
{
    return str_fmt(arena, "%s %s", hash, cache->label);
}

static bool is_rejected(const Caches *caches, const Cache *cache, const char *hash)
{
    return caches->rejected.entries.len &&
           map_find(&caches->rejected, entry_key(caches->arena, cache, hash));
}

Nodes caches_nodes(Caches *caches, CachePolicy policy, const char *name, const char *hash)
{
    Nodes nodes = {0};
    Map seen = {0};
    if (policy.use == CACHE_NEVER)
        return nodes;
    vec_each (cache, &caches->all) {
        Objects entries;
        Err err = err_new(caches->arena);
        if (!cache_list(*cache, name, &entries, &err))
            pass_over(caches, policy, err.message, &err);
        vec_each (entry, &entries) {
            if (map_find(&seen, entry->id) || (hash && !str_starts(entry->id, hash)) ||
                is_rejected(caches, *cache, entry->id))
                continue;
            Lookup lookup =
                cache_recall(*cache, caches_trust(caches, policy), entry->name, entry->id);
            if (is_accepted(caches, policy, &lookup)) {
                map_put(caches->arena, &seen, entry->id, NULL);
                vec_push(caches->arena, &nodes, lookup.entry.node);
            }
        }
    }
    vec_sort(&nodes, newest_first);
    return nodes;
}

bool caches_find(Caches *caches, CachePolicy policy, const Node *node, const Lookup **out, Err *err)
{
    *out = NULL;
    if (policy.use == CACHE_NEVER)
        return true;
    vec_each (cache, &caches->all) {
        if (is_rejected(caches, *cache, node->hash))
            continue;
        Lookup lookup = cache_lookup(*cache, caches_trust(caches, policy), node->name, node->hash);
        if (is_accepted(caches, policy, &lookup)) {
            *out = arena_copy(caches->arena, &lookup, sizeof lookup);
            break;
        }
        if (lookup.err.kind && policy.use == CACHE_ONLY) {
            *err = lookup.err;
            return false;
        }
    }
    return true;
}

void caches_reject(Caches *caches, const Lookup *lookup, const Err *why)
{
    const char *key = entry_key(caches->arena, lookup->cache, lookup->object.id);
    map_put(caches->arena, &caches->rejected, key, NULL);
    pass_over(caches, (CachePolicy){CACHE_PREFERRED}, key, why);
}

static const char *difference_line(Arena *arena, const Node *node, const Difference *difference)
{
    if (str_eq(difference->what, "rules") || str_eq(difference->what, "source"))
        return str_fmt(arena, "  %s: its recipe had %s", node->name,
                       str_eq(difference->what, "rules") ? "other build rules" : "another source");
    return remote_quote(arena,
                        str_fmt(arena, "  %s: %s: wanted %s, cached %s", node->name,
                                difference->what, difference->left ? difference->left : "none",
                                difference->right ? difference->right : "none"));
}

/* Build rules and sources follow from the version and variants, so they are listed only if nothing
 * else differs. */
static Strs differences(Arena *arena, const Node *wanted, const Node *cached)
{
    Strs lines = {0};
    NodePairs pairs = graph_diff(arena, wanted, cached);
    vec_each (pair, &pairs) {
        Strs causes = {0}, effects = {0};
        vec_each (difference, &pair->differences) {
            bool follows = strs_contain(STRS("rules", "source"), difference->what);
            Strs *list = follows ? &effects : &causes;
            vec_push(arena, list, difference_line(arena, pair->left, difference));
        }
        vec_extend(arena, &lines, causes.len ? &causes : &effects);
    }
    return lines;
}

typedef struct {
    Lookup lookup;
    Strs differences;
} Nearest;

static Nearest find_nearest(Caches *caches, CachePolicy policy, const Node *node)
{
    Nearest nearest = {0};
    if (policy.use == CACHE_NEVER)
        return nearest;
    vec_each (cache, &caches->all) {
        Objects entries;
        Err ignored = err_new(caches->arena);
        cache_list(*cache, node->name, &entries, &ignored);
        vec_each (entry, &entries) {
            Lookup lookup =
                cache_recall(*cache, caches_trust(caches, policy), entry->name, entry->id);
            if (str_eq(entry->id, node->hash) ||
                (lookup.state != LOOKUP_ACCEPTED && lookup.state != LOOKUP_REFUSED))
                continue;
            Strs lines = differences(caches->arena, node, lookup.entry.node);
            if (!nearest.lookup.cache || lines.len < nearest.differences.len)
                nearest = (Nearest){lookup, lines};
        }
    }
    return nearest;
}

bool caches_explain_miss(Caches *caches, CachePolicy policy, const Node *node, Err *err)
{
    enum { MOST_LINES = 10 };
    Arena *arena = caches->arena;
    Nearest nearest = find_nearest(caches, policy, node);
    err_record(err, ERR_FAILED, (Loc){0}, "no cache has %s", node_label(arena, node));
    err->cause = CAUSE_NOT_CACHED;
    vec_each (cache, &caches->all) {
        const Err *denial = &(*cache)->remote.denial;
        if (nearest.lookup.cache || !denial->kind || err->detail)
            continue;
        err->detail = str_fmt(arena, "The cache %s lacks it, or denies access to it: %s",
                              (*cache)->label, denial->message);
        err->hint = denial->hint;
    }
    if (err->hint)
        return false;
    if (!nearest.lookup.cache) {
        err_record_hint(err, "%s",
                        caches->all.len ? "'hpcpkg buildcache list' shows what they have"
                                        : "add one with 'hpcpkg mirror add NAME URL'");
        return false;
    }
    Strs lines = nearest.differences;
    if (lines.len > MOST_LINES) {
        lines.items[MOST_LINES - 1] = str_fmt(arena, "  and %zu more", lines.len - MOST_LINES + 1);
        lines.len = MOST_LINES;
    }
    const Lookup *lookup = &nearest.lookup;
    if (lookup->state == LOOKUP_REFUSED)
        vec_push(arena, &lines, str_fmt(arena, "Also, %s", lookup->err.message));
    err->detail = str_fmt(arena, "The nearest is %s in %s, which differs:\n%s",
                          node_label(arena, lookup->entry.node), lookup->cache->label,
                          strs_join(arena, lines, "\n"));
    err->hint = lookup->state == LOOKUP_REFUSED
                    ? lookup->err.hint
                    : "request that build instead, or let hpcpkg build this one";
    return true;
}

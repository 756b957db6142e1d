#include "env/difference.h"

#include "env/manifest.h"
#include "spec/graph_diff.h"

/* A node of each lockfile, with the same name. */
typedef struct {
    const Node *before, *after;
    size_t distance, order;
} Match;

static size_t distance(const Node *before, const Node *after)
{
    Arena *scratch = arena_new();
    NodePairs pairs = graph_diff(scratch, before, after);
    size_t count = 0;
    vec_each (pair, &pairs)
        count += pair->differences.len;
    arena_free(scratch);
    return count;
}

static int by_distance(const void *a, const void *b)
{
    const Match *left = a, *right = b;
    if (left->distance != right->distance)
        return left->distance < right->distance ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

/* Maps the hash of each node that has a counterpart to that. Where a package is there several
 * times, as in a matrix, the most similar ones go together. */
static Map pair_up(Arena *arena, Nodes gone, Nodes fresh)
{
    VEC(Match) matches = {0};
    Map partners = {0};
    vec_each (before, &gone)
        vec_each (after, &fresh)
            if (str_eq((*before)->name, (*after)->name))
                vec_push(arena, &matches,
                         (Match){*before, *after, distance(*before, *after), matches.len});
    vec_sort(&matches, by_distance);
    vec_each (match, &matches) {
        if (map_get(&partners, match->before->hash) || map_get(&partners, match->after->hash))
            continue;
        map_put(arena, &partners, match->before->hash, match->after);
        map_put(arena, &partners, match->after->hash, match->before);
    }
    return partners;
}

static const char *detail_text(Arena *arena, const Difference *it)
{
    if (str_eq(it->what, "source") || str_eq(it->what, "build rules and patches"))
        return str_fmt(arena, "other %s", it->what);
    return str_fmt(arena, "%s: %s -> %s", it->what, it->left ? it->left : "none",
                   it->right ? it->right : "none");
}

static Strs details_of(Arena *arena, const Node *before, const Node *after)
{
    Arena *scratch = arena_new();
    NodePairs pairs = graph_diff(scratch, before, after);
    bool is_new_version = version_compare(before->version, after->version) != 0;
    Strs details = {0}, implied = STRS("version", "source", "build rules and patches");
    vec_each (it, &pairs.items[0].differences)
        if (!is_new_version || !strs_contain(implied, it->what))
            vec_push(arena, &details, detail_text(arena, it));
    arena_free(scratch);
    return details;
}

static void add_specs(Arena *arena, const char *group, const Lockfile *lockfile,
                      const Lockfile *other, Strs *out)
{
    Map others = lockfile_by_spec(arena, other);
    vec_each (root, &lockfile->roots)
        if (!map_get(&others, root->spec))
            vec_push(arena, out, group ? str_fmt(arena, "%s (%s)", root->spec, group) : root->spec);
}

static void compare_group(Arena *arena, const char *group, const Lockfile *before,
                          const Lockfile *after, LockDifference *out)
{
    Nodes gone = lockfile_only_in(arena, before, after),
          fresh = lockfile_only_in(arena, after, before);
    Map partners = pair_up(arena, gone, fresh);
    vec_each (node, &fresh) {
        const Node *old = map_get(&partners, (*node)->hash);
        Strs details = old ? details_of(arena, old, *node) : (Strs){0};
        vec_push(arena, &out->packages, (PackageChange){(*node)->name, group, old, *node, details});
    }
    vec_each (node, &gone)
        if (!map_get(&partners, (*node)->hash))
            vec_push(arena, &out->packages, (PackageChange){(*node)->name, group, .before = *node});
    add_specs(arena, group, after, before, &out->added_specs);
    add_specs(arena, group, before, after, &out->removed_specs);
}

LockDifference difference_between(Arena *arena, const Lockfile *before, const Lockfile *after)
{
    LockDifference difference = {0};
    Strs names = STRS(ENV_DEFAULT_GROUP);
    vec_each (group, &before->groups)
        strs_add(arena, &names, group->name);
    vec_each (group, &after->groups)
        strs_add(arena, &names, group->name);
    vec_each (name, &names) {
        LockedGroup left = lockfile_group(before, *name), right = lockfile_group(after, *name);
        compare_group(arena, names.len > 1 ? *name : NULL, &left.lock, &right.lock, &difference);
    }
    return difference;
}

bool difference_is_inherited(const PackageChange *change)
{
    return change->before && change->after && !change->details.len &&
           version_compare(change->before->version, change->after->version) == 0;
}

const char *difference_summary(Arena *arena, const LockDifference *difference)
{
    enum { MOST_TO_NAME = 3 };
    Strs parts = {0};
    size_t rebuilt = 0;
    vec_each (change, &difference->packages) {
        const Node *before = change->before, *after = change->after;
        if (!before || !after)
            strs_add(arena, &parts, str_fmt(arena, "%c%s", after ? '+' : '-', change->name));
        else if (version_compare(before->version, after->version) == 0)
            rebuilt++;
        else
            strs_add(arena, &parts,
                     str_fmt(arena, "%s %s -> %s", after->name,
                             version_format(arena, before->version),
                             version_format(arena, after->version)));
    }
    if (parts.len > MOST_TO_NAME + 1) {
        parts.items[MOST_TO_NAME] = str_fmt(arena, "%zu more", parts.len - MOST_TO_NAME);
        parts.len = MOST_TO_NAME + 1;
    }
    if (rebuilt)
        vec_push(arena, &parts, str_fmt(arena, "%zu with a new hash", rebuilt));
    return strs_join(arena, parts, ", ");
}

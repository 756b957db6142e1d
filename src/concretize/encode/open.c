#include "concretize/encode/open.h"

#include "concretize/encode/package.h"
#include "concretize/encode/reason.h"
#include "concretize/encode/variant.h"

static void insert_version(Solver *solver, Package *package, Version version)
{
    size_t at = package_first_version_below(package, version.key, true),
           len = package->versions.len;
    if (at < len && version_compare(package->versions.items[at], version) == 0)
        return;
    vec_push(solver->arena, &package->versions, version);
    memmove(&package->versions.items[at + 1], &package->versions.items[at],
            (len - at) * sizeof version);
    package->versions.items[at] = version;
}

typedef struct {
    size_t index;
    size_t rank[3]; /* whether it is deprecated, config's rank, the recipe's rank */
} RankedVersion;

static int compare_ranked(const void *left, const void *right)
{
    const RankedVersion *a = left, *b = right;
    for (size_t i = 0; i < COUNT_OF(a->rank); i++)
        if (a->rank[i] != b->rank[i])
            return a->rank[i] < b->rank[i] ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static Lit version_excluded_because(Solver *solver, Package *package, bool is_deprecated)
{
    const Recipe *recipe = package->info->recipe;
    Loc loc = {.file = recipe ? recipe->path : NULL};
    if (is_deprecated)
        return BECAUSE(solver, REASON_DEPRECATED, package, loc,
                       "the deprecated versions of %s need --deprecated", package->name);
    return BECAUSE(solver, REASON_VERSIONS, package, loc,
                   "%s can be built only at a version that its recipe lists", package->name);
}

/*
 * Orders the versions that can be built. For each other one, which is deprecated or which only a
 * candidate has:
 *
 *   built(p) -> the version is not that one
 */
static void rank_versions(Solver *solver, Package *package, bool is_buildable)
{
    const Recipe *recipe = package->info->recipe;
    VEC(RankedVersion) ranked = {0};
    size_t next_rule = 0;
    for (size_t i = 0; i < package->versions.len; i++) {
        Version version = package->versions.items[i];
        const VersionRule *rule = NULL;
        while (recipe && next_rule < recipe->versions.len &&
               version_compare(recipe->versions.items[next_rule].version, version) == 0)
            rule = &recipe->versions.items[next_rule++];
        if (!rule || (rule->deprecated && !solver->catalog->problem->allow_deprecated)) {
            if (recipe && is_buildable)
                CLAUSE(solver->sat, -version_excluded_because(solver, package, rule != NULL),
                       -package->built, -package->from_version.items[i],
                       package->from_version.items[i + 1]);
            continue;
        }
        /* A git ref is built only where it is asked for, or preferred in config. */
        size_t kind = version.has_ref      ? 4
                      : rule->preferred    ? 0
                      : version.branch     ? 3
                      : version.prerelease ? 2
                                           : 1;
        size_t wanted = catalog_version_rank(solver->catalog, package->info, version);
        vec_push(solver->arena, &ranked, (RankedVersion){i, {rule->deprecated, wanted, kind}});
    }
    vec_sort(&ranked, compare_ranked);
    vec_each (version, &ranked)
        vec_push(solver->arena, &package->version_order, version->index);
}

/* Adds a very old and a very new version. Without them, the candidates' versions would be the only
 * ones by construction, and no core could say that they are all that is available. */
static void add_sentinel_versions(Solver *solver, Package *package)
{
    static const char *const extremes[] = {"0", "develop"};
    Err ignored = err_new(solver->arena);
    Version version;
    for (size_t i = 0; i < COUNT_OF(extremes); i++)
        if (version_parse(solver->arena, str_of(extremes[i]), &version, &ignored))
            insert_version(solver, package, version);
}

/*
 * Versions use the order encoding, in which a range is two literals. They run newest first, and
 * from_version[i] says that the package has versions[i] or an older one:
 *
 *   from_version[i] -> from_version[i - 1]
 */
static void open_versions(Solver *solver, Package *package, bool is_buildable)
{
    const PackageInfo *info = package->info;
    if (info->recipe)
        vec_each (rule, &info->recipe->versions)
            if (!package->versions.len ||
                version_compare(package->versions.items[package->versions.len - 1], rule->version))
                vec_push(solver->arena, &package->versions, rule->version);
    vec_each (candidate, &info->candidates)
        insert_version(solver, package, candidate->node->version);
    if (solver->explaining && !is_buildable)
        add_sentinel_versions(solver, package);

    vec_push(solver->arena, &package->from_version, LIT_TRUE);
    for (size_t i = 1; i < package->versions.len; i++) {
        vec_push(solver->arena, &package->from_version, sat_var(solver->sat));
        CLAUSE(solver->sat, -package->from_version.items[i], package->from_version.items[i - 1]);
    }
    vec_push(solver->arena, &package->from_version, LIT_FALSE);
    rank_versions(solver, package, is_buildable);
}

static const char *candidates_text(Arena *arena, const Package *package)
{
    enum { MOST_TO_LIST = 4 };
    const Candidates *candidates = &package->info->candidates;
    Buf buf = {.arena = arena};
    for (size_t i = 0; i < candidates->len && i < MOST_TO_LIST; i++) {
        const Node *node = candidates->items[i].node;
        buf_add(&buf, i ? ", or " : "");
        if (node->external)
            buf_fmt(&buf, "the external %s in %s", node_format(arena, node), node->external);
        else
            buf_fmt(&buf, "the install %s%s", node_label(arena, node),
                    node_format_variants(arena, node));
    }
    if (candidates->len > MOST_TO_LIST)
        buf_fmt(&buf, ", or one of %zu more", candidates->len - MOST_TO_LIST);
    return buf_text(&buf);
}

/* Returns is(p, install). It may have been made earlier, while the package was a stub. */
static Lit install_lit(Solver *solver, Package *package, Node *install)
{
    Identity *identity = map_get(&package->identities, install->hash);
    if (!identity)
        identity = package_add_identity(solver, package, install, sat_var(solver->sat));
    identity->is_candidate = true;
    return identity->lit;
}

/*
 * A package is built from source or is exactly one of its candidates:
 *
 *   !from_source(p) <-> is(p, c1) | is(p, c2) | ...
 *   at most one of is(p, c1), is(p, c2), ...
 *   !from_source(p) -> present(p)
 *   is(p, c) -> p has the version of c
 *
 * Returns the selector under which each candidate has the version and variants that it states.
 */
static Lit open_candidates(Solver *solver, Package *package, bool is_buildable)
{
    const Candidates *candidates = &package->info->candidates;
    if (!candidates->len)
        return LIT_TRUE;
    const External *first = candidates->items[0].external;
    Lit selector =
        BECAUSE(solver, REASON_CANDIDATES, package, first ? first->loc : (Loc){0},
                "%sthe only %s available is %s", is_buildable ? "without building it, " : "",
                package->name, candidates_text(solver->arena, package));
    vec_each (candidate, candidates) {
        Lit candidate_lit = candidate->node->hash  ? install_lit(solver, package, candidate->node)
                            : candidates->len == 1 ? -package->from_source
                                                   : sat_var(solver->sat);
        size_t at = package_first_version_below(package, candidate->node->version.key, true);
        CLAUSE(solver->sat, -selector, -candidate_lit, package->from_version.items[at]);
        CLAUSE(solver->sat, -selector, -candidate_lit, -package->from_version.items[at + 1]);
        vec_push(solver->arena, &package->candidate_lits, candidate_lit);
    }
    CLAUSE(solver->sat, package->from_source, package->present);
    sat_at_most_one(solver->sat, LIT_TRUE, package->candidate_lits);
    sat_equal(solver->sat, LIT_TRUE, -package->from_source,
              sat_or(solver->sat, package->candidate_lits));
    return selector;
}

/*
 * If catalog_unbuildable has a reason:
 *
 *   !built(p)
 */
void package_open(Solver *solver, Package *package)
{
    if (package->state != PACKAGE_STUB)
        return;
    package->state = PACKAGE_OPEN;
    Loc loc;
    const char *unbuildable = catalog_unbuildable(solver->catalog, package->info, &loc);
    /* A name without a recipe may have become a virtual. */
    if (!package->info->recipe)
        repos_need_all_providers(solver->catalog->problem->repos);
    package->built = AND(solver->sat, package->present, package_from_source(solver, package));
    if (unbuildable)
        CLAUSE(solver->sat, -package->built,
               -BECAUSE(solver, REASON_UNBUILDABLE, package, loc, "%s cannot be built, since %s",
                        package->name, unbuildable));
    open_versions(solver, package, !unbuildable);
    variant_open_all(solver, package, open_candidates(solver, package, !unbuildable));
    vec_push(solver->arena, &solver->unencoded, package);
    solver->is_stale = true;
}

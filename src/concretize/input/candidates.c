#include "concretize/input/candidates.h"

#include "concretize/input/arch.h"
#include "concretize/input/unlisted.h"
#include "config/external_settings.h"
#include "recipe/spack/checkout.h"
#include "spec/os.h"

static VariantKind stated_kind(const Recipe *recipe, const Term *term)
{
    if (recipe)
        vec_each (rule, &recipe->variants)
            if (str_eq(rule->name, term->name) && rule->kind == VARIANT_MULTI)
                return VARIANT_MULTI;
    if (term->values.len != 1)
        return VARIANT_MULTI;
    return term_is_bool(term) ? VARIANT_BOOL : VARIANT_SINGLE;
}

/* Returns what a spec sets a package's variant to, or NULL. `is_about` says that the spec itself is
 * of that package. */
static const Term *asked_term(const Spec *spec, bool is_about, const char *package_name,
                              const char *variant)
{
    const Term *term = spec_term(spec, variant);
    if (term && (is_about || term->propagate))
        return term;
    vec_each (edge, &spec->edges)
        if ((term = asked_term(edge->spec, str_eq(edge->spec->name, package_name), package_name,
                               variant)))
            return term;
    return NULL;
}

static const Term *users_choice(const Catalog *catalog, const PackageInfo *info,
                                const char *variant)
{
    const Term *term;
    vec_each (request, &catalog->problem->requests)
        if ((term =
                 asked_term(*request, str_eq((*request)->name, info->name), info->name, variant)))
            return term;
    vec_each (rule, &info->config->require)
        if (!rule->when && rule->specs.len == 1 &&
            (term = spec_term(rule->specs.items[0], variant)))
            return term;
    return catalog_preferred_values(catalog, info, variant);
}

/* A sticky switch that an external leaves unstated, such as cuda's allow-unsupported-compilers,
 * says how it is used and not how it was built, so the user may set it. The solver may not. */
static void add_users_switches(Catalog *catalog, const PackageInfo *info, const Recipe *recipe,
                               Node *node)
{
    vec_each (rule, &recipe->variants) {
        if (!rule->sticky || rule->kind != VARIANT_BOOL ||
            variants_find(&node->variants, rule->name))
            continue;
        const Term *term = users_choice(catalog, info, rule->name);
        if (!term || !term_is_bool(term))
            continue;
        Variant variant = {.name = rule->name, .kind = VARIANT_BOOL};
        vec_extend(catalog->arena, &variant.values, &term->values);
        vec_push(catalog->arena, &node->variants, variant);
    }
}

/* Returns the variant's definition, or NULL unless there is exactly one. */
static const VariantRule *only_definition(const Recipe *recipe, const char *name)
{
    const VariantRule *found = NULL;
    vec_each (rule, &recipe->variants) {
        if (!str_eq(rule->name, name))
            continue;
        if (found)
            return NULL;
        found = rule;
    }
    return found;
}

/* An external that states cuda_arch has +cuda, since that variant exists nowhere else. */
static void add_implied_switches(Arena *arena, const Recipe *recipe, Node *node)
{
    for (size_t i = 0; i < node->variants.len; i++) {
        const VariantRule *rule = only_definition(recipe, node->variants.items[i].name);
        for (const Cond *cond = rule ? rule->when : NULL; cond; cond = cond->parent) {
            if (cond->negated || cond->any.len != 1)
                continue;
            vec_each (term, &cond->any.items[0]->terms) {
                if (!term_is_bool(term) || variants_find(&node->variants, term->name))
                    continue;
                Variant implied = {.name = term->name, .kind = VARIANT_BOOL};
                vec_extend(arena, &implied.values, &term->values);
                vec_push(arena, &node->variants, implied);
            }
        }
    }
}

/* Detection finds the variants that only Spack's package has, and keeps them in an attribute so
 * that they change no hash where no Spack repository is in use. */
static void add_spacks_variants(Arena *arena, Node *node)
{
    const char *text = map_get(&node->attributes, "spack_variants");
    Err ignored = err_new(arena);
    Spec *spec;
    if (text && spec_parse(arena, text, (Loc){0}, &spec, &ignored))
        vec_each (term, &spec->terms)
            if (term_is_bool(term) && !node_variant(node, term->name))
                vec_push(arena, &node->variants, (Variant){term->name, VARIANT_BOOL, term->values});
}

static Node *external_node(Catalog *catalog, PackageInfo *info, const External *external)
{
    Arena *arena = catalog->arena;
    if (external->node)
        return external->node;
    const Recipe *recipe = catalog_recipe(catalog, info);
    Node *node = arena_make(arena, Node);
    *node = (Node){.name = info->name,
                   .version = external->version,
                   .external = external->prefix,
                   .attributes = external->attributes,
                   .rules = external_settings_digest(arena, external)};
    const Spec *spec = arch_rewrite(catalog, external->spec);
    vec_each (term, &spec->terms) {
        Variant variant = {.name = term->name, .kind = stated_kind(recipe, term)};
        vec_extend(arena, &variant.values, &term->values);
        if (term->kind == TERM_VARIANT)
            vec_push(arena, &node->variants, variant);
    }
    if (repos_spack_roots(catalog->problem->repos).len)
        add_spacks_variants(arena, node);
    if (recipe) {
        add_implied_switches(arena, recipe, node);
        add_users_switches(catalog, info, recipe, node);
    }
    return node;
}

static bool external_is_better(const Catalog *catalog, const PackageInfo *info, const External *a,
                               const External *b)
{
    size_t rank_a = catalog_version_rank(catalog, info, a->version);
    size_t rank_b = catalog_version_rank(catalog, info, b->version);
    if (rank_a != rank_b)
        return rank_a < rank_b;
    /* Detected externals keep their order, which follows the PATH. Spack's installs come last. */
    return !a->node && !a->detected && !b->detected && version_compare(a->version, b->version) > 0;
}

static void add_externals(Catalog *catalog, PackageInfo *info)
{
    Candidates *list = &info->candidates;
    vec_each (external, &info->config->externals) {
        Candidate candidate = {external_node(catalog, info, external), external, false};
        vec_push(catalog->arena, list, candidate);
        size_t at = list->len - 1;
        for (; at && external_is_better(catalog, info, external, list->items[at - 1].external);
             at--)
            list->items[at] = list->items[at - 1];
        list->items[at] = candidate;
    }
}

static bool runs_here(const Catalog *catalog, const Node *node)
{
    const Facts *facts = &catalog->facts;
    return node->external || (str_eq(node->platform, facts->platform) && node->target &&
                              facts_run_target(facts, node->target) &&
                              os_accepts_build(facts, node->os, node->glibc));
}

/* An install must come from the repository that the solve takes its name from. A bundled recipe and
 * its stand-in serve for each other, unless a spec names a namespace. */
static bool has_right_origin(Catalog *catalog, PackageInfo *info, const Node *install)
{
    const Recipe *recipe = catalog_recipe(catalog, info);
    const StandIn *choice = map_get(&catalog->stand_ins, info->name);
    const char *repo = node_namespace(catalog->arena, install);
    if (!recipe || str_eq(repo, recipe->spack ? recipe->spack->repo : NULL))
        return true;
    return !(choice && !choice->why) && !repos_is_sites_own(catalog->problem->repos, info->name) &&
           (!repo || str_eq(repo, SPACK_UPSTREAM));
}

/* Adds the installs that can be reused, and that an earlier list has not given. */
static void add_reusable(Catalog *catalog, PackageInfo *info, Nodes installs)
{
    size_t known = info->candidates.len;
    vec_each (install, &installs) {
        bool is_new = true;
        for (size_t i = 0; i < known; i++)
            is_new &= !str_eq(info->candidates.items[i].node->hash, (*install)->hash);
        if (is_new && !(*install)->external && runs_here(catalog, *install) &&
            has_right_origin(catalog, info, *install) &&
            (!(*install)->version.has_ref || unlisted_has(catalog_refs(catalog), *install)))
            vec_push(catalog->arena, &info->candidates, (Candidate){.node = *install});
    }
}

static void add_installs(Catalog *catalog, PackageInfo *info)
{
    const World *world = &catalog->problem->world;
    const Nodes *pins = map_get(&catalog->pins, info->name);
    const Nodes *offered = map_get(&catalog->problem->offered, info->name);
    if (pins)
        vec_each (pin, pins)
            vec_push(catalog->arena, &info->candidates, (Candidate){*pin, NULL, true});
    if (catalog->hides_installs)
        return;
    if (offered)
        add_reusable(catalog, info, *offered);
    Nodes installs = {0};
    if (world->reusable && !catalog->failed)
        catalog->failed = !world->reusable(world->context, info->name, &installs, catalog->err);
    add_reusable(catalog, info, installs);
}

Candidates candidates_of(Catalog *catalog, PackageInfo *info)
{
    if (!info->has_candidates) {
        info->has_candidates = true;
        if (info->config && !info->config->develop)
            add_externals(catalog, info);
        add_installs(catalog, info);
    }
    return info->candidates;
}

bool candidates_have_external(Catalog *catalog, PackageInfo *info)
{
    Candidates candidates = candidates_of(catalog, info);
    vec_each (candidate, &candidates)
        if (candidate->node->external)
            return true;
    return false;
}

static bool is_plain_install(const Candidate *candidate)
{
    return !candidate->external && !candidate->pinned;
}

static bool could_be_built(Catalog *catalog, PackageInfo *info, const Node *install)
{
    Loc ignored;
    if (catalog_unbuildable(catalog, info, &ignored))
        return false;
    const VersionRule *rule = recipe_version(info->recipe, install->version);
    return rule && (!rule->deprecated || catalog->problem->allow_deprecated);
}

void candidates_hide_installs(Catalog *catalog)
{
    /* Asking whether a package can be built may add others. */
    for (size_t i = 0; i < catalog->packages.entries.len; i++) {
        PackageInfo *info = catalog->packages.entries.items[i].value;
        vec_each (candidate, &info->candidates)
            if (is_plain_install(candidate) && !could_be_built(catalog, info, candidate->node))
                return;
    }
    catalog->hides_installs = true;
    map_each (entry, &catalog->packages) {
        Candidates *candidates = &((PackageInfo *)entry->value)->candidates;
        while (candidates->len && is_plain_install(&candidates->items[candidates->len - 1]))
            candidates->len--;
    }
}

static bool pin_below(Catalog *catalog, const Node *install, Node *node)
{
    if (!nodes_list_under(catalog->arena, &catalog->pins, node->name, node))
        return true;
    vec_each (edge, &node->edges)
        if ((edge->types & DEP_RUNTIME) && !pin_below(catalog, install, edge->node))
            return false;
    if (runs_here(catalog, node))
        return true;
    err_record(catalog->err, ERR_NO_SOLUTION, (Loc){0},
               "%s was built for %s-%s with glibc %s, and cannot run on %s-%s with glibc %s",
               node_label(catalog->arena, node), node->os, node->target,
               node->glibc ? node->glibc : "none", catalog->facts.os, catalog->facts.target,
               catalog->facts.glibc ? catalog->facts.glibc : "none");
    return err_hint(catalog->err, "ask for %s@%s without the hash, to build it for this machine",
                    install->name, install->version.text);
}

bool candidates_pin(Catalog *catalog, Node *install)
{
    return pin_below(catalog, install, install);
}

static void lock_below(Catalog *catalog, Node *node)
{
    if (!nodes_list_under(catalog->arena, &catalog->locked, node->name, node))
        return;
    vec_each (edge, &node->edges) {
        if (!(edge->types & DEP_RUNTIME))
            continue;
        lock_below(catalog, edge->node);
        vec_each (name, &edge->virtuals)
            if (!virtual_is_language(*name))
                nodes_list_under(catalog->arena, &catalog->locked, *name, edge->node);
    }
}

bool candidates_lock(Catalog *catalog)
{
    vec_each (root, &catalog->problem->locked) {
        if (!candidates_pin(catalog, *root))
            return false;
        lock_below(catalog, *root);
    }
    return true;
}

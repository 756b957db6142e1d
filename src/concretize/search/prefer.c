#include "concretize/search/prefer.h"

#include "concretize/encode/condition.h"
#include "concretize/encode/package.h"
#include "concretize/encode/variant.h"
#include "concretize/input/candidates.h"
#include "concretize/search/keep.h"
#include "concretize/search/providers.h"

typedef struct {
    Solver *solver;
    Choices choices;
} Builder;

static void add(Builder *builder, Choice choice)
{
    if (choice.kind == CHOICE_VERSION || (choice.options.len && *choice.options.items != LIT_TRUE))
        vec_push(builder->solver->arena, &builder->choices, choice);
}

static void add_preference(Builder *builder, Package *package, const SolverVariant *variant,
                           Lit lit)
{
    Choice choice = {.package = package, .variant = variant};
    if (lit != LIT_TRUE)
        vec_push(builder->solver->arena, &choice.options, lit);
    add(builder, choice);
}

static void add_rankings(Builder *builder, Package *package, const Rankings *rankings)
{
    vec_each (options, rankings)
        add(builder, (Choice){.options = *options, .package = package, .only_if_present = true});
}

/* Adds the option `is(p, c) & condition` for each external, or else for each install. */
static void push_candidates(Solver *solver, Choice *choice, bool externals, Lit condition)
{
    const Package *package = choice->package;
    for (size_t i = 0; i < package->candidate_lits.len; i++)
        if ((package->info->candidates.items[i].node->external != NULL) == externals)
            vec_push(solver->arena, &choice->options,
                     AND(solver->sat, package->candidate_lits.items[i], condition));
}

/* Returns the virtual `c` if the package has several externals and one states its compiler; or
 * NULL. */
static Package *deciding_compiler(Solver *solver, const Package *package)
{
    size_t externals = 0;
    bool is_stated = false;
    vec_each (candidate, &package->info->candidates) {
        if (!candidate->external)
            break; /* the installs follow, and may be thousands */
        externals++;
        is_stated |= spec_term(candidate->external->spec, BUILT_WITH) != NULL;
    }
    if (externals < 2 || !is_stated || package_is_compiler(solver, package->info))
        return NULL;
    Package *c = package_find(solver, catalog_lookup(solver->catalog, "c"), 0);
    return c && c->is_expanded ? c : NULL;
}

/* Adds the externals that the graph's compiler built or that state none, and then those that
 * another version of that compiler built. */
static void push_externals_by_compiler(Solver *solver, Choice *choice, Package *c)
{
    const Package *package = choice->package;
    for (int any_version = 0; any_version < 2; any_version++)
        for (size_t i = 0; i < package->candidate_lits.len; i++) {
            const Node *node = package->info->candidates.items[i].node;
            Spec *stated = node_stated_compiler(solver->arena, node);
            if (stated && any_version)
                stated->versions = (Range){0};
            Lit agrees = stated ? provider_lit(solver, c, stated) : lit_of(node->external != NULL);
            vec_push(solver->arena, &choice->options,
                     AND(solver->sat, package->candidate_lits.items[i], agrees,
                         -package->lacks_inherited));
        }
}

/* Returns hip if the package is another part of ROCm and has several externals; or NULL. */
static Package *deciding_rocm(Solver *solver, const Package *package)
{
    const PackageInfo *info = package->info;
    if (info->candidates.len < 2 || !info->candidates.items[1].external || !info->recipe ||
        !strs_contain(info->recipe->tags, "rocm"))
        return NULL;
    Package *hip = package_find(solver, catalog_lookup(solver->catalog, "hip"), 0);
    return hip && hip->info != info && hip->is_expanded ? hip : NULL;
}

/* Adds the externals that belong to the same ROCm release as the graph's hip. */
static void push_externals_by_rocm(Solver *solver, Choice *choice, const Package *hip)
{
    const Package *package = choice->package;
    for (size_t i = 0; i < package->candidate_lits.len; i++) {
        const Node *node = package->info->candidates.items[i].node;
        size_t at = package_first_version_below(hip, node->version.key, true);
        if (node->external && at < hip->versions.len &&
            version_compare(hip->versions.items[at], node->version) == 0)
            vec_push(solver->arena, &choice->options,
                     AND(solver->sat, package->candidate_lits.items[i], hip->present,
                         package_version_between(solver, hip, at, at), -package->lacks_inherited));
    }
}

/* An external that lacks an inherited value is the last resort. */
static void add_externals(Builder *builder, Package *package)
{
    Solver *solver = builder->solver;
    add_rankings(builder, package, &package->config_rankings);
    Choice choice = {.package = package, .only_if_present = true};
    Package *hip = deciding_rocm(solver, package);
    if (hip) {
        add_externals(builder, hip);
        push_externals_by_rocm(solver, &choice, hip);
    }
    Package *c = deciding_compiler(solver, package);
    if (c) {
        vec_each (arc, &c->out)
            if (arc->to->is_expanded)
                add_externals(builder, arc->to);
        push_externals_by_compiler(solver, &choice, c);
    }
    push_candidates(solver, &choice, true, -package->lacks_inherited);
    if (choice.options.len && package->lacks_inherited != LIT_FALSE) {
        vec_push(solver->arena, &choice.options, -package_is_external(solver, package));
        push_candidates(solver, &choice, true, LIT_TRUE);
    }
    add(builder, choice);
}

static void add_installs(Builder *builder, Package *package)
{
    Choice choice = {.package = package, .only_if_present = true};
    push_candidates(builder->solver, &choice, false, LIT_TRUE);
    add(builder, choice);
}

Lit version_option(Solver *solver, const Package *package, size_t rank)
{
    const size_t *order = package->version_order.items;
    Conjunction worse = {0};
    conjoin(solver->sat, &worse, package->from_source);
    for (size_t first = 0, last; first <= rank; first = last + 1) {
        for (last = first; last < rank && order[last + 1] == order[last] + 1;)
            last++;
        conjoin(solver->sat, &worse,
                -package_version_between(solver, package, order[first], order[last]));
    }
    return -conjunction_lit(solver->sat, &worse);
}

static void add_version(Builder *builder, Package *package)
{
    if (package->version_order.len > 1)
        add(builder, (Choice){.kind = CHOICE_VERSION, .package = package});
}

static int compare_values(const void *left, const void *right)
{
    return strcmp((*(Value *const *)left)->name, (*(Value *const *)right)->name);
}

/* A value that is set replaces `none`, unless that is set too. */
static void add_without_none(Builder *builder, Package *package, const SolverVariant *variant)
{
    Solver *solver = builder->solver;
    const Value *none = variant_find_value(variant, "none");
    if (none)
        add_preference(builder, package, variant,
                       OR(solver->sat, -package->from_source, -none->lit,
                          value_is_set(solver, none, SET_BY_ALTERNATIVE),
                          -variant_is_set(solver, variant, SET_BY_ALTERNATIVE)));
}

static void add_variant(Builder *builder, Package *package, const SolverVariant *variant)
{
    Solver *solver = builder->solver;
    Sat *sat = solver->sat;
    VEC(Value *) values = {.items = variant->values.items, .len = variant->values.len};
    if (variant->takes_any_value) {
        values.items = arena_copy(solver->arena, values.items, values.len * sizeof(Value *));
        vec_sort(&values, compare_values);
    }
    bool is_multi = variant_is_multi(variant);
    Choice choice = {is_multi ? CHOICE_ALL_OR_EACH : CHOICE_FIRST, .package = package,
                     .variant = variant};
    Lits justified = {0};
    vec_each (value, &values) {
        if (is_multi)
            add_preference(
                builder, package, variant,
                OR(sat, -package->from_source, value_is_kept(solver, package, variant, *value)));
        vec_push(solver->arena, &justified,
                 value_is_justified(solver, package, variant, *value, SET_BY_ALTERNATIVE));
    }
    vec_push(solver->arena, &choice.options,
             OR(sat, -package->from_source, sat_and(sat, justified)));
    for (size_t i = 0; i < values.len && !variant->is_bool; i++)
        vec_push(solver->arena, &choice.options,
                 is_multi ? justified.items[values.len - 1 - i] : values.items[i]->lit);
    add(builder, choice);
    if (is_multi)
        add_without_none(builder, package, variant);
}

static int variant_rank(const SolverVariant *variant)
{
    vec_each (rule, &variant->rules)
        if (!(*rule)->when)
            return variant_propagates(variant) ? 0 : 1;
    return 2;
}

static int compare_variants(const void *left, const void *right)
{
    const SolverVariant *a = *(SolverVariant *const *)left, *b = *(SolverVariant *const *)right;
    int order = variant_rank(a) - variant_rank(b);
    return order ? order : strcmp(a->name, b->name);
}

static void add_variants(Builder *builder, Package *package)
{
    Loc ignored;
    if (package->is_virtual ||
        catalog_unbuildable(builder->solver->catalog, package->info, &ignored))
        return;
    add_rankings(builder, package, &package->recipe_rankings);
    vec_sort(&package->variants, compare_variants);
    vec_each (variant, &package->variants)
        if ((*variant)->rules.len && !(*variant)->architectures)
            add_variant(builder, package, *variant);
}

/* Returns a literal for "the graph has no second package that could provide the virtual". */
static Lit has_sole_provider(Solver *solver, const Package *package)
{
    Conjunction sole = {0};
    if (package->copy || virtual_is_language(package->name))
        return LIT_TRUE;
    vec_each (arc, &package->out) {
        Package *provider = arc->to;
        bool has_other_parents = false;
        vec_each (in, &provider->in)
            has_other_parents |= !in->from->is_virtual;
        if (provider->is_expanded && has_other_parents &&
            providers_is_listed(solver, package, provider->name) &&
            !package_is_compiler(solver, provider->info))
            conjoin(solver->sat, &sole,
                    OR(solver->sat, arc->on, -provider->present,
                       -provides_lit(solver, provider, &(Spec){.name = package->name})));
    }
    return OR(solver->sat, -package->present, conjunction_lit(solver->sat, &sole));
}

/* Returns a literal for "the virtual's provider is one that has installs, and is not built". */
static Lit provider_is_reused(Solver *solver, const Package *package)
{
    Lit any = LIT_FALSE;
    vec_each (arc, &package->out)
        if (providers_has_install(solver, package, arc->to->info))
            any = OR(solver->sat, any,
                     AND(solver->sat, arc->on, -package_from_source(solver, arc->to)));
    return any;
}

typedef enum {
    PROVIDERS_GIVEN,    /* only those that the request names, and externals */
    PROVIDERS_IF_BUILT, /* leaving it open whether an install will do */
    PROVIDERS_ALL,
} ProviderStep;

static void add_provider(Builder *builder, Package *package, ProviderStep step)
{
    Solver *solver = builder->solver;
    Sat *sat = solver->sat;
    add_rankings(builder, package, &package->config_rankings);
    if (package->out.len < 2)
        return;
    add_preference(builder, package, NULL, has_sole_provider(solver, package));
    Choice choice = {.package = package, .only_if_present = true};
    ProviderOptions options = providers_ranked(solver, package);
    Lit reused = step == PROVIDERS_IF_BUILT ? provider_is_reused(solver, package) : LIT_FALSE;
    vec_each (option, &options) {
        Package *provider = option->arc.to;
        Lit candidate_lit = option->existing ? -package_from_source(solver, provider) : LIT_TRUE;
        if (step == PROVIDERS_IF_BUILT && option->existing)
            continue;
        if (step == PROVIDERS_GIVEN && !package_is_named(solver, provider->info)) {
            if (!option->existing || !candidates_have_external(solver->catalog, provider->info))
                continue;
            if (provider->state != PACKAGE_STUB)
                candidate_lit = package_is_external(solver, provider);
        }
        vec_push(solver->arena, &choice.options,
                 OR(sat, reused, AND(sat, option->arc.on, candidate_lit)));
    }
    add(builder, choice);
}

/* Returns the package's second copy if the graph may use both that and an external; or NULL. */
static const Package *copy_beside_external(Solver *solver, const Package *package)
{
    const Package *second = package->copy ? NULL : package_find(solver, package->info, 1);
    return second && second->is_expanded &&
                   candidates_have_external(solver->catalog, package->info) &&
                   !package_is_compiler(solver, package->info)
               ? second
               : NULL;
}

/* An external that would need a second copy beside it waits until the variants are settled.
 * Otherwise some package would leave its defaults just to give the external a use. */
static void add_sole_externals(Builder *builder, Package *package)
{
    const Package *second = copy_beside_external(builder->solver, package);
    size_t first = builder->choices.len;
    add_externals(builder, package);
    Choice *last =
        builder->choices.len > first ? &builder->choices.items[builder->choices.len - 1] : NULL;
    if (second && last)
        vec_each (option, &last->options)
            *option = AND(builder->solver->sat, *option, -second->present);
}

/* An external that needs this package has no arc to it, but decides first, as a dependent does. */
static void add_external_users(Builder *builder, const Package *package)
{
    vec_each (user, &package->external_users) {
        vec_each (arc, &(*user)->in)
            if (arc->from->is_virtual && arc->from->is_expanded)
                add_provider(builder, arc->from, PROVIDERS_GIVEN);
        if ((*user)->is_expanded)
            add_externals(builder, *user);
    }
}

static void add_single_copy(Builder *builder, const Package *package)
{
    Package *second = package->copy ? NULL : package_find(builder->solver, package->info, 1);
    if (second)
        add_preference(builder, second, NULL, -second->present);
}

static const Dependency *dependency_on(const Package *package, const char *name)
{
    vec_each (dependency, &package->dependencies)
        if (str_eq((*dependency)->target->name, name))
            return *dependency;
    return NULL;
}

/* Returns a literal for "each package takes C and C++ from one compiler". */
static Lit languages_agree(Solver *solver)
{
    Sat *sat = solver->sat;
    Conjunction agree = {0};
    vec_each (package, &solver->order) {
        const Dependency *c = dependency_on(*package, "c"), *cxx = dependency_on(*package, "cxx");
        if (c && cxx && c->to[1] && cxx->to[1])
            conjoin(sat, &agree,
                    AND(sat, OR(sat, -c->via[0], -cxx->via[1]), OR(sat, -c->via[1], -cxx->via[0])));
        const Package *other =
            str_eq((*package)->name, "c")
                ? package_find(solver, catalog_lookup(solver->catalog, "cxx"), (*package)->copy)
                : NULL;
        for (size_t i = 0; other && i < other->out.len; i++)
            vec_each (arc, &(*package)->out)
                if (arc->to == other->out.items[i].to)
                    conjoin(sat, &agree,
                            OR(sat, -arc->on, -other->present, other->out.items[i].on));
    }
    return conjunction_lit(sat, &agree);
}

/* Settles what all other choices leave open. It avoids a dependency or a value that only a circular
 * condition supports, and prefers the first copy of a package. Of two defaults that each set the
 * other variant otherwise, it keeps the first. */
static void add_tie_breaks(Builder *builder, Package *package)
{
    Solver *solver = builder->solver;
    vec_each (at, &package->dependencies) {
        const Dependency *dependency = *at;
        if (dependency->circular) {
            Conjunction unfounded = {0};
            conjoin(solver->sat, &unfounded, dependency->on);
            vec_each (encoded, &dependency->rules)
                if (!cond_looks_below(encoded->rule->when, package->name))
                    conjoin(solver->sat, &unfounded, -encoded->when);
            add_preference(builder, package, NULL, -conjunction_lit(solver->sat, &unfounded));
        }
        if (dependency->to[1] && dependency->to[1]->is_expanded)
            add_preference(builder, package, NULL, -dependency->via[1]);
    }
    vec_each (variant, &package->variants)
        vec_each (value, &(*variant)->values) {
            bool circular = false;
            vec_each (setter, &(*value)->setters)
                circular |= setter->circular || setter->condition;
            if (circular && !(*variant)->architectures)
                add_preference(builder, package, NULL,
                               OR(solver->sat, -(*value)->lit,
                                  value_is_default(solver, package, *variant, *value)));
        }
}

static bool is_toolchain(Solver *solver, const Package *package)
{
    return package->is_virtual || package_is_compiler(solver, package->info);
}

static void add_root_choices(Builder *builder)
{
    Solver *solver = builder->solver;
    Packages packages = {0};
    vec_each (package, &solver->order) {
        if ((*package)->is_root && (*package)->is_virtual)
            add_provider(builder, *package, PROVIDERS_ALL);
        else if ((*package)->is_root)
            vec_push(solver->arena, &packages, *package);
    }
    vec_each (package, &packages) {
        add_externals(builder, *package);
        add_installs(builder, *package);
    }
    vec_each (package, &packages)
        add_version(builder, *package);
    vec_each (package, &packages)
        add_variants(builder, *package);
    add_preference(builder, NULL, NULL, languages_agree(solver));
    vec_each (package, &solver->order)
        if ((*package)->is_virtual)
            add_single_copy(builder, *package);
    vec_each (package, &solver->order)
        if (virtual_is_language((*package)->name) && (*package)->is_virtual)
            add_provider(builder, *package, PROVIDERS_ALL);
    vec_each (package, &solver->order)
        if (!(*package)->is_virtual && is_toolchain(solver, *package))
            add_single_copy(builder, *package);
}

/* By now all of the package's dependents are settled, so unit propagation alone rules out most of
 * its installs. */
static void add_install_or_version(Builder *builder, Package *package)
{
    if (!package->is_root && copy_beside_external(builder->solver, package))
        add_externals(builder, package);
    if (!is_toolchain(builder->solver, package))
        add_single_copy(builder, package);
    if (package->is_root)
        return;
    if (!package->is_virtual) {
        add_installs(builder, package);
        add_version(builder, package);
    } else if (provider_is_reused(builder->solver, package) != LIT_FALSE) {
        add_provider(builder, package, PROVIDERS_ALL);
    }
}

Choices prefer_choices(Solver *solver)
{
    Builder builder = {.solver = solver};
    vec_each (wanted, &solver->wanted)
        add_preference(&builder, NULL, NULL, *wanted);
    Choices kept = keep_choices(solver);
    vec_extend(solver->arena, &builder.choices, &kept);
    add_root_choices(&builder);
    vec_each (package, &solver->order) {
        if ((*package)->is_virtual) {
            add_provider(&builder, *package, PROVIDERS_GIVEN);
        } else if (!(*package)->is_root) {
            add_external_users(&builder, *package);
            add_sole_externals(&builder, *package);
            add_variants(&builder, *package);
        }
    }
    vec_each (package, &solver->order)
        if ((*package)->is_virtual)
            add_provider(&builder, *package, PROVIDERS_IF_BUILT);
    vec_each (package, &solver->order)
        add_install_or_version(&builder, *package);
    vec_each (package, &solver->order)
        add_tie_breaks(&builder, *package);
    return builder.choices;
}

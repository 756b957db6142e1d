#include "concretize/encode/variant.h"

#include "concretize/input/arch.h"
#include "spec/interconnect.h"

SolverVariant *package_variant(const Package *package, const char *name)
{
    vec_each (variant, &package->variants)
        if (*(*variant)->name == *name && str_eq((*variant)->name, name))
            return *variant;
    return NULL;
}

Value *variant_find_value(const SolverVariant *variant, const char *name)
{
    vec_each (value, &variant->values)
        if (*(*value)->name == *name && str_eq((*value)->name, name))
            return *value;
    return NULL;
}

static Value *add_value(Solver *solver, SolverVariant *variant, const char *name, Lit lit)
{
    Value *value = arena_make(solver->arena, Value);
    *value = (Value){.name = name, .lit = lit, .inherited = LIT_FALSE, .forced = LIT_FALSE};
    vec_push(solver->arena, &variant->values, value);
    solver->is_stale = true;
    return value;
}

/*
 * Returns the value, and creates it if need be:
 *
 *   x=v -> exists(x)
 */
static Value *need_value(Solver *solver, SolverVariant *variant, const char *name)
{
    Value *value = variant_find_value(variant, name);
    if (value)
        return value;
    value = add_value(solver, variant, name, sat_var(solver->sat));
    CLAUSE(solver->sat, -value->lit, variant->exists);
    return value;
}

/* Spack's packages repeat their rules for each of some forty architectures. One that nothing is
 * known to set gets no literal, so that those rules fold to constants, as for a sparse variant. */
static bool is_left_out(Solver *solver, const Package *package, const SolverVariant *variant,
                        const char *name)
{
    if (!variant->architectures || solver->explaining || !package->info->recipe->spack)
        return false;
    const Strs *set = map_get(&solver->catalog->sticky_values, variant->name);
    const Term *preferred = catalog_preferred_values(solver->catalog, package->info, variant->name);
    return !(set && strs_contain(*set, name)) &&
           !(preferred && strs_contain(preferred->values, name));
}

/*
 * The values that candidates have are there from the start, so for one that is created later:
 *
 *   x=v -> from_source(p)
 */
Value *variant_value(Solver *solver, Package *package, SolverVariant *variant, const char *name)
{
    Value *value = variant_find_value(variant, name);
    if (value || !variant->takes_any_value)
        return value;
    if (is_left_out(solver, package, variant, name)) {
        vec_push(solver->arena, &variant->left_out, name);
        return NULL;
    }
    value = need_value(solver, variant, name);
    CLAUSE(solver->sat, -value->lit, package->from_source);
    return value;
}

Value *variant_value_to_set(Solver *solver, Package *package, SolverVariant *variant,
                            const char *name)
{
    if (variant->architectures && !variant_find_value(variant, name)) {
        solver->must_restart |= strs_contain(variant->left_out, name);
        catalog_note_sticky_value(solver->catalog, variant->name, name);
    }
    Value *value = variant_value(solver, package, variant, name);
    if (!value && variant->is_sparse)
        vec_each (rule, &variant->rules)
            vec_each (listed, &(*rule)->values)
                if (str_eq(listed->value, name)) {
                    catalog_note_sticky_value(solver->catalog, variant->name, name);
                    solver->must_restart = true;
                }
    return value;
}

static const Variant *candidate_variant(const Package *package, size_t index,
                                        const SolverVariant *variant)
{
    const Node *node = package->info->candidates.items[index].node;
    return variants_find(variant->is_flags ? &node->flags : &node->variants, variant->name);
}

/*
 * Here `lit` is x=v, or exists(x) if no value is given, and c1, c2, ... are the candidates that
 * have it:
 *
 *   is(p, c) -> lit, for each of those
 *   lit -> from_source(p) | is(p, c1) | is(p, c2) | ...
 */
static void tie_to_candidates(Solver *solver, const Package *package, const Variant **variants,
                              const char *value, Lit lit, Lit selector)
{
    Lits support = {0};
    for (size_t i = 0; i < package->candidate_lits.len; i++) {
        const Variant *stated = variants[i];
        const Node *node = package->info->candidates.items[i].node;
        if (!stated || (value && !node_has_value(node, stated, value)))
            continue;
        CLAUSE(solver->sat, -selector, -package->candidate_lits.items[i], lit);
        vec_push(solver->arena, &support, package->candidate_lits.items[i]);
    }
    Lits rest = LITS(-selector, -lit, package->from_source);
    vec_extend(solver->arena, &support, &rest);
    sat_clause(solver->sat, support);
}

static void add_candidate_values(Solver *solver, Package *package, SolverVariant *variant,
                                 Lit selector)
{
    if (!package->candidate_lits.len)
        return;
    const Variant **variants =
        arena_array(solver->arena, package->candidate_lits.len, sizeof *variants);
    for (size_t i = 0; i < package->candidate_lits.len; i++) {
        const Variant *stated = variants[i] = candidate_variant(package, i, variant);
        const Node *node = package->info->candidates.items[i].node;
        for (size_t j = 0; stated && j < stated->values.len; j++) {
            const char *name = stated->values.items[j];
            need_value(solver, variant, name)->is_settable = true;
            GpuArch arch;
            if (node->external && arch_parses(solver->arena, GPU_CUDA, name, &arch) &&
                node_has_value(node, stated, arch.processor))
                need_value(solver, variant, arch.processor)->is_settable = true;
        }
    }
    if (!variant->is_flags)
        tie_to_candidates(solver, package, variants, NULL, variant->exists, selector);
    vec_each (value, &variant->values)
        tie_to_candidates(solver, package, variants, (*value)->name, (*value)->lit, selector);
}

static SolverVariant *need_variant(Solver *solver, Package *package, const char *name)
{
    SolverVariant *variant = package_variant(package, name);
    if (!variant) {
        variant = arena_make(solver->arena, SolverVariant);
        *variant = (SolverVariant){.name = name, .needs_fallback = LIT_FALSE};
        vec_push(solver->arena, &package->variants, variant);
    }
    return variant;
}

/* Returns the values that a definition lists. If `only` is given, it keeps just those in it. */
static Strs rule_values(Arena *arena, const VariantRule *rule, const Strs *only)
{
    Strs values = {0};
    if (rule->kind == VARIANT_BOOL) {
        vec_push(arena, &values, "false");
        vec_push(arena, &values, "true");
    }
    vec_each (listed, &rule->values)
        if (!only || strs_contain(*only, listed->value))
            strs_add(arena, &values, listed->value);
    return values;
}

/*
 * Creates the literals of a variant. A Boolean one needs a single variable:
 *
 *   x=false <-> exists(x) & !(x=true)
 */
static void open_variant(Solver *solver, Package *package, SolverVariant *variant)
{
    bool always = false;
    variant->is_bool = variant->rules.len > 0;
    variant->is_sparse = variant->rules.len > 0 && !solver->explaining;
    vec_each (at, &variant->rules) {
        const VariantRule *rule = *at;
        always |= !rule->when;
        variant->is_sparse &=
            rule->sticky && rule->kind != VARIANT_BOOL && rule->values.len && !rule->architectures;
        variant->is_bool &= rule->kind == VARIANT_BOOL;
        variant->takes_any_value |=
            rule->architectures || (rule->kind != VARIANT_BOOL && !rule->values.len);
        variant->architectures = rule->architectures ? rule->architectures : variant->architectures;
    }
    for (size_t i = 0; i < package->candidate_lits.len; i++) {
        const Variant *stated = candidate_variant(package, i, variant);
        always &= stated != NULL;
        variant->is_bool &= !stated || stated->kind == VARIANT_BOOL;
    }
    variant->exists = always ? LIT_TRUE : sat_var(solver->sat);
    if (variant->is_bool) {
        Lit on = need_value(solver, variant, "true")->lit;
        add_value(solver, variant, "false", AND(solver->sat, variant->exists, -on));
        return;
    }
    vec_each (at, &variant->rules) {
        const VariantRule *rule = *at;
        if (rule->architectures)
            continue;
        const Strs none = {0},
                   *sticky_values = map_get(&solver->catalog->sticky_values, variant->name);
        Strs values = rule_values(solver->arena, rule,
                                  !variant->is_sparse ? NULL
                                  : sticky_values     ? sticky_values
                                                      : &none);
        if (always && variant->rules.len == 1 && !package->candidate_lits.len && values.len == 1 &&
            rule->kind == VARIANT_SINGLE && !variant->is_sparse && !rule->values.items[0].when)
            add_value(solver, variant, values.items[0], LIT_TRUE);
        Strs defaults = variant_defaults(solver, package, rule);
        vec_extend(solver->arena, &values, &defaults);
        vec_each (name, &values)
            need_value(solver, variant, *name);
    }
}

void variant_open_all(Solver *solver, Package *package, Lit candidates_hold)
{
    const PackageInfo *info = package->info;
    if (info->recipe)
        vec_each (rule, &info->recipe->variants) {
            SolverVariant *variant = need_variant(solver, package, rule->name);
            vec_push(solver->arena, &variant->rules, rule);
        }
    vec_each (candidate, &info->candidates)
        vec_each (stated, &candidate->node->variants)
            if (strcmp(stated->name, INTERCONNECT) != 0) /* a fact, unless the recipe defines it */
                need_variant(solver, package, stated->name);
    vec_each (variant, &package->variants) {
        open_variant(solver, package, *variant);
        add_candidate_values(solver, package, *variant, candidates_hold);
    }
}

SolverVariant *variant_for_term(Solver *solver, Package *package, const Term *term)
{
    SolverVariant *variant = package_variant(package, term->name);
    if (variant || term->kind != TERM_FLAGS)
        return variant;
    variant = need_variant(solver, package, term->name);
    variant->is_flags = variant->takes_any_value = true;
    variant->exists = LIT_TRUE;
    add_candidate_values(solver, package, variant, LIT_TRUE);
    return variant;
}

Lit variant_has_only(Solver *solver, SolverVariant *variant, Strs values)
{
    vec_each (query, &variant->exact_queries)
        if (strs_equal(query->values, values))
            return query->lit;
    Lit lit = sat_var(solver->sat);
    vec_push(solver->arena, &variant->exact_queries, (ExactQuery){values, lit});
    solver->is_stale = true;
    return lit;
}

bool variant_is_multi(const SolverVariant *variant)
{
    vec_each (rule, &variant->rules)
        if ((*rule)->kind == VARIANT_MULTI)
            return true;
    return false;
}

bool variant_propagates(const SolverVariant *variant)
{
    vec_each (rule, &variant->rules)
        if ((*rule)->propagate)
            return true;
    return false;
}

static Lit some_setter_lit(Solver *solver, const Value *value, SetBy by, bool counts_loops)
{
    Conjunction none = {0};
    conjoin(solver->sat, &none, -value->forced);
    vec_each (setter, &value->setters)
        if (setter->by >= by)
            conjoin(solver->sat, &none, -(counts_loops ? setter->when : setter->counts));
    return -conjunction_lit(solver->sat, &none);
}

Lit value_is_set(Solver *solver, const Value *value, SetBy by)
{
    return some_setter_lit(solver, value, by, true);
}

Lit variant_is_set(Solver *solver, const SolverVariant *variant, SetBy by)
{
    Conjunction none = {0};
    vec_each (value, &variant->values)
        conjoin(solver->sat, &none, -value_is_set(solver, *value, by));
    return -conjunction_lit(solver->sat, &none);
}

bool variant_rule_takes(const VariantRule *rule, Strs values)
{
    if (rule->kind != VARIANT_MULTI && values.len != 1)
        return false;
    vec_each (value, &values) {
        bool listed = rule->kind == VARIANT_BOOL ? strs_contain(STRS("true", "false"), *value)
                                                 : !rule->values.len;
        vec_each (known, &rule->values)
            listed |= str_eq(known->value, *value);
        if (!listed)
            return false;
    }
    return true;
}

Strs variant_recipe_defaults(Solver *solver, const Package *package, const VariantRule *rule)
{
    static const char *truth[] = {"false", "true"};
    if (!rule->default_if)
        return rule->defaults;
    Node blank = {.name = package->name, .version = {.text = "", .key = ""}};
    return (Strs){.items = &truth[cond_holds(rule->default_if, &blank, solver->facts)], .len = 1};
}

Strs variant_defaults(Solver *solver, const Package *package, const VariantRule *rule)
{
    const Term *preferred = catalog_preferred_values(solver->catalog, package->info, rule->name);
    if (preferred && variant_rule_takes(rule, preferred->values))
        return preferred->values;
    return variant_recipe_defaults(solver, package, rule);
}

Lit value_is_default(Solver *solver, const Package *package, const SolverVariant *variant,
                     const Value *value)
{
    Conjunction not_own = {0}, none_inherited = {0};
    for (size_t i = 0; i < variant->rules.len; i++)
        if (strs_contain(variant_defaults(solver, package, variant->rules.items[i]), value->name))
            conjoin(solver->sat, &not_own,
                    variant->rules.len == 1 ? LIT_FALSE : -variant->defines.items[i]);
    if (!not_own.len && !not_own.is_false)
        return value->inherited;
    vec_each (other, &variant->values)
        conjoin(solver->sat, &none_inherited, -(*other)->inherited);
    conjoin(solver->sat, &none_inherited, -conjunction_lit(solver->sat, &not_own));
    return OR(solver->sat, value->inherited, conjunction_lit(solver->sat, &none_inherited));
}

Lit value_is_justified(Solver *solver, const Package *package, const SolverVariant *variant,
                       const Value *value, SetBy by)
{
    Lit is_default = value_is_default(solver, package, variant, value);
    if (is_default == LIT_TRUE)
        return LIT_TRUE;
    return OR(solver->sat, -value->lit, is_default, some_setter_lit(solver, value, by, false));
}

static bool may_go_together(const SolverVariant *variant, const Value *a, const Value *b)
{
    bool grouped = false;
    vec_each (rule, &variant->rules)
        vec_each (group, &(*rule)->groups) {
            if (strs_contain(*group, a->name) && strs_contain(*group, b->name))
                return true;
            grouped = true;
        }
    return !grouped && !str_eq(a->name, "none") && !str_eq(b->name, "none");
}

Lit value_is_kept(Solver *solver, const Package *package, const SolverVariant *variant,
                  const Value *value)
{
    Conjunction lost = {0};
    conjoin(solver->sat, &lost, value_is_default(solver, package, variant, value));
    if (lost.is_false)
        return LIT_TRUE;
    conjoin(solver->sat, &lost, variant->exists);
    conjoin(solver->sat, &lost, -value->lit);
    vec_each (other, &variant->values) {
        if (*other == value || (!(*other)->setters.len && (*other)->forced == LIT_FALSE))
            continue;
        if (!may_go_together(variant, value, *other))
            conjoin(solver->sat, &lost, -value_is_set(solver, *other, SET_BY_ALTERNATIVE));
        vec_each (setter, &(*other)->setters)
            if (setter->term && setter->term->exact)
                conjoin(solver->sat, &lost, -setter->when);
    }
    return -conjunction_lit(solver->sat, &lost);
}

#include "concretize/knob.h"

#include "concretize/arch.h"
#include "concretize/condition.h"
#include "concretize/reason.h"

Knob *knob_find(const Unit *unit, const char *name)
{
    vec_each (knob, &unit->knobs)
        if (*(*knob)->name == *name && str_eq((*knob)->name, name))
            return *knob;
    return NULL;
}

Value *knob_find_value(const Knob *knob, const char *name)
{
    vec_each (value, &knob->values)
        if (*(*value)->name == *name && str_eq((*value)->name, name))
            return *value;
    return NULL;
}

static Value *add_value(Solver *solver, Knob *knob, const char *name, Lit lit)
{
    Value *value = arena_make(solver->arena, Value);
    *value = (Value){.name = name, .lit = lit, .inherited = LIT_FALSE, .forced = LIT_FALSE};
    vec_push(solver->arena, &knob->values, value);
    solver->is_stale = true;
    return value;
}

static Value *need_value(Solver *solver, Knob *knob, const char *name)
{
    Value *value = knob_find_value(knob, name);
    if (value)
        return value;
    value = add_value(solver, knob, name, sat_var(solver->sat));
    CLAUSE(solver->sat, -value->lit, knob->exists);
    return value;
}

Value *knob_value(Solver *solver, Unit *unit, Knob *knob, const char *name)
{
    Value *value = knob_find_value(knob, name);
    if (value || !knob->is_open)
        return value;
    /* Every value that a candidate has is there from the start. */
    value = need_value(solver, knob, name);
    CLAUSE(solver->sat, -value->lit, unit->fresh);
    return value;
}

Value *knob_value_to_set(Solver *solver, Unit *unit, Knob *knob, const char *name)
{
    Value *value = knob_value(solver, unit, knob, name);
    if (!value && knob->is_sparse)
        vec_each (rule, &knob->rules)
            vec_each (listed, &(*rule)->values)
                if (str_eq(listed->value, name)) {
                    catalog_wake(solver->catalog, knob->name, name);
                    solver->must_restart = true;
                }
    return value;
}

static const Variant *candidate_variant(const Unit *unit, size_t index, const Knob *knob)
{
    const Node *node = unit->package->candidates.items[index].node;
    return variants_find(knob->is_flags ? &node->flags : &node->variants, knob->name);
}

/* Ties `lit` to the candidates that have the value, or with none given, the variant. */
static void tie_to_candidates(Solver *solver, const Unit *unit, const Knob *knob, const char *value,
                              Lit lit, Lit selector)
{
    Lits support = {0};
    for (size_t i = 0; i < unit->origins.len; i++) {
        const Variant *variant = candidate_variant(unit, i, knob);
        if (!variant || (value && !strs_contain(variant->values, value)))
            continue;
        CLAUSE(solver->sat, -selector, -unit->origins.items[i], lit);
        vec_push(solver->arena, &support, unit->origins.items[i]);
    }
    Lits rest = LITS(-selector, -lit, unit->fresh);
    vec_extend(solver->arena, &support, &rest);
    sat_clause(solver->sat, support);
}

static void add_candidate_values(Solver *solver, Unit *unit, Knob *knob, Lit selector)
{
    if (!unit->origins.len)
        return;
    for (size_t i = 0; i < unit->origins.len; i++) {
        const Variant *variant = candidate_variant(unit, i, knob);
        for (size_t j = 0; variant && j < variant->values.len; j++)
            need_value(solver, knob, variant->values.items[j])->live = true;
    }
    if (!knob->is_flags)
        tie_to_candidates(solver, unit, knob, NULL, knob->exists, selector);
    vec_each (value, &knob->values)
        tie_to_candidates(solver, unit, knob, (*value)->name, (*value)->lit, selector);
}

static Knob *need_knob(Solver *solver, Unit *unit, const char *name)
{
    Knob *knob = knob_find(unit, name);
    if (!knob) {
        knob = arena_make(solver->arena, Knob);
        *knob = (Knob){.name = name, .needs_fallback = LIT_FALSE};
        vec_push(solver->arena, &unit->knobs, knob);
    }
    return knob;
}

/* With `only`, just those of the values. */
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

static void open_knob(Solver *solver, Unit *unit, Knob *knob)
{
    bool always = false;
    knob->is_bool = knob->rules.len > 0;
    knob->is_sparse = knob->rules.len > 0 && !solver->explaining;
    vec_each (at, &knob->rules) {
        const VariantRule *rule = *at;
        always |= !rule->when;
        knob->is_sparse &=
            rule->sticky && rule->kind == VARIANT_MULTI && rule->values.len && !rule->architectures;
        knob->is_bool &= rule->kind == VARIANT_BOOL;
        knob->is_open |= rule->architectures || (rule->kind != VARIANT_BOOL && !rule->values.len);
        knob->architectures = rule->architectures ? rule->architectures : knob->architectures;
    }
    for (size_t i = 0; i < unit->origins.len; i++) {
        const Variant *variant = candidate_variant(unit, i, knob);
        always &= variant != NULL;
        knob->is_bool &= !variant || variant->kind == VARIANT_BOOL;
    }
    knob->exists = always ? LIT_TRUE : sat_var(solver->sat);
    if (knob->is_bool) {
        Lit on = need_value(solver, knob, "true")->lit;
        add_value(solver, knob, "false", AND(solver->sat, knob->exists, -on));
        return;
    }
    vec_each (at, &knob->rules) {
        const VariantRule *rule = *at;
        if (rule->architectures)
            continue;
        const Strs none = {0}, *awake = map_get(&solver->catalog->awake, knob->name);
        Strs values = rule_values(solver->arena, rule,
                                  !knob->is_sparse ? NULL
                                  : awake          ? awake
                                                   : &none);
        if (always && knob->rules.len == 1 && !unit->origins.len && values.len == 1 &&
            rule->kind == VARIANT_SINGLE && !rule->values.items[0].when)
            add_value(solver, knob, values.items[0], LIT_TRUE);
        Strs defaults = knob_defaults(solver, unit, rule);
        vec_extend(solver->arena, &values, &defaults);
        vec_each (name, &values)
            need_value(solver, knob, *name);
    }
}

void knobs_open(Solver *solver, Unit *unit, Lit candidates_hold)
{
    const Package *package = unit->package;
    if (package->recipe)
        vec_each (rule, &package->recipe->variants) {
            Knob *knob = need_knob(solver, unit, rule->name);
            vec_push(solver->arena, &knob->rules, rule);
        }
    vec_each (candidate, &package->candidates)
        vec_each (variant, &candidate->node->variants)
            need_knob(solver, unit, variant->name);
    vec_each (knob, &unit->knobs) {
        open_knob(solver, unit, *knob);
        add_candidate_values(solver, unit, *knob, candidates_hold);
    }
}

Knob *knob_for_term(Solver *solver, Unit *unit, const Term *term)
{
    Knob *knob = knob_find(unit, term->name);
    if (knob || term->kind != TERM_FLAGS)
        return knob;
    knob = need_knob(solver, unit, term->name);
    knob->is_flags = knob->is_open = true;
    knob->exists = LIT_TRUE;
    add_candidate_values(solver, unit, knob, LIT_TRUE);
    return knob;
}

Lit knob_only(Solver *solver, Knob *knob, Strs values)
{
    vec_each (query, &knob->exact_queries)
        if (strs_equal(query->values, values))
            return query->lit;
    Lit lit = sat_var(solver->sat);
    vec_push(solver->arena, &knob->exact_queries, (ExactQuery){values, lit});
    solver->is_stale = true;
    return lit;
}

static Lit exists_because(Solver *solver, Unit *unit, const Knob *knob)
{
    if (!solver->explaining)
        return LIT_TRUE;
    if (!knob->rules.len)
        return BECAUSE(solver, REASON_VARIANT, unit, (Loc){0},
                       "the recipe of %s has no variant '%s'", unit->name, knob->name);
    Strs conditions = {0};
    vec_each (rule, &knob->rules)
        strs_add(solver->arena, &conditions, cond_format(solver->arena, (*rule)->when));
    return BECAUSE_WITH(solver, NULL, knob, REASON_VARIANT, unit, knob->rules.items[0]->loc,
                        "%s has the variant '%s' only when %s", unit->name, knob->name,
                        strs_join(solver->arena, conditions, ", or "));
}

void knobs_define(Solver *solver, Unit *unit)
{
    for (size_t k = 0; k < unit->knobs.len; k++) {
        Knob *knob = unit->knobs.items[k];
        if (knob->is_flags)
            continue;
        Lit later = LIT_FALSE;
        knob->defines.items = arena_array(solver->arena, knob->rules.len, sizeof(Lit));
        knob->defines.len = knob->rules.len;
        for (size_t i = knob->rules.len; i--;) {
            Lit holds = cond_lit(solver, unit, knob->rules.items[i]->when);
            knob->defines.items[i] = AND(solver->sat, holds, -later);
            later = OR(solver->sat, later, holds);
        }
        CLAUSE(solver->sat, -unit->fresh, -later, knob->exists);
        if (later != LIT_TRUE)
            CLAUSE(solver->sat, -exists_because(solver, unit, knob), -unit->fresh, later,
                   -knob->exists);
    }
}

bool knob_is_multi(const Knob *knob)
{
    vec_each (rule, &knob->rules)
        if ((*rule)->kind == VARIANT_MULTI)
            return true;
    return false;
}

bool knob_propagates(const Knob *knob)
{
    vec_each (rule, &knob->rules)
        if ((*rule)->propagate)
            return true;
    return false;
}

Lit value_is_set(Solver *solver, const Value *value, SetBy by)
{
    Conjunction none = {0};
    conjoin(solver->sat, &none, -value->forced);
    vec_each (setter, &value->setters)
        if (setter->by >= by)
            conjoin(solver->sat, &none, -setter->when);
    return -conjunction_lit(solver->sat, &none);
}

Lit knob_is_set(Solver *solver, const Knob *knob, SetBy by)
{
    Conjunction none = {0};
    vec_each (value, &knob->values)
        conjoin(solver->sat, &none, -value_is_set(solver, *value, by));
    return -conjunction_lit(solver->sat, &none);
}

static bool rule_takes(const VariantRule *rule, Strs values)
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

Strs knob_defaults(Solver *solver, const Unit *unit, const VariantRule *rule)
{
    static const char *truth[] = {"false", "true"};
    const Term *preferred = package_preferred_values(solver->catalog, unit->package, rule->name);
    if (preferred && rule_takes(rule, preferred->values))
        return preferred->values;
    if (!rule->default_if)
        return rule->defaults;
    Node blank = {.name = unit->name, .version = {.text = "", .key = ""}};
    return (Strs){.items = &truth[cond_holds(rule->default_if, &blank, solver->facts)], .len = 1};
}

Lit value_is_default(Solver *solver, const Unit *unit, const Knob *knob, const Value *value)
{
    Conjunction not_own = {0}, none_inherited = {0};
    for (size_t i = 0; i < knob->rules.len; i++)
        if (strs_contain(knob_defaults(solver, unit, knob->rules.items[i]), value->name))
            conjoin(solver->sat, &not_own,
                    knob->rules.len == 1 ? LIT_FALSE : -knob->defines.items[i]);
    if (!not_own.len && !not_own.is_false)
        return value->inherited;
    vec_each (other, &knob->values)
        conjoin(solver->sat, &none_inherited, -(*other)->inherited);
    conjoin(solver->sat, &none_inherited, -conjunction_lit(solver->sat, &not_own));
    return OR(solver->sat, value->inherited, conjunction_lit(solver->sat, &none_inherited));
}

Lit value_is_free(Solver *solver, const Unit *unit, const Knob *knob, const Value *value, SetBy by)
{
    Lit is_default = value_is_default(solver, unit, knob, value);
    if (is_default == LIT_TRUE)
        return LIT_TRUE;
    return OR(solver->sat, -value->lit, is_default, value_is_set(solver, value, by));
}

static bool may_go_together(const Knob *knob, const Value *a, const Value *b)
{
    bool grouped = false;
    vec_each (rule, &knob->rules)
        vec_each (group, &(*rule)->groups) {
            if (strs_contain(*group, a->name) && strs_contain(*group, b->name))
                return true;
            grouped = true;
        }
    return !grouped && !str_eq(a->name, "none") && !str_eq(b->name, "none");
}

Lit value_is_kept(Solver *solver, const Unit *unit, const Knob *knob, const Value *value)
{
    Conjunction lost = {0};
    conjoin(solver->sat, &lost, value_is_default(solver, unit, knob, value));
    if (lost.is_false)
        return LIT_TRUE;
    conjoin(solver->sat, &lost, knob->exists);
    conjoin(solver->sat, &lost, -value->lit);
    vec_each (other, &knob->values) {
        if (*other == value || (!(*other)->setters.len && (*other)->forced == LIT_FALSE))
            continue;
        if (!may_go_together(knob, value, *other))
            conjoin(solver->sat, &lost, -value_is_set(solver, *other, SET_BY_ALTERNATIVE));
        vec_each (setter, &(*other)->setters)
            if (setter->term && setter->term->exact)
                conjoin(solver->sat, &lost, -setter->when);
    }
    return -conjunction_lit(solver->sat, &lost);
}

static void constrain_listed(Solver *solver, Unit *unit, const VariantRule *rule, Lit applies,
                             const Value *value)
{
    if (rule->kind == VARIANT_BOOL ? rule_takes(rule, STRS(value->name)) : !rule->values.len)
        return;
    Conjunction barred = {0};
    Strs conditions = {0};
    vec_each (listed, &rule->values) {
        if (*listed->value != *value->name || !str_eq(listed->value, value->name))
            continue;
        if (!listed->when)
            return;
        conjoin(solver->sat, &barred, -cond_lit(solver, unit, listed->when));
        vec_push(solver->arena, &conditions, listed->when->text);
    }
    conjoin(solver->sat, &barred, applies);
    conjoin(solver->sat, &barred, value->lit);
    conjoin(solver->sat, &barred,
            conditions.len
                ? BECAUSE(solver, REASON_VARIANT, unit, rule->loc, "%s has %s=%s only when %s",
                          unit->name, rule->name, value->name,
                          strs_join(solver->arena, conditions, ", or "))
                : BECAUSE(solver, REASON_VARIANT, unit, rule->loc, "%s has no %s=%s%s", unit->name,
                          rule->name, value->name, when_text(solver->arena, rule->when)));
    conjunction_forbid(solver->sat, &barred);
}

static void constrain_groups(Solver *solver, Unit *unit, const Knob *knob, const VariantRule *rule,
                             Lit applies)
{
    Lits within = {0};
    Strs texts = {0};
    vec_each (group, &rule->groups) {
        Lit chosen = sat_var(solver->sat);
        vec_each (value, &knob->values)
            if (!strs_contain(*group, (*value)->name))
                CLAUSE(solver->sat, -chosen, -(*value)->lit);
        vec_push(solver->arena, &within, chosen);
        if (solver->explaining)
            vec_push(solver->arena, &texts,
                     group->len > 8 ? str_fmt(solver->arena, "%s,...", group->items[0])
                                    : strs_join(solver->arena, *group, ","));
    }
    vec_push(solver->arena, &within, -applies);
    vec_push(solver->arena, &within,
             -BECAUSE(solver, REASON_VARIANT, unit, rule->loc,
                      "%s takes its '%s' from one of these groups: %s", unit->name, rule->name,
                      strs_join(solver->arena, texts, " | ")));
    sat_clause(solver->sat, within);
}

static void constrain_definition(Solver *solver, Unit *unit, Knob *knob, size_t index)
{
    const VariantRule *rule = knob->rules.items[index];
    bool is_new = knob->constrained < knob->values.len;
    if (!is_new && !knob->is_open)
        return;
    Lit defines = knob->rules.len == 1 ? knob->exists : knob->defines.items[index];
    Lit applies = AND(solver->sat, unit->built, defines);
    Lits lits = {0};
    vec_each (value, &knob->values)
        vec_push(solver->arena, &lits, (*value)->lit);
    for (size_t i = knob->constrained; i < knob->values.len; i++)
        constrain_listed(solver, unit, rule, applies, knob->values.items[i]);
    if (is_new && rule->groups.len)
        constrain_groups(solver, unit, knob, rule, applies);
    if (is_new && rule->kind != VARIANT_MULTI && lits.len > 1) {
        Lit selector = BECAUSE(solver, REASON_VARIANT, unit, rule->loc,
                               "%s takes one value for '%s'", unit->name, rule->name);
        Lit when = AND(solver->sat, selector, knob->rules.len == 1 ? LIT_TRUE : applies);
        sat_at_most_one(solver->sat, when, lits);
    }
    if (!knob->is_sparse && (rule->kind != VARIANT_MULTI || rule->defaults.len)) {
        vec_push(solver->arena, &lits, -applies);
        vec_push(solver->arena, &lits, knob->is_open ? -solver->sealed : LIT_FALSE);
        sat_clause(solver->sat, lits);
    }
}

/* The solver may not move a sticky variant, nor a root's GPU back end. */
static void hold_still(Solver *solver, Unit *unit, Knob *knob, size_t index)
{
    const VariantRule *rule = knob->rules.items[index];
    bool is_back_end = unit->is_root && rule->propagate;
    if (!rule->sticky && !is_back_end)
        return;
    Lit guard = solver->sealed;
    if (!unit->is_root || solver->roots.len > 1) {
        guard = sat_var(solver->sat);
        vec_push(solver->arena, &solver->doubts,
                 (Doubt){.guard = guard, .unit = unit, .knob = knob});
    }
    Lit selector =
        BECAUSE_WITH(solver, NULL, knob, REASON_STICKY, unit, rule->loc,
                     "%s keeps %s unless it is set otherwise", unit->name,
                     setting_text(solver->arena, knob->name, knob_defaults(solver, unit, rule)));
    Lit applies = AND(solver->sat, guard, selector, unit->built, knob->defines.items[index]);
    vec_each (value, &knob->values)
        CLAUSE(solver->sat, -applies,
               value_is_free(solver, unit, knob, *value,
                             is_back_end ? SET_BY_RULE : SET_BY_ALTERNATIVE));
    if (!knob->is_sparse || !rule->defaults.len)
        return;
    /* That there are no other values to take is just as doubtful. */
    Lits some = LITS(-applies);
    vec_each (value, &knob->values)
        vec_push(solver->arena, &some, (*value)->lit);
    sat_clause(solver->sat, some);
}

static void close_exact_queries(Solver *solver, const Knob *knob)
{
    vec_each (query, &knob->exact_queries) {
        Conjunction only = {0};
        vec_each (value, &knob->values)
            if (!strs_contain(query->values, (*value)->name))
                conjoin(solver->sat, &only, -(*value)->lit);
        sat_equal(solver->sat, solver->sealed, query->lit, conjunction_lit(solver->sat, &only));
    }
}

void knob_close(Solver *solver, Unit *unit, Knob *knob)
{
    close_exact_queries(solver, knob);
    if (knob->architectures) {
        arch_close(solver, unit, knob);
    } else if (knob->is_flags) {
        vec_each (value, &knob->values)
            CLAUSE(solver->sat, -solver->sealed, -unit->fresh, -(*value)->lit,
                   value_is_set(solver, *value, SET_BY_ALTERNATIVE));
    } else {
        for (size_t i = 0; i < knob->rules.len; i++) {
            if (!knob->is_bool)
                constrain_definition(solver, unit, knob, i);
            hold_still(solver, unit, knob, i);
        }
    }
    knob->constrained = knob->values.len;
}

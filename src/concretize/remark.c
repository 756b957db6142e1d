#include "concretize/remark.h"

#include "concretize/cause.h"
#include "concretize/knob.h"
#include "concretize/search.h"
#include "concretize/unit.h"
#include "concretize/verify.h"

static bool is_set(const Solver *solver, const Value *value)
{
    vec_each (setter, &value->setters)
        if (sat_holds(solver->sat, setter->when))
            return true;
    return sat_holds(solver->sat, value->forced);
}

/* Whether the solver moved a variant that nothing set; `expected` gets its default. */
static bool was_flipped(Solver *solver, const Unit *unit, const Knob *knob, Strs *expected)
{
    const VariantRule *rule = NULL;
    for (size_t i = 0; i < knob->defines.len; i++)
        rule = sat_holds(solver->sat, knob->defines.items[i]) ? knob->rules.items[i] : rule;
    if (!rule || knob->architectures)
        return false;
    *expected = (Strs){0};
    bool any_set = false;
    vec_each (value, &knob->values) {
        if (sat_holds(solver->sat, (*value)->inherited))
            vec_push(solver->arena, expected, (*value)->name);
        any_set |= is_set(solver, *value);
    }
    if (!expected->len)
        *expected = knob_defaults(solver, unit, rule);
    vec_each (value, &knob->values)
        if (!any_set &&
            sat_holds(solver->sat, (*value)->lit) != strs_contain(*expected, (*value)->name))
            return true;
    return false;
}

/* The rule that the graph would break if only this variant had its default. */
static bool find_obstacle(Solver *solver, Node **nodes, const Unit *unit, Variant *variant,
                          Strs expected, Fault *out)
{
    Strs chosen = variant->values;
    variant->values = expected;
    bool found = !verify_node(solver->catalog, nodes[unit->id], out) && out->loc.file;
    for (size_t i = solver->order.len; i-- && !found;) {
        const Unit *above = solver->order.items[i];
        if (above->depth < unit->depth && nodes[above->id])
            found = !verify_node(solver->catalog, nodes[above->id], out) && out->loc.file;
    }
    variant->values = chosen;
    return found;
}

/* The cause of the refusal that asking for the default would meet; or NULL. */
static const char *cause_against(Solver *explaining, const Unit *flipped, const char *variant,
                                 Strs expected)
{
    Arena *arena = explaining->arena;
    Unit *unit = unit_find(explaining, flipped->package, flipped->slot);
    Conjunction at_default = {0};
    vec_each (value, &knob_find(unit, variant)->values)
        conjoin(explaining->sat, &at_default,
                strs_contain(expected, (*value)->name) ? (*value)->lit : -(*value)->lit);
    enum { MOST_RULES = 10 }; /* of which one line can give the gist */
    Core core;
    if (!core_find_within(explaining,
                          LITS(unit->built, conjunction_lit(explaining->sat, &at_default)),
                          (Lits){0}, MOST_RULES, &core))
        return NULL;
    if (!core.reasons.len)
        return "several rules together forbid that, as `hpcpkg why` shows";
    Cause cause = cause_of(explaining, core.reasons);
    if (cause.missing)
        return str_fmt(arena, "that brings in %s", cause.missing->name);
    vec_each (at, &core.reasons) {
        Loc loc = {(*at)->loc.file, (*at)->loc.line, 0};
        if (loc.line && (*at)->unit == cause.unit && (*at)->kind <= REASON_REQUIREMENT)
            return str_fmt(arena, "%s (%s)", cause.text, loc_text(arena, loc));
    }
    return cause.text;
}

/* `*explaining` is made when the plain matcher first cannot tell why. */
static void remark_on_flip(Solver *solver, Solver **explaining, Node **nodes, const Unit *unit,
                           const Knob *knob)
{
    Arena *arena = solver->arena;
    Strs expected;
    if (!was_flipped(solver, unit, knob, &expected))
        return;
    Variant *variant = (Variant *)node_variant(nodes[unit->id], knob->name);
    Fault fault;
    const char *cause;
    if (find_obstacle(solver, nodes, unit, variant, expected, &fault) && !fault.lacks_dependency) {
        cause = str_fmt(arena, "%s (%s)", fault.message ? fault.message : fault.text,
                        loc_text(arena, (Loc){fault.loc.file, fault.loc.line, 0}));
    } else {
        *explaining = *explaining ? *explaining : solver_explaining(solver);
        cause = cause_against(*explaining, unit, knob->name, expected);
    }
    notice(solver->catalog->problem->notices, "%s has %s instead of %s: %s", unit->name,
           setting_text(arena, knob->name, variant->values),
           setting_text(arena, knob->name, expected),
           cause ? cause : "other preferences count for more, as `hpcpkg why` shows");
}

static void remark_on_external(Solver *solver, const Unit *unit, const Node *node,
                               const Notices *notices)
{
    Strs lacking = {0};
    vec_each (knob, &unit->knobs)
        vec_each (value, &(*knob)->values)
            if (sat_holds(solver->sat, (*value)->inherited) &&
                !sat_holds(solver->sat, (*value)->lit) &&
                (!(*knob)->architectures || sat_holds(solver->sat, (*knob)->exists)))
                vec_push(solver->arena, &lacking,
                         setting_text(solver->arena, (*knob)->name, STRS((*value)->name)));
    notice(notices,
           "%s %s@%s is used, though it is not known to have %s like the packages above it",
           node->external ? "the external" : "the pinned install", node->name, node->version.text,
           strs_join(solver->arena, lacking, " "));
}

void remark_on_answer(Solver *solver, Node **nodes)
{
    const Notices *notices = solver->catalog->problem->notices;
    Solver *explaining = NULL;
    vec_each (unit, &solver->order) {
        const Node *node = notices ? nodes[(*unit)->id] : NULL;
        if (node && sat_holds(solver->sat, (*unit)->built))
            vec_each (knob, &(*unit)->knobs)
                remark_on_flip(solver, &explaining, nodes, *unit, *knob);
        else if (node && sat_holds(solver->sat, (*unit)->lacks_inherited))
            remark_on_external(solver, *unit, node, notices);
    }
    solver_free(explaining);
}

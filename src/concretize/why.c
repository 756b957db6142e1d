#include "concretize/concretize.h"
#include "concretize/core.h"
#include "concretize/extract.h"
#include "concretize/knob.h"
#include "concretize/refusal.h"
#include "concretize/search.h"
#include "concretize/unit.h"

typedef struct {
    Arena *arena;
    Solver *solver;
    Pins pins;
    Graph graph;
    Node **nodes; /* by unit id */
    Explanations *out;
} Why;

static Strs *begin_part(Why *why, const char *heading)
{
    vec_push(why->arena, why->out, (Explanation){.heading = heading});
    return &why->out->items[why->out->len - 1].lines;
}

static const char *edge_line(Why *why, const Node *parent, const Edge *edge)
{
    Arena *arena = why->arena;
    const Recipe *recipe = catalog_package(why->solver->catalog, parent->name)->recipe;
    for (size_t i = 0; recipe && !parent->hash && i < recipe->depends.len; i++) {
        const DependRule *rule = &recipe->depends.items[i];
        bool is_virtual = strs_contain(edge->virtuals, rule->spec->name);
        if ((!is_virtual && !str_eq(rule->spec->name, edge->node->name)) ||
            !(rule->types & edge->types) || !cond_holds(rule->when, parent, why->solver->facts))
            continue;
        return str_fmt(arena, "%s%s (%s)", depend_rule_text(arena, parent->name, rule),
                       is_virtual ? str_fmt(arena, ", which %s provides", edge->node->name) : "",
                       loc_text(arena, (Loc){rule->loc.file, rule->loc.line, 0}));
    }
    return str_fmt(arena, "the install %s was built with %s", node_label(arena, parent),
                   edge->node->name);
}

typedef struct {
    const Node *node;
    size_t parent; /* index of its step */
    const Edge *edge;
} Step;

/* The rules along a shortest path, and who else depends on it. */
static void explain_presence(Why *why, const Node *target)
{
    Arena *arena = why->arena;
    VEC(Step) steps = {0};
    vec_each (root, &why->graph.roots)
        vec_push(arena, &steps, (Step){.node = *root});
    size_t at = 0;
    for (; at < steps.len && steps.items[at].node != target; at++) {
        const Node *node = steps.items[at].node;
        vec_each (edge, &node->edges) {
            bool known = false;
            vec_each (step, &steps)
                known |= step->node == edge->node;
            if (!known)
                vec_push(arena, &steps, (Step){edge->node, at, edge});
        }
    }
    Strs *lines =
        begin_part(why, str_fmt(arena, "%s is in the graph because", node_format(arena, target)));
    Strs upwards = {0}, others = {0};
    const Node *parent = NULL;
    for (; at < steps.len && steps.items[at].edge; at = steps.items[at].parent) {
        const Node *above = steps.items[steps.items[at].parent].node;
        parent = parent ? parent : above;
        vec_push(arena, &upwards, edge_line(why, above, steps.items[at].edge));
    }
    vec_push(arena, lines,
             str_fmt(arena, "the request asks for %s",
                     at < steps.len ? steps.items[at].node->name : target->name));
    for (size_t i = upwards.len; i--;)
        vec_push(arena, lines, upwards.items[i]);
    Nodes nodes = graph_nodes(arena, &why->graph);
    vec_each (node, &nodes)
        vec_each (edge, &(*node)->edges)
            if (edge->node == target && *node != parent)
                vec_push(arena, &others, (*node)->name);
    strs_sort_unique(&others);
    if (others.len)
        vec_push(arena, lines,
                 str_fmt(arena, "it is also needed by %s", strs_join(arena, others, ", ")));
}

static const char *pin_line(Why *why, const Pin *pin)
{
    Arena *arena = why->arena;
    const Choice *choice = pin->choice;
    if (!choice->unit)
        return "each package takes C and C++ from one compiler";
    const char *name = choice->unit->name;
    const Node *node = why->nodes[unit_resolved(why->solver, choice->unit)->id];
    const Variant *variant = node && choice->knob ? node_variant(node, choice->knob->name) : NULL;
    if (!node)
        return str_fmt(
            arena, choice->unit->slot ? "a second %s is avoided" : "%s keeps its defaults", name);
    if (choice->kind == CHOICE_VERSION)
        return str_fmt(arena, "%s@%s counts for more", name, node->version.text);
    if (variant)
        return str_fmt(arena, "%s keeping %s counts for more", name,
                       setting_text(arena, variant->name, variant->values));
    if (choice->unit->is_virtual)
        return str_fmt(arena, "%s as the provider of %s counts for more", node->name, name);
    if (node->external || node->hash)
        return str_fmt(arena, "using the %s %s@%s counts for more",
                       node->external ? "external" : "installed", name, node->version.text);
    return str_fmt(arena, "what is preferred of %s counts for more", name);
}

static bool pin_is_about(const Pin *pin, const Unit *unit, const Knob *knob)
{
    const Choice *choice = pin->choice;
    return choice->unit == unit && (knob ? choice->knob == knob : choice->kind == CHOICE_VERSION);
}

/* Adds what keeps the unit from `wanted`: rules alone if they do, or else with as few and as
 * important preferences as it takes. */
static bool add_obstacles(Why *why, Unit *unit, const Knob *knob, Lit wanted, Strs *lines)
{
    Lits fixed = LITS(unit->built, wanted), earlier = {0}, all = {0};
    bool is_earlier = true;
    vec_each (pin, &why->pins) {
        is_earlier &= !pin_is_about(pin, unit, knob);
        if (is_earlier)
            vec_push(why->arena, &earlier, pin->lit);
        if (!pin_is_about(pin, unit, knob))
            vec_push(why->arena, &all, pin->lit);
    }
    Core core;
    if (!core_find(why->solver, fixed, (Lits){0}, &core) &&
        !core_find(why->solver, fixed, earlier, &core) &&
        !core_find(why->solver, fixed, all, &core))
        return false;
    vec_each (reason, &core.reasons)
        strs_add(why->arena, lines,
                 (*reason)->message ? str_fmt(why->arena, "%s: %s",
                                              reason_line(why->arena, *reason), (*reason)->message)
                                    : reason_line(why->arena, *reason));
    vec_each (pin, &why->pins)
        vec_each (lit, &core.extras)
            if (*lit == pin->lit)
                strs_add(why->arena, lines, pin_line(why, pin));
    return lines->len > 0;
}

static const char *why_not_preferred(Why *why, const Unit *unit, const VersionRule *newer,
                                     Version chosen)
{
    const Catalog *catalog = why->solver->catalog;
    if (newer->deprecated)
        return "it is deprecated";
    if (package_version_rank(catalog, unit->package, chosen) <
        package_version_rank(catalog, unit->package, newer->version))
        return str_fmt(why->arena, "config prefers %s", chosen.text);
    if (newer->version.branch || newer->version.prerelease)
        return str_fmt(why->arena, "it is a %s, which is chosen only when asked for",
                       newer->version.branch ? "branch" : "prerelease");
    return str_fmt(why->arena, "its recipe prefers %s", chosen.text);
}

static void explain_version(Why *why, Unit *unit, const Node *node)
{
    Arena *arena = why->arena;
    const Recipe *recipe = unit->package->recipe;
    size_t rank = 0;
    while (rank + 1 < unit->version_order.len &&
           version_compare(unit->versions.items[unit->version_order.items[rank]], node->version))
        rank++;
    Version best = unit->versions.items[unit->version_order.items[0]];
    if (rank) {
        Strs *lines = begin_part(why, str_fmt(arena, "it is not at %s%s because", best.text,
                                              rank > 1 ? ", or any version between," : ""));
        if (!add_obstacles(why, unit, NULL, version_option(why->solver, unit, rank - 1), lines))
            vec_push(arena, lines, "other packages' preferences count for more");
    } else {
        bool is_newest = version_compare(recipe->versions.items[0].version, best) == 0;
        begin_part(why, str_fmt(arena, "%s is its %s version", best.text,
                                is_newest ? "newest" : "default"));
    }
    const VersionRule *newest = &recipe->versions.items[0];
    if (version_compare(newest->version, best) > 0) {
        Strs *lines =
            begin_part(why, str_fmt(arena, "it is not at %s because", newest->version.text));
        vec_push(arena, lines, why_not_preferred(why, unit, newest, best));
    }
}

static bool same_values(Strs a, Strs b)
{
    vec_each (value, &a)
        if (!strs_contain(b, *value))
            return false;
    return a.len == b.len;
}

/* None if the variant is at its default. */
static Strs variant_reasons(Why *why, Unit *unit, const Node *node, const Variant *variant)
{
    Solver *solver = why->solver;
    const VariantRule *rule =
        recipe_variant(unit->package->recipe, variant->name, node, solver->facts);
    Strs defaults = rule->default_if ? knob_defaults(solver, unit, rule) : rule->defaults;
    if (same_values(defaults, variant->values))
        return (Strs){0};
    const Knob *knob = knob_find(unit, variant->name);
    Conjunction at_default = {0};
    bool is_inherited = false;
    vec_each (value, &knob->values) {
        bool is_default = strs_contain(defaults, (*value)->name);
        conjoin(solver->sat, &at_default, is_default ? (*value)->lit : -(*value)->lit);
        is_inherited |=
            sat_holds(solver->sat, (*value)->inherited) && sat_holds(solver->sat, (*value)->lit);
    }
    Strs lines = {0};
    if (is_inherited)
        vec_push(why->arena, &lines,
                 "a package above it has that, which makes it the default below");
    else if (!rule->architectures &&
             same_values(knob_defaults(solver, unit, rule), variant->values))
        vec_push(why->arena, &lines, "config prefers that");
    else if (!add_obstacles(why, unit, knob, conjunction_lit(solver->sat, &at_default), &lines))
        vec_push(why->arena, &lines, "a package that needs it sets that");
    return lines;
}

/* Variants that have the same reasons share a part. */
static void explain_variants(Why *why, Unit *unit, const Node *node)
{
    Explanations parts = {0};
    vec_each (variant, &node->variants) {
        Strs lines = variant_reasons(why, unit, node, variant);
        const char *setting = setting_text(why->arena, variant->name, variant->values);
        size_t at = 0;
        while (at < parts.len && !strs_equal(parts.items[at].lines, lines))
            at++;
        if (at < parts.len)
            parts.items[at].heading =
                str_fmt(why->arena, "%s %s", parts.items[at].heading, setting);
        else if (lines.len)
            vec_push(why->arena, &parts, (Explanation){setting, lines});
    }
    vec_each (part, &parts)
        *begin_part(why, str_fmt(why->arena, "it has %s, and not the default, because",
                                 part->heading)) = part->lines;
    if (!parts.len && node->variants.len)
        begin_part(why, "its variants are its defaults");
}

static void explain_node(Why *why, const Node *node)
{
    explain_presence(why, node);
    if (node->external || node->hash) {
        Strs *lines = begin_part(why, "its version and variants are as they are because");
        vec_push(
            why->arena, lines,
            node->external
                ? str_fmt(why->arena,
                          "it is the external in %s, and an external that fits is preferred",
                          node->external)
                : str_fmt(why->arena,
                          "it is the install %s, which is reused; --fresh solves without installs",
                          node_label(why->arena, node)));
        return;
    }
    vec_each (at, &why->solver->order) {
        if (why->nodes[(*at)->id] != node)
            continue;
        explain_version(why, *at, node);
        explain_variants(why, *at, node);
    }
}

static bool node_is(const Node *node, const Nodes *all, const char *name)
{
    vec_each (parent, all)
        vec_each (edge, &(*parent)->edges)
            if (edge->node == node && strs_contain(edge->virtuals, name))
                return true;
    return str_eq(node->name, name);
}

static bool explain_package(Why *why, const char *package, Err *err)
{
    Nodes nodes = graph_nodes(why->arena, &why->graph);
    Strs names = {0}, explained = {0};
    vec_each (node, &nodes) {
        const char *text = node_format(why->arena, *node);
        strs_add(why->arena, &names, (*node)->name);
        if (node_is(*node, &nodes, package) && !strs_contain(explained, text)) {
            vec_push(why->arena, &explained, text);
            explain_node(why, *node);
        }
    }
    if (explained.len)
        return true;
    strs_sort_unique(&names);
    err_record(err, ERR_USAGE, (Loc){0}, "%s is not in the graph of %s", package,
               nodes.items[0]->name);
    return err_suggest(err, package, names);
}

bool concretize_why(Arena *arena, const Problem *problem, const char *package, Explanations *out,
                    Err *err)
{
    Solve solve;
    Why why = {.arena = arena, .out = out};
    *out = (Explanations){0};
    bool ok = solve_run(arena, problem, &solve, err);
    if (solve.is_refused)
        refusal_explain(&solve, err);
    if (!ok)
        goto out;
    why.solver = solver_new(&solve.catalog, solve.requests, true);
    if (search(why.solver, &why.pins)) {
        why.graph = extract_graph(why.solver, &why.nodes);
        ok = explain_package(&why, package, err);
    } else {
        ok = !solve.catalog.failed && err_fail(err, "the solver could not repeat its answer");
    }
    if (solve.catalog.budget.is_spent)
        ok = solve_gives_up(&solve.catalog, ERR_FAILED, "explaining", err);
out:
    solver_free(why.solver);
    solve_close(&solve);
    return ok;
}

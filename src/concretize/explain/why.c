#include "concretize/explain/why.h"
#include "concretize/explain/config_faults.h"

#include "concretize/encode/package.h"
#include "concretize/encode/variant.h"
#include "concretize/explain/refusal.h"
#include "concretize/explain/unsat_core.h"
#include "concretize/input/catalog.h"
#include "concretize/input/rule_text.h"
#include "concretize/sat/literal.h"
#include "concretize/sat/sat.h"
#include "concretize/search/extract.h"
#include "concretize/search/prefer.h"
#include "concretize/search/search.h"
#include "concretize/search/solve.h"

typedef struct {
    Arena *arena;
    Solver *solver;
    Decisions decisions;
    Graph graph;
    Node **nodes; /* by package id */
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
    const Recipe *recipe = catalog_lookup(why->solver->catalog, parent->name)->recipe;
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

/* Lists the rules along a shortest path from a root, and the node's other dependents. */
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

static const char *decision_line(Why *why, const Decision *decision)
{
    Arena *arena = why->arena;
    const Choice *choice = decision->choice;
    if (!choice->package)
        return "each package takes C and C++ from one compiler";
    const char *name = choice->package->name;
    const Node *node = why->nodes[package_resolved(why->solver, choice->package)->id];
    const Variant *concrete =
        node && choice->variant ? node_variant(node, choice->variant->name) : NULL;
    if (!node)
        return str_fmt(arena,
                       choice->package->copy ? "a second %s is avoided" : "%s keeps its defaults",
                       name);
    if (choice->kind == CHOICE_VERSION)
        return str_fmt(arena, "%s@%s takes priority", name, node->version.text);
    if (concrete)
        return str_fmt(arena, "keeping %s at %s takes priority", name,
                       setting_text(arena, concrete->name, concrete->values));
    if (choice->package->is_virtual)
        return str_fmt(arena, "%s as the provider of %s takes priority", node->name, name);
    if (node->external || node->hash)
        return str_fmt(arena, "using the %s %s@%s takes priority",
                       node->external ? "external" : "installed", name, node->version.text);
    return str_fmt(arena, "a preference for %s takes priority", name);
}

static bool decision_is_about(const Decision *decision, const Package *package,
                              const SolverVariant *variant)
{
    const Choice *choice = decision->choice;
    return choice->package == package &&
           (variant ? choice->variant == variant : choice->kind == CHOICE_VERSION);
}

/* Adds a line for each thing that rules out `wanted`. It tries the rules alone, then with the more
 * important decisions, and then with all the others. */
static bool add_obstacles(Why *why, Package *package, const SolverVariant *variant, Lit wanted,
                          Strs *lines)
{
    Lits fixed = LITS(package->built, wanted), earlier = {0}, all = {0};
    bool is_earlier = true;
    vec_each (decision, &why->decisions) {
        is_earlier &= !decision_is_about(decision, package, variant);
        if (is_earlier)
            vec_push(why->arena, &earlier, decision->lit);
        if (!decision_is_about(decision, package, variant))
            vec_push(why->arena, &all, decision->lit);
    }
    UnsatCore core;
    if (!unsat_core_find(why->solver, fixed, (Lits){0}, &core) &&
        !unsat_core_find(why->solver, fixed, earlier, &core) &&
        !unsat_core_find(why->solver, fixed, all, &core))
        return false;
    vec_each (reason, &core.reasons)
        strs_add(why->arena, lines,
                 (*reason)->message ? str_fmt(why->arena, "%s: %s",
                                              reason_line(why->arena, *reason), (*reason)->message)
                                    : reason_line(why->arena, *reason));
    vec_each (decision, &why->decisions)
        vec_each (lit, &core.extras)
            if (*lit == decision->lit)
                strs_add(why->arena, lines, decision_line(why, decision));
    return lines->len > 0;
}

static const char *why_not_preferred(Why *why, const Package *package, const VersionRule *newer,
                                     Version chosen)
{
    const Catalog *catalog = why->solver->catalog;
    if (newer->deprecated)
        return "it is deprecated";
    if (catalog_version_rank(catalog, package->info, chosen) <
        catalog_version_rank(catalog, package->info, newer->version))
        return str_fmt(why->arena, "config prefers %s", chosen.text);
    if (newer->version.branch || newer->version.prerelease)
        return str_fmt(why->arena, "it is a %s, which is chosen only when asked for",
                       newer->version.branch ? "branch" : "prerelease");
    return str_fmt(why->arena, "its recipe prefers %s", chosen.text);
}

static void explain_version(Why *why, Package *package, const Node *node)
{
    Arena *arena = why->arena;
    const Recipe *recipe = package->info->recipe;
    size_t rank = 0;
    while (
        rank + 1 < package->version_order.len &&
        version_compare(package->versions.items[package->version_order.items[rank]], node->version))
        rank++;
    Version best = package->versions.items[package->version_order.items[0]];
    if (rank) {
        Strs *lines = begin_part(why, str_fmt(arena, "it is not at %s%s because", best.text,
                                              rank > 1 ? ", or any version in between," : ""));
        if (!add_obstacles(why, package, NULL, version_option(why->solver, package, rank - 1),
                           lines))
            vec_push(arena, lines, "other packages' preferences take priority");
    } else {
        bool is_newest = version_compare(recipe->versions.items[0].version, best) == 0;
        begin_part(why, str_fmt(arena, "%s is its %s version", best.text,
                                is_newest ? "newest" : "default"));
    }
    const VersionRule *newest = &recipe->versions.items[0];
    if (version_compare(newest->version, best) > 0) {
        Strs *lines =
            begin_part(why, str_fmt(arena, "it is not at %s because", newest->version.text));
        vec_push(arena, lines, why_not_preferred(why, package, newest, best));
    }
}

static bool same_values(Strs a, Strs b)
{
    vec_each (value, &a)
        if (!strs_contain(b, *value))
            return false;
    return a.len == b.len;
}

/* Returns why the variant is not at its default, or nothing if it is. */
static Strs variant_reasons(Why *why, Package *package, const Node *node, const Variant *concrete)
{
    Solver *solver = why->solver;
    const VariantRule *rule =
        recipe_variant(package->info->recipe, concrete->name, node, solver->facts);
    Strs lines = {0};
    /* Only the interconnect is a variant without a definition. */
    if (!rule) {
        vec_push(why->arena, &lines, "the graph is for that network, which changes this package");
        return lines;
    }
    Strs defaults = rule->default_if ? variant_defaults(solver, package, rule) : rule->defaults;
    if (same_values(defaults, concrete->values))
        return (Strs){0};
    const SolverVariant *variant = package_variant(package, concrete->name);
    Conjunction at_default = {0};
    bool is_inherited = false;
    vec_each (value, &variant->values) {
        bool is_default = strs_contain(defaults, (*value)->name);
        conjoin(solver->sat, &at_default, is_default ? (*value)->lit : -(*value)->lit);
        is_inherited |=
            sat_holds(solver->sat, (*value)->inherited) && sat_holds(solver->sat, (*value)->lit);
    }
    if (is_inherited)
        vec_push(why->arena, &lines, "a package that depends on it propagates that value");
    else if (!rule->architectures &&
             same_values(variant_defaults(solver, package, rule), concrete->values))
        vec_push(why->arena, &lines, "config prefers that value");
    else if (!add_obstacles(why, package, variant, conjunction_lit(solver->sat, &at_default),
                            &lines))
        vec_push(why->arena, &lines, "a package that depends on it sets that value");
    return lines;
}

/* Variants that have the same reasons share a part. */
static void explain_variants(Why *why, Package *package, const Node *node)
{
    Explanations parts = {0};
    vec_each (concrete, &node->variants) {
        Strs lines = variant_reasons(why, package, node, concrete);
        const char *setting = setting_text(why->arena, concrete->name, concrete->values);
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
        *begin_part(why, str_fmt(why->arena, "it has %s instead of the default because",
                                 part->heading)) = part->lines;
    if (!parts.len && node->variants.len)
        begin_part(why, "its variants are its defaults");
}

static void explain_node(Why *why, const Node *node)
{
    explain_presence(why, node);
    if (node->external || node->hash) {
        Strs *lines = begin_part(why, "its version and variants are fixed because");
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

static bool explain_package(Why *why, const char *package_name, Err *err)
{
    Nodes nodes = graph_nodes(why->arena, &why->graph);
    Strs names = {0}, explained = {0};
    vec_each (node, &nodes) {
        const char *text = node_format(why->arena, *node);
        strs_add(why->arena, &names, (*node)->name);
        if (node_is(*node, &nodes, package_name) && !strs_contain(explained, text)) {
            vec_push(why->arena, &explained, text);
            explain_node(why, *node);
        }
    }
    if (explained.len)
        return true;
    strs_sort_unique(&names);
    err_record(err, ERR_USAGE, (Loc){0}, "%s is not in the graph of %s", package_name,
               nodes.items[0]->name);
    return err_suggest(err, package_name, names);
}

bool why_explain(Arena *arena, const Problem *problem, const char *package_name, Explanations *out,
                 Err *err)
{
    Solve solve;
    Why why = {.arena = arena, .out = out};
    *out = (Explanations){0};
    bool ok = solve_run(arena, problem, &solve, err);
    if (solve.is_refused)
        refusal_explain(&solve, err);
    ok = config_faults_check(&solve, ok, err);
    if (!ok)
        goto out;
    why.solver = solver_new(&solve.catalog, solve.requests, true);
    if (search(why.solver, &why.decisions)) {
        why.graph = extract_graph(why.solver, &why.nodes);
        ok = explain_package(&why, package_name, err);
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

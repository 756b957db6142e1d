#include "resolve/drift.h"

#include "build/system_compiler.h"
#include "concretize/concretize.h"
#include "resolve/identity.h"

/* Leaves `*out` NULL unless the recipe still has the node's version. */
static bool recipe_of(Workspace *workspace, const Node *node, const Recipe **out, Err *err)
{
    if (!repos_find_for(workspace->repos, node, out, err))
        return false;
    if (*out && !recipe_version(*out, node->version))
        *out = NULL;
    return true;
}

static bool check_rules(Workspace *workspace, const Node *node, const Facts *facts,
                        const char **fault, Err *err)
{
    Problem problem = {.repos = workspace->repos, .config = workspace->config, .facts = facts};
    return concretize_check_install(workspace->arena, &problem, node, fault, err);
}

bool drift_in_dependencies(Workspace *workspace, const Node *node, const char **fault, Err *err)
{
    const Recipe *recipe;
    *fault = NULL;
    return recipe_of(workspace, node, &recipe, err) &&
           (!recipe || check_rules(workspace, node, workspace->facts, fault, err));
}

static void add_probes(Arena *arena, const Cond *cond, Strs *probes)
{
    for (; cond; cond = cond->parent)
        vec_each (spec, &cond->any) {
            const Term *term = spec_term(*spec, "host");
            for (size_t i = 0; term && i < term->values.len; i++)
                strs_add(arena, probes, term->values.items[i]);
        }
}

/* Returns the `host=` facts that the recipe's conditions test. */
static Strs tested_probes(Arena *arena, const Recipe *recipe)
{
    Strs probes = {0};
    vec_each (block, &recipe->blocks)
        add_probes(arena, block->when, &probes);
    vec_each (rule, &recipe->depends)
        add_probes(arena, rule->when, &probes);
    vec_each (rule, &recipe->conflicts)
        add_probes(arena, rule->clash, &probes);
    vec_each (rule, &recipe->requirements)
        add_probes(arena, rule->when, &probes);
    return probes;
}

static bool change_under(Workspace *workspace, const Recipe *recipe, const Node *node,
                         const Facts *facts, const char **change, Err *err)
{
    BuildRules rules;
    const char *digest;
    if (!check_rules(workspace, node, facts, change, err) ||
        !repos_select(workspace->repos, recipe, node_as_built(node), facts, &rules, err))
        return false;
    rules.system_compiler = system_compiler_for(&workspace->layout, node_as_built(node));
    if (!build_rules_digest(workspace->arena, &rules, &digest, err))
        return false;
    if (!*change && !str_eq(digest, node->rules))
        *change = "its build rules differ";
    return true;
}

bool drift_find(Workspace *workspace, const Node *node, const char **change, Err *err)
{
    enum { MOST_PROBES = 10 };
    Arena *arena = workspace->arena;
    const Recipe *recipe;
    *change = NULL;
    if (!recipe_of(workspace, node, &recipe, err))
        return false;
    if (!recipe)
        return true;
    if (!change_under(workspace, recipe, node, workspace->facts, change, err))
        return false;
    Strs probes = *change ? tested_probes(arena, recipe) : (Strs){0};
    probes.len = probes.len < MOST_PROBES ? probes.len : MOST_PROBES;
    for (unsigned subset = 0; *change && probes.len && subset < 1U << probes.len; subset++) {
        Facts elsewhere = *workspace->facts;
        elsewhere.probes = (Strs){0};
        for (size_t i = 0; i < probes.len; i++)
            if (subset >> i & 1)
                vec_push(arena, &elsewhere.probes, probes.items[i]);
        const char *there;
        if (!change_under(workspace, recipe, node, &elsewhere, &there, err))
            return false;
        *change = there ? *change : NULL;
    }
    bool is_same = true;
    if (!*change && !identity_same_source(workspace, node, &is_same, err))
        return false;
    if (!is_same)
        *change = "its source differs";
    return true;
}

bool drift_is_absent(Workspace *workspace, const Node *node, bool *out, Err *err)
{
    IdentityState state;
    const char *change;
    if (!identity_compare(workspace, node, &state, err) ||
        !drift_find(workspace, node, &change, err))
        return false;
    *out = state == IDENTITY_SAME && !change;
    return true;
}

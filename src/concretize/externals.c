#include "concretize/externals.h"

#include "concretize/input/candidates.h"

bool concretize_externals(Arena *arena, const Problem *problem, const char *name, Nodes *out,
                          Err *err)
{
    Catalog catalog = {.arena = arena, .problem = problem, .facts = *problem->facts, .err = err};
    PackageInfo *info = catalog_lookup(&catalog, name);
    const Recipe *recipe = catalog_recipe(&catalog, info);
    Candidates candidates = candidates_of(&catalog, info);
    *out = (Nodes){0};
    vec_each (candidate, &candidates) {
        Node *node = candidate->node;
        if (recipe && !node->provides.len)
            vec_each (rule, &recipe->provides)
                if (cond_holds(rule->when, node, problem->facts))
                    vec_push(arena, &node->provides,
                             (Provision){rule->spec->name, rule->spec->versions});
        node_seal(arena, node);
        vec_push(arena, out, node);
    }
    return !catalog.failed;
}

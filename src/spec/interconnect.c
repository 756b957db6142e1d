#include "spec/interconnect.h"

/* Each is also a host fact. On a machine that has several, the first is the one for jobs. */
static const char *const FAST_NETWORKS[] = {"slingshot", "efa", "infiniband"};

Strs interconnect_fast_networks(void)
{
    return (Strs){.items = (const char **)FAST_NETWORKS, .len = COUNT_OF(FAST_NETWORKS)};
}

bool interconnect_check(const Term *term, Err *err)
{
    const char *name = term->values.items[0];
    if (term->values.len > 1)
        err_record(err, ERR_USAGE, (Loc){0}, "a graph has one interconnect, not %s",
                   strs_join(err->arena, term->values, " and "));
    else if (!str_eq(name, ETHERNET) && !strs_contain(interconnect_fast_networks(), name))
        err_record(err, ERR_USAGE, (Loc){0}, "unknown interconnect '%s'", name);
    else
        return true;
    return err_hint(err, "choose from: %s, %s",
                    strs_join(err->arena, interconnect_fast_networks(), ", "), ETHERNET);
}

const char *interconnect_of_host(const Facts *facts)
{
    for (size_t i = 0; i < COUNT_OF(FAST_NETWORKS); i++)
        if (strs_contain(facts->probes, FAST_NETWORKS[i]))
            return FAST_NETWORKS[i];
    return ETHERNET;
}

const char *interconnect_of_node(const Node *node)
{
    const Variant *variant = node_variant(node, INTERCONNECT);
    const char *name = variant && variant->values.len == 1 ? variant->values.items[0] : NULL;
    return name && strs_contain(interconnect_fast_networks(), name) ? name : NULL;
}

const char *interconnect_of_stack(const Node *node)
{
    const char *name = interconnect_of_node(node);
    Arena *scratch = arena_new();
    Nodes below = node_closure(scratch, node, DEP_RUNTIME, DEP_RUNTIME);
    for (size_t i = 0; i < below.len && !name; i++)
        name = interconnect_of_node(below.items[i]);
    arena_free(scratch);
    return name;
}

bool interconnect_is_tested(const Cond *cond)
{
    for (; cond; cond = cond->parent)
        vec_each (spec, &cond->any)
            if (spec_term(*spec, INTERCONNECT))
                return true;
    return false;
}

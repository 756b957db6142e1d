#include "spec/working_tree.h"

#define SOURCE_START "develop:"

const char *node_working_tree(const Node *node)
{
    return node->source && str_starts(node->source, SOURCE_START)
               ? node->source + strlen(SOURCE_START)
               : NULL;
}

void node_set_working_tree(Arena *arena, Node *node, const char *path)
{
    Variant mark = {.name = "dev_path", .kind = VARIANT_SINGLE};
    Variants variants = {0};
    vec_push(arena, &mark.values, path);
    vec_each (variant, &node->variants)
        if (!str_eq(variant->name, mark.name))
            vec_push(arena, &variants, *variant);
    vec_push(arena, &variants, mark);
    node->variants = variants;
    node->source = str_fmt(arena, SOURCE_START "%s", path);
}

#include "cli/difference_print.h"

#include "cli/output.h"

static const char *side_text(Arena *arena, const Node *node)
{
    return str_fmt(arena, "%s/%.*s", version_format(arena, node->version), SHORT_HASH_LENGTH,
                   node->hash);
}

static void print_change(Arena *arena, const PackageChange *change, int width)
{
    const Node *before = change->before, *after = change->after;
    const char *sides = before && after ? str_fmt(arena, "%s -> %s", side_text(arena, before),
                                                  side_text(arena, after))
                                        : side_text(arena, before ? before : after);
    bool is_inherited = difference_is_inherited(change);
    const char *line = str_fmt(arena, "%c %-*s  %s%s",
                               !before  ? '+'
                               : !after ? '-'
                                        : '~',
                               width, change->name, sides,
                               is_inherited ? "  (only its dependencies differ)"
                               : (after ? after : before)->external ? "  (external)"
                                                                    : "");
    Style style = !before ? STYLE_GREEN : !after ? STYLE_RED : STYLE_YELLOW;
    puts(is_inherited ? line : output_styled(arena, stdout, style, line));
    vec_each (detail, &change->details)
        printf("    %s\n", *detail);
}

void difference_print(Arena *arena, const LockDifference *difference)
{
    const char *group = NULL;
    size_t width = 0;
    vec_each (change, &difference->packages)
        width = strlen(change->name) > width ? strlen(change->name) : width;
    if (difference->added_specs.len)
        printf("Specs added: %s\n", strs_join(arena, difference->added_specs, ", "));
    if (difference->removed_specs.len)
        printf("Specs removed: %s\n", strs_join(arena, difference->removed_specs, ", "));
    vec_each (change, &difference->packages) {
        if (!str_eq(group, change->group))
            printf("In the group %s:\n", change->group);
        group = change->group;
        print_change(arena, change, (int)width);
    }
}

static void write_side(JsonWriter *json, const char *key, const Node *node)
{
    if (!node) {
        json_string(json, key, NULL);
        return;
    }
    json_begin_map(json, key);
    json_string(json, "version", node->version.text);
    if (node->version.has_ref)
        json_string(json, "git_ref", version_ref(node->version));
    json_string(json, "hash", node->hash);
    json_end_map(json);
}

void difference_write_json(JsonWriter *json, const LockDifference *difference)
{
    json_strings(json, "added_specs", difference->added_specs);
    json_strings(json, "removed_specs", difference->removed_specs);
    json_begin_list(json, "packages");
    vec_each (change, &difference->packages) {
        json_begin_map(json, NULL);
        json_string(json, "name", change->name);
        json_string(json, "group", change->group);
        write_side(json, "before", change->before);
        write_side(json, "after", change->after);
        json_strings(json, "details", change->details);
        json_end_map(json);
    }
    json_end_list(json);
}

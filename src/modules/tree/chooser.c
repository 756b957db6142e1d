#include "modules/tree/chooser.h"

#include "base/path.h"
#include "modules/tree/place.h"

/* An external has no record that could say where it runs. */
bool chooser_is_wanted(const ModuleTree *tree, ModuleEntries entries)
{
    if (!tree->settings.best_for_node)
        return false;
    bool any_is_visible = false;
    vec_each (entry, &entries) {
        const Node *node = (*entry)->install.node;
        if (node->external || !str_eq(node->name, entries.items[0]->install.node->name) ||
            str_eq(path_base((*entry)->name), CHOOSER_NAME))
            return false;
        any_is_visible |= !(*entry)->is_hidden;
    }
    return any_is_visible;
}

static bool matches_some(const ModuleTree *tree, ModuleEntries entries, const Spec *spec)
{
    vec_each (entry, &entries)
        if (place_matches(tree, (*entry)->install.node, spec))
            return true;
    return false;
}

/* The command names the prefixes themselves, so the user's own config and store play no part. */
const char *chooser_text(const ModuleTree *tree, const char *name, ModuleEntries entries)
{
    Arena *arena = tree->workspace->arena;
    ModuleChooser chooser = {
        .package = entries.items[0]->install.node->name,
        .owner = tree->owner,
        .variable = str_fmt(arena, "_HPCPKG_%s", module_variable_name(arena, name)),
        .program = tree->workspace->layout.executable,
    };
    vec_push(arena, &chooser.arguments, "module");
    vec_push(arena, &chooser.arguments, "best");
    vec_each (spec, &tree->settings.defaults)
        if (matches_some(tree, entries, *spec))
            vec_push(arena, &chooser.arguments,
                     str_fmt(arena, "--prefer=%s", spec_format(arena, *spec)));
    vec_each (item, &entries) {
        const ModuleEntry *entry = *item;
        vec_push(
            arena, &chooser.arguments,
            str_fmt(arena, "%s%s", entry->is_hidden ? "--hidden=" : "", entry->install.prefix));
        vec_push(arena, &chooser.builds,
                 (ChooserBuild){entry->install.node->hash, entry->name, entry->text});
    }
    return module_chooser_text(arena, tree->settings.kind, &chooser);
}

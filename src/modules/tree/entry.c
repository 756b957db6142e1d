#include "modules/tree/entry.h"

void entries_group(Arena *arena, Map *groups, const char *key, ModuleEntry *entry)
{
    ModuleEntries *group = map_get(groups, key);
    if (!group) {
        group = arena_make(arena, ModuleEntries);
        map_put(arena, groups, key, group);
    }
    vec_push(arena, group, entry);
}

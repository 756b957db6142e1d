#include "base/map.h"

/* Keys are mostly hashes and paths, which are long, so this takes eight bytes at a time. */
static size_t hash_key(const char *key)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15; /* 2^64 divided by the golden ratio */
    size_t len = strlen(key);
    uint64_t hash = len, word;
    for (; len >= sizeof word; key += sizeof word, len -= sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = (hash ^ word) * multiplier;
        hash ^= hash >> 32;
    }
    for (word = 0; *key; key++)
        word = word << 8 | (unsigned char)*key;
    hash = (hash ^ word) * multiplier;
    return (size_t)(hash ^ (hash >> 32));
}

/* The slot that holds the key, or the free one where it belongs. */
static uint32_t *find_slot(const Map *map, const char *key)
{
    size_t mask = map->slot_count - 1;
    for (size_t at = hash_key(key) & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &map->slots[at];
        if (!*slot || str_eq(map->entries.items[*slot - 1].key, key))
            return slot;
    }
}

MapEntry *map_find(const Map *map, const char *key)
{
    uint32_t index = map->slot_count ? *find_slot(map, key) : 0;
    return index ? &map->entries.items[index - 1] : NULL;
}

void *map_get(const Map *map, const char *key)
{
    const MapEntry *entry = map_find(map, key);
    return entry ? entry->value : NULL;
}

void map_put(Arena *arena, Map *map, const char *key, const void *value)
{
    if (map->entries.len * 2 >= map->slot_count) {
        map->slot_count = map->slot_count ? map->slot_count * 4 : 8;
        map->slots = arena_array(arena, map->slot_count, sizeof *map->slots);
        for (size_t i = 0; i < map->entries.len; i++)
            *find_slot(map, map->entries.items[i].key) = (uint32_t)i + 1;
    }
    uint32_t *slot = find_slot(map, key);
    if (*slot) {
        map->entries.items[*slot - 1].value = (void *)value;
        return;
    }
    vec_push(arena, &map->entries, (MapEntry){key, (void *)value});
    *slot = (uint32_t)map->entries.len;
}

Strs map_keys(Arena *arena, const Map *map)
{
    Strs keys = {0};
    map_each (entry, map)
        vec_push(arena, &keys, entry->key);
    return keys;
}

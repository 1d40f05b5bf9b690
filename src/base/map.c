#include "base/map.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

static void grow(struct arena *arena, struct map *map)
{
    struct map old = *map;
    size_t capacity = max_u64(2 * old.capacity, FIRST_CAPACITY);
    map->entries = ARENA_ARRAY(arena, struct map_entry, capacity);
    map->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *map_probe(map, old.entries[i].key) = old.entries[i];
}

void map_put(struct arena *arena, struct map *map, uint64_t key, const void *value)
{
    if (2 * map->count >= map->capacity)
        grow(arena, map);
    struct map_entry *entry = map_probe(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, (void *)value};
}

static int compare_keys(const void *left, const void *right)
{
    const struct map_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

struct map_entry *map_sorted(const struct map *map, struct arena *arena)
{
    struct map_entry *entries = ARENA_ARRAY(arena, struct map_entry, map->count);
    size_t count = 0;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            entries[count++] = map->entries[i];
    qsort(entries, count, sizeof *entries, compare_keys);
    return entries;
}

uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t size)
{
    uint64_t hash = seed ^ UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (uint8_t)bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* The terminator counts, so that ("ab", "c") and ("a", "bc") differ. */
uint64_t hash_text(uint64_t seed, const char *text)
{
    return hash_bytes(seed, text, strlen(text) + 1);
}

/* A hash table from 64-bit keys to pointers, in an arena. A zeroed map is an empty one. */
#pragma once

#include "base/arena.h"

struct map_entry {
    uint64_t key;
    void *value; /* NULL in a free entry */
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* The entry that holds the key, or the free one where it belongs. The map is not empty. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t index = (key * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    for (;; index++) {
        struct map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (entry->key == key || !entry->value)
            return entry;
    }
}

/* NULL when the key is absent. */
static inline void *map_get(const struct map *map, uint64_t key)
{
    return map->capacity ? map_probe(map, key)->value : NULL;
}

/* Adds or replaces. The value is not NULL. */
void map_put(struct arena *arena, struct map *map, uint64_t key, const void *value);

/* A copy of the `count` entries in use, in order of key. */
struct map_entry *map_sorted(const struct map *map, struct arena *arena);

/* FNV-1a. Users keep fingerprints that are made with it, so it never changes. */
uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t size);
/* A key made from text. Chain calls through `seed` for a key of several parts; start with 0. */
uint64_t hash_text(uint64_t seed, const char *text);

#include "java/flow/origins.h"

#include <string.h>

struct interned {
    struct origin origin;
    origin_id id;
};

static uint64_t hash_origin(const struct origin *origin)
{
    const uint64_t parts[] = {origin->kind,
                              origin->type,
                              origin->slot,
                              origin->bits,
                              origin->conversion,
                              origin->boxed,
                              (uintptr_t)origin->operand};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = (hash ^ (hash >> 29) ^ parts[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static bool same_origin(const struct origin *a, const struct origin *b)
{
    return a->kind == b->kind && a->type == b->type && a->slot == b->slot && a->bits == b->bits &&
           a->conversion == b->conversion && a->boxed == b->boxed && a->operand == b->operand &&
           a->literal_size == b->literal_size &&
           (!a->literal_size || memcmp(a->literal, b->literal, a->literal_size) == 0);
}

static unsigned depth_of(const struct origin *origin)
{
    unsigned depth = 0;
    for (; origin->operand; origin = origin->operand)
        depth++;
    return depth;
}

origin_id origin_intern(struct origins *origins, struct origin origin)
{
    uint64_t hash = hash_origin(&origin);
    const struct interned *known = map_get(&origins->by_hash, hash);
    if (known)
        return same_origin(&known->origin, &origin) ? known->id : ORIGIN_UNKNOWN;
    if (origins->by_id.count == UINT16_MAX || depth_of(&origin) > MAX_ORIGIN_DEPTH)
        return ORIGIN_UNKNOWN;

    struct interned *added = ARENA_NEW(origins->arena, struct interned);
    LIST_ADD(origins->arena, &origins->by_id, &added->origin);
    *added = (struct interned){origin, (origin_id)origins->by_id.count};
    map_put(origins->arena, &origins->by_hash, hash, added);
    return added->id;
}

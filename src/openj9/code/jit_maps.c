#include "openj9/code/jit_maps.h"

/* A position's bits, from the lowest: two flags, the signed index of a site, the bytecode index. */
enum { POSITION_ONLY = 1, POSITION_HAS_MONITORS = 2, SITE_SHIFT = 2, SITE_BITS = 13 };

enum { MONITORS_FOLLOW = 0x80 };
static const uint32_t internal_pointers_follow = 0x80000000;

struct jit_position jit_position_of(uint32_t word)
{
    int32_t site = (int32_t)(word >> SITE_SHIFT) & ((1 << SITE_BITS) - 1);
    return (struct jit_position){.site = site >> (SITE_BITS - 1) ? NO_SITE : site,
                                 .bci = word >> (SITE_SHIFT + SITE_BITS),
                                 .has_monitors = word & POSITION_HAS_MONITORS};
}

size_t max_jit_map_size(const struct map_format *format)
{
    return 4 * sizeof(uint32_t) + (format->internal_pointers ? 1 + UINT8_MAX : 0) +
           2 * (size_t)format->slot_bytes;
}

bool next_jit_map(struct cursor *maps, const struct map_format *format, struct jit_map *map)
{
    map->offset = format->wide_offsets ? cursor_u32(maps) : cursor_u16(maps);
    uint32_t position = cursor_u32(maps);
    map->position = jit_position_of(position);
    if (position & POSITION_ONLY) /* its sets are those of the map before */
        return !maps->failed;

    cursor_u32(maps); /* the registers that are saved here */
    uint32_t live_registers = cursor_u32(maps);
    map->registers = (uint16_t)live_registers;
    if (format->internal_pointers && live_registers & internal_pointers_follow)
        cursor_take(maps, cursor_u8(maps));
    map->references = cursor_take(maps, format->slot_bytes);
    if (maps->failed || !format->slot_bytes)
        return false;
    bool has_monitors = map->references[format->slot_bytes - 1] & MONITORS_FOLLOW;
    map->monitors = has_monitors ? cursor_take(maps, format->slot_bytes) : NULL;
    return !maps->failed;
}

#include "cpu/registers.h"

static size_t count_of(register_mask mask)
{
    uint64_t high = (uint64_t)(mask >> 64);
    return (size_t)__builtin_popcountll((uint64_t)mask) + (high ? __builtin_popcountll(high) : 0);
}

struct packed_registers registers_pack(struct arena *arena, const struct registers *registers)
{
    uint64_t *values = ARENA_ARRAY(arena, uint64_t, count_of(registers->known));
    size_t count = 0;
    for (register_mask left = registers->known; left; left &= left - 1)
        values[count++] = registers->value[first_register(left)];
    return (struct packed_registers){registers->known, values};
}

bool packed_register(const struct packed_registers *packed, unsigned number, uint64_t *value)
{
    register_mask bit = register_bit(number);
    if (!(packed->known & bit))
        return false;
    *value = packed->values[count_of(packed->known & (bit - 1))];
    return true;
}

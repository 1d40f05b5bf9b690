#include "cpu/registers.h"

struct packed_registers registers_pack(struct arena *arena, const struct registers *registers)
{
    uint64_t *values = ARENA_ARRAY(arena, uint64_t, __builtin_popcountll(registers->known));
    size_t count = 0;
    for (uint64_t left = registers->known; left; left &= left - 1)
        values[count++] = registers->value[__builtin_ctzll(left)];
    return (struct packed_registers){registers->known, values};
}

bool packed_register(const struct packed_registers *packed, unsigned number, uint64_t *value)
{
    uint64_t bit = register_bit(number);
    if (!(packed->known & bit))
        return false;
    *value = packed->values[__builtin_popcountll(packed->known & (bit - 1))];
    return true;
}

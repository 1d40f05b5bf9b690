#include "native/dwarf/unit_ranges.h"

enum { RANGES_VERSION = 2, RANGE_SIZE = 2 * sizeof(addr_t) };

/* A linker leaves the ranges of code that it has discarded, at address 0. */
static bool has_address(struct cursor ranges, addr_t address)
{
    while (cursor_left(&ranges) >= RANGE_SIZE) {
        addr_t start = cursor_u64(&ranges);
        if (address - start < cursor_u64(&ranges) && start && start <= address)
            return true;
    }
    return false;
}

/* It knows only 32-bit DWARF with flat 64-bit addresses, and finds nothing in any other. */
bool unit_at_address(struct cursor section, addr_t address, uint64_t *unit_offset)
{
    while (cursor_left(&section)) {
        uint32_t size = cursor_u32(&section);
        struct cursor unit = cursor_over(cursor_take(&section, size), size);
        uint16_t version = cursor_u16(&unit);
        *unit_offset = cursor_u32(&unit);
        uint8_t address_size = cursor_u8(&unit), segment_size = cursor_u8(&unit);
        cursor_u32(&unit); /* aligns the ranges */
        if (unit.failed || version != RANGES_VERSION || address_size != sizeof(addr_t) ||
            segment_size)
            return false;
        if (has_address(unit, address))
            return true;
    }
    return false;
}

/*
 * The extent of a function, from the search table in .eh_frame_hdr. libdw gives only that of one
 * row of a function's unwind rules.
 */
#include "native/module.h"

#include <dwarf.h>

/* What every linker writes: a version, and the encodings of the three fields that follow. */
static const uint8_t table_format[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                       DW_EH_PE_datarel | DW_EH_PE_sdata4};

/* Both are relative to the table's header. */
struct table_entry {
    int32_t start, description;
};

struct description_start {
    uint32_t size, common_entry;
    int32_t start; /* relative to this field */
    uint32_t length;
};

/* The last entry that starts at or before the address. */
static bool find_entry(struct cursor table, int64_t address, struct table_entry *found)
{
    const uint8_t *format = cursor_take(&table, sizeof table_format);
    cursor_u32(&table);
    size_t count = cursor_u32(&table);
    const uint8_t *entries = cursor_take(&table, count * sizeof *found);
    if (table.failed || memcmp(format, table_format, sizeof table_format) != 0)
        return false;
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct table_entry entry;
        memcpy(&entry, entries + middle * sizeof entry, sizeof entry);
        if (entry.start > address) {
            high = middle;
        } else {
            *found = entry;
            low = middle + 1;
        }
    }
    return low > 0;
}

bool native_function_at(struct native *native, addr_t address, struct range *function)
{
    struct module *module = native_module_at(native, address);
    if (!module)
        return false;
    const struct image *image = &module_load(native, module)->image;
    addr_t table = image_segment_address(image, PT_GNU_EH_FRAME), bias = module_bias(module);
    struct table_entry entry = {0};
    if (!find_entry(image_bytes(image, table), (int64_t)(address - bias - table), &entry))
        return false;
    struct description_start description;
    struct cursor cursor = image_bytes(image, table + entry.description);
    const uint8_t *bytes = cursor_take(&cursor, sizeof description);
    if (!bytes)
        return false;
    memcpy(&description, bytes, sizeof description);
    /* The two starts agree only if the description is encoded as we have read it. */
    addr_t start = table + entry.start;
    addr_t field = table + entry.description + offsetof(struct description_start, start);
    struct range range = {bias + start, bias + start + description.length};
    if (field + description.start != start || !range_holds(range, address))
        return false;
    *function = range;
    return true;
}

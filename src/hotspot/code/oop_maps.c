#include "hotspot/code/oop_maps.h"

#include "base/text.h"
#include "hotspot/metadata/stream.h"

enum { MAX_VM_REGISTERS = 1024, MAX_MAP_VALUES = 1 << 16, MAX_VALUE_BYTES = 10 };

struct map_set {
    const struct layout *layout;
    struct reader reader;
    addr_t address;
    uint32_t count;
};

static struct map_set map_set_of(struct hotspot *hs, const struct blob *blob)
{
    struct map_set set = {&hs->layout, hotspot_reader(hs), blob->oop_maps, 0};
    if (set.address)
        set.count = (uint32_t)read_field(&set.reader, set.address, set.layout->oop_map_count);
    return set;
}

/* The record that holds a map's pc: a pair in the set, or in JDK 8 the map itself. */
static addr_t record_at(struct map_set *set, uint64_t index)
{
    const struct layout *layout = set->layout;
    if (layout->oop_map_pair_map.present)
        return set->address + layout->oop_map_set_size.value +
               index * layout->oop_map_pair_size.value;
    addr_t maps = read_field(&set->reader, set->address, layout->oop_map_pointers);
    return read_pointer(&set->reader, word_at(maps, (int64_t)index));
}

addr_t oop_map_at(struct hotspot *hs, const struct blob *blob, addr_t pc)
{
    struct map_set set = map_set_of(hs, blob);
    for (uint32_t low = 0, high = set.count; low < high && !set.reader.failed;) {
        uint32_t middle = low + (high - low) / 2;
        addr_t record = record_at(&set, middle);
        addr_t found = read_place(&set.reader, record, set.layout->oop_map_pc, blob->code.start);
        if (found == pc && !set.layout->oop_map_pair_map.present)
            return record;
        if (found == pc) /* the maps follow the last pair */
            return read_place(&set.reader, record, set.layout->oop_map_pair_map,
                              record_at(&set, set.count));
        if (found < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

addr_t first_safepoint(struct hotspot *hs, const struct blob *blob)
{
    struct map_set set = map_set_of(hs, blob);
    addr_t pc =
        read_place(&set.reader, record_at(&set, 0), set.layout->oop_map_pc, blob->code.start);
    return set.count && !set.reader.failed ? pc : 0;
}

int register_of(struct hotspot *hs, uint64_t vm_register)
{
    uint64_t count = min_u64(hs->layout.register_count.value, MAX_VM_REGISTERS);
    if (vm_register >= count)
        return -1;
    if (!hs->now.register_numbers) {
        /* A register has several numbers, all with its name. The first stands for its low bits. */
        int8_t *numbers = memset(arena_alloc(&hs->vm.arena, count), -1, count);
        addr_t last_name = 0;
        register_mask seen = 0;
        uint64_t first_named = min_u64(2 * (uint64_t)port_of(hs)->numbered_registers, count);
        for (uint64_t i = 0; i < first_named; i += 2)
            numbers[i] = (int8_t)(i / 2);
        for (uint64_t i = first_named; i < count; i++) {
            struct reader reader = hotspot_reader(hs);
            addr_t name =
                read_pointer(&reader, word_at(hs->layout.register_names.value, (int64_t)i));
            const char *text = name == last_name ? "" : read_c_string(&reader, &hs->vm.arena, name);
            for (unsigned ours = 0; *text && ours < hs->vm.cpu->register_count; ours++) {
                if (equals(text, hs->vm.cpu->register_names[ours]) &&
                    !(seen & register_bit(ours))) {
                    numbers[i] = (int8_t)ours;
                    seen |= register_bit(ours);
                }
            }
            last_name = name;
        }
        hs->now.register_numbers = numbers;
    }
    return hs->now.register_numbers[vm_register];
}

static addr_t values_of(const struct layout *layout, struct reader *reader, addr_t oop_map)
{
    if (layout->oop_map_size.present)
        return oop_map + layout->oop_map_size.value;
    addr_t data = read_field(reader, oop_map, layout->oop_map_data);
    return data ? data
                : read_field(reader, read_field(reader, oop_map, layout->oop_map_stream),
                             layout->stream_buffer);
}

bool oop_map_slots(struct hotspot *hs, addr_t oop_map, oop_map_slot_list *slots)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    uint64_t count = read_field(&reader, oop_map, layout->oop_map_value_count);
    addr_t next = values_of(layout, &reader, oop_map);
    uint64_t first_slot = read_static(&reader, layout->first_stack_register);
    unsigned type_bits = layout->oop_map_type_bits.value % 32;
    for (uint64_t i = 0; i < count && count <= MAX_MAP_VALUES && !reader.failed; i++) {
        /* The stream's length is not recorded, so it is read a value at a time. */
        uint8_t bytes[MAX_VALUE_BYTES];
        size_t size = sizeof bytes;
        while (size && !target_read(hs->vm.target, next, bytes, size))
            size--;
        struct stream stream = {cursor_over(bytes, size), layout->stream_bias};
        uint32_t value = stream_uint(&stream);
        uint32_t type = value & ((1U << type_bits) - 1), place = value >> type_bits;
        bool is_saved = type == layout->oop_map_callee_saved.value;
        uint32_t other =
            is_saved || type == layout->oop_map_derived.value ? stream_uint(&stream) : 0;
        if (stream.cursor.failed)
            return false;
        next += stream.cursor.position;
        int saved_register = is_saved ? register_of(hs, other) : -1;
        if (place >= first_slot && (!is_saved || saved_register >= 0))
            LIST_ADD(&hs->vm.arena, slots,
                     (struct oop_map_slot){(place - first_slot) * STACK_UNIT, saved_register});
    }
    return !reader.failed && count <= MAX_MAP_VALUES;
}

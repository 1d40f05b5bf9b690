#include "hotspot/layout/structs.h"

#include "base/text.h"
#include "target/reader.h"

enum { MAX_ENTRIES = 1 << 16, MAX_TYPE_SIZE = 1 << 20 };

struct entry {
    const char *name;
    struct vm_item item;
    bool is_static;
};

struct table_reader {
    struct reader reader;
    struct arena *arena;
    struct native *native;
    struct module *libjvm;
    struct vm_structs *structs;
};

static uint64_t exported(struct table_reader *in, const char *table, const char *suffix)
{
    const char *name = arena_format(in->arena, "gHotSpotVM%s%s", table, suffix);
    return read_u64(&in->reader, module_export(in->native, in->libjvm, name));
}

static const char *string_at(struct table_reader *in, addr_t slot)
{
    addr_t string = read_pointer(&in->reader, slot);
    return string ? read_c_string(&in->reader, in->arena, string) : NULL;
}

static struct entry *add(struct table_reader *in, const char *name, uint64_t value)
{
    struct entry *entry = ARENA_NEW(in->arena, struct entry);
    *entry = (struct entry){.name = name, .item = {.present = true, .value = value}};
    map_put(in->arena, &in->structs->items, hash_text(0, name), entry);
    return entry;
}

static const struct vm_item impossible = {.impossible = true};

/* The tables of types and of constants: each row is a name and a number. */
static void read_numbers(struct table_reader *in, const char *table, const char *name_column,
                         const char *value_column, size_t value_size)
{
    bool are_sizes = equals(table, "Type");
    addr_t row = exported(in, table, "s");
    uint64_t stride = exported(in, table, "EntryArrayStride");
    uint64_t name_offset = exported(in, table, name_column);
    uint64_t value_offset = exported(in, table, value_column);
    for (size_t i = 0; i < MAX_ENTRIES && !in->reader.failed; i++, row += stride) {
        const char *name = string_at(in, row + name_offset);
        if (!name)
            return;
        uint64_t value = read_uint(&in->reader, row + value_offset, value_size);
        struct entry *entry =
            add(in, name, value_size == sizeof(int32_t) ? (uint64_t)(int32_t)value : value);
        if (are_sizes && (!value || value > MAX_TYPE_SIZE))
            entry->item = impossible;
    }
    reader_fail(&in->reader, row);
}

/* 0 if the size of its type is impossible. */
static uint8_t field_size(const struct vm_structs *structs, const char *type_name)
{
    if (!type_name || strchr(type_name, '*'))
        return WORD_SIZE;
    static const char *const qualifiers[] = {"const ", "volatile "};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (starts_with(type_name, qualifiers[i]))
            type_name += strlen(qualifiers[i]);
    if (ends_with(type_name, "char")) /* "signed char" is not listed as a type */
        return 1;
    struct vm_item type = structs_find(structs, type_name);
    if (type.impossible)
        return 0;
    return type.present && type.value < WORD_SIZE ? (uint8_t)type.value : WORD_SIZE;
}

static void read_fields(struct table_reader *in)
{
    addr_t row = exported(in, "Struct", "s");
    uint64_t stride = exported(in, "Struct", "EntryArrayStride");
    uint64_t holder_at = exported(in, "Struct", "EntryTypeNameOffset");
    uint64_t name_at = exported(in, "Struct", "EntryFieldNameOffset");
    uint64_t type_at = exported(in, "Struct", "EntryTypeStringOffset");
    uint64_t is_static_at = exported(in, "Struct", "EntryIsStaticOffset");
    uint64_t offset_at = exported(in, "Struct", "EntryOffsetOffset");
    uint64_t address_at = exported(in, "Struct", "EntryAddressOffset");
    for (size_t i = 0; i < MAX_ENTRIES && !in->reader.failed; i++, row += stride) {
        const char *holder = string_at(in, row + holder_at);
        const char *name = holder ? string_at(in, row + name_at) : NULL;
        if (!name)
            return;
        bool is_static = read_u32(&in->reader, row + is_static_at);
        struct entry *entry =
            add(in, arena_format(in->arena, "%s::%s", holder, name),
                read_u64(&in->reader, row + (is_static ? address_at : offset_at)));
        entry->is_static = is_static;
        entry->item.type_name = string_at(in, row + type_at);
        entry->item.size = field_size(in->structs, entry->item.type_name);
        struct vm_item whole = structs_find(in->structs, holder);
        if (!entry->item.size ||
            (!is_static && entry->item.value >= (whole.present ? whole.value : MAX_TYPE_SIZE)))
            entry->item = impossible;
    }
    reader_fail(&in->reader, row);
}

bool structs_read(struct vm_structs *structs, struct arena *arena, struct target *target,
                  struct native *native, struct module *libjvm)
{
    struct table_reader in = {reader_of(target), arena, native, libjvm, structs};
    read_numbers(&in, "Type", "EntryTypeNameOffset", "EntrySizeOffset", sizeof(uint64_t));
    read_numbers(&in, "IntConstant", "EntryNameOffset", "EntryValueOffset", sizeof(int32_t));
    read_numbers(&in, "LongConstant", "EntryNameOffset", "EntryValueOffset", sizeof(uint64_t));
    read_fields(&in);
    return !in.reader.failed;
}

struct vm_item structs_find(const struct vm_structs *structs, const char *name)
{
    const struct entry *entry = map_get(&structs->items, hash_text(0, name));
    return entry && equals(entry->name, name) ? entry->item : (struct vm_item){0};
}

static_item_list structs_statics(const struct vm_structs *structs, struct arena *arena,
                                 const char *type_name)
{
    const char *prefix = arena_format(arena, "%s::", type_name);
    static_item_list statics = {0};
    for (size_t i = 0; i < structs->items.capacity; i++) {
        const struct entry *entry = structs->items.entries[i].value;
        if (entry && entry->is_static && entry->item.present && starts_with(entry->name, prefix))
            LIST_ADD(arena, &statics,
                     (struct static_item){entry->name + strlen(prefix), entry->item.value});
    }
    return statics;
}

#include "openj9/layout/ddr.h"

#include "base/cursor.h"

enum {
    DDR_VERSION = 1,
    POINTER_SIZE = 8,
    MAX_BLOB_SIZE = 64 << 20,
    MAX_BASE_TYPES = 32,
    FIELD_SIZE = 12,    /* name, type name, offset */
    CONSTANT_SIZE = 12, /* name, 64-bit value */
};

struct header {
    uint32_t version, types_size, strings_size, type_count;
    uint8_t pointer_size;
};

struct name {
    const char *text;
    size_t length;
};

struct type {
    uint32_t name, base, size;
    struct cursor fields, constants;
};

static struct header read_header(const uint8_t *bytes)
{
    struct cursor cursor = cursor_over(bytes, DDR_HEADER_SIZE);
    struct header header;
    header.version = cursor_u32(&cursor);
    cursor_u8(&cursor); /* the size of a bool */
    header.pointer_size = cursor_u8(&cursor);
    cursor_u16(&cursor); /* the order of bit fields, and padding */
    header.types_size = cursor_u32(&cursor);
    header.strings_size = cursor_u32(&cursor);
    header.type_count = cursor_u32(&cursor);
    return header;
}

bool ddr_size(const uint8_t bytes[DDR_HEADER_SIZE], size_t *size, struct error *error)
{
    struct header header = read_header(bytes);
    if (header.version != DDR_VERSION || header.pointer_size != POINTER_SIZE)
        return fail(error, ERROR_UNSUPPORTED,
                    "OpenJ9's DDR blob has version %u and %u-byte pointers; only version %d with "
                    "%d-byte pointers can be read",
                    header.version, header.pointer_size, DDR_VERSION, POINTER_SIZE);
    *size = (size_t)DDR_HEADER_SIZE + header.types_size + header.strings_size;
    if (*size > MAX_BLOB_SIZE)
        return fail(error, ERROR_FORMAT, DDR_DAMAGED "it claims %zu bytes" DDR_REMEDY, *size);
    return true;
}

/* Empty for the offset that means none, and for one that is out of bounds. */
static struct name name_at(const struct ddr *ddr, uint32_t offset)
{
    struct cursor cursor = cursor_over(ddr->strings, ddr->strings_size);
    cursor_seek(&cursor, offset);
    size_t length = cursor_u16(&cursor);
    const char *text = (const char *)cursor_take(&cursor, length);
    return cursor.failed ? (struct name){"", 0} : (struct name){text, length};
}

static struct name name_of(const char *text)
{
    return (struct name){text, strlen(text)};
}

static bool same_name(struct name a, struct name b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

/* Takes eight bytes at a time, as it runs over the name of every constant. */
static uint64_t hash_name(struct name name)
{
    uint64_t hash = name.length;
    struct cursor cursor = cursor_over(name.text, name.length);
    while (cursor_left(&cursor) >= sizeof(uint64_t)) {
        hash = (hash ^ cursor_u64(&cursor)) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash ^ cursor_uint(&cursor, cursor_left(&cursor));
}

static struct cursor take_table(struct cursor *cursor, uint32_t count, size_t entry_size)
{
    return cursor_over(cursor_take(cursor, count * entry_size), count * entry_size);
}

static struct type read_type(struct cursor *cursor)
{
    struct type type;
    type.name = cursor_u32(cursor);
    type.base = cursor_u32(cursor);
    type.size = cursor_u32(cursor);
    uint32_t field_count = cursor_u32(cursor);
    uint32_t constant_count = cursor_u32(cursor);
    type.fields = take_table(cursor, field_count, FIELD_SIZE);
    type.constants = take_table(cursor, constant_count, CONSTANT_SIZE);
    return type;
}

bool ddr_parse(struct arena *arena, const uint8_t *bytes, size_t size, struct ddr *ddr,
               struct error *error)
{
    size_t claimed = DDR_HEADER_SIZE;
    if (size >= DDR_HEADER_SIZE && !ddr_size(bytes, &claimed, error))
        return false;
    if (size < claimed)
        return fail(error, ERROR_FORMAT, DDR_DAMAGED "it is cut short" DDR_REMEDY);
    struct header header = read_header(bytes);
    *ddr = (struct ddr){.types = bytes + DDR_HEADER_SIZE,
                        .types_size = header.types_size,
                        .strings = bytes + DDR_HEADER_SIZE + header.types_size,
                        .strings_size = header.strings_size};

    struct cursor cursor = cursor_over(ddr->types, ddr->types_size);
    for (uint32_t i = 0; i < header.type_count; i++) {
        const uint8_t *record = ddr->types + cursor.position;
        struct name name = name_at(ddr, read_type(&cursor).name);
        if (cursor.failed || !name.length)
            return fail(error, ERROR_FORMAT, DDR_DAMAGED "type %u of %u cannot be read" DDR_REMEDY,
                        i + 1, header.type_count);
        map_put(arena, &ddr->by_name, hash_name(name), record);
    }
    return true;
}

static bool find_type(const struct ddr *ddr, struct name name, struct type *type)
{
    const uint8_t *record = map_get(&ddr->by_name, hash_name(name));
    if (!record)
        return false;
    struct cursor cursor = cursor_over(record, ddr->types_size - (size_t)(record - ddr->types));
    *type = read_type(&cursor);
    return same_name(name_at(ddr, type->name), name);
}

bool ddr_type_size(const struct ddr *ddr, const char *type_name, uint64_t *size)
{
    struct type type;
    if (!find_type(ddr, name_of(type_name), &type))
        return false;
    *size = type.size;
    return true;
}

bool ddr_field(const struct ddr *ddr, const char *type_name, const char *field, uint64_t *offset)
{
    struct name owner = name_of(type_name), wanted = name_of(field);
    struct type type;
    for (int depth = 0; depth < MAX_BASE_TYPES && find_type(ddr, owner, &type); depth++) {
        while (cursor_left(&type.fields)) {
            struct name name = name_at(ddr, cursor_u32(&type.fields));
            cursor_u32(&type.fields); /* the name of its type */
            *offset = cursor_u32(&type.fields);
            if (same_name(name, wanted))
                return true;
        }
        owner = name_at(ddr, type.base);
    }
    return false;
}

void ddr_find_constants(const struct ddr *ddr, struct ddr_constant *wanted, size_t count)
{
    SCRATCH_ARENA(scratch);
    struct map by_name = {0};
    for (size_t i = 0; i < count; i++)
        map_put(&scratch, &by_name, hash_name(name_of(wanted[i].name)), &wanted[i]);

    struct cursor cursor = cursor_over(ddr->types, ddr->types_size);
    while (cursor_left(&cursor)) {
        struct cursor constants = read_type(&cursor).constants;
        while (cursor_left(&constants)) {
            struct name name = name_at(ddr, cursor_u32(&constants));
            uint64_t value = cursor_u64(&constants);
            struct ddr_constant *constant = map_get(&by_name, hash_name(name));
            if (constant && !constant->found && same_name(name, name_of(constant->name))) {
                constant->value = value;
                constant->found = true;
            }
        }
    }
}

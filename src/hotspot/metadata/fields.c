#include "hotspot/metadata/classes.h"

#include "hotspot/metadata/stream.h"
#include "hotspot/metadata/symbols.h"

enum { MAX_FIELDS = UINT16_MAX + 64, MAX_RECORD_BYTES = 64 * MAX_FIELDS };

/* A field as the VM records it. The names of an injected one index the VM's own symbols. */
struct field_record {
    uint32_t name, signature, offset, access;
    bool injected;
};

static bool add_field(struct hotspot *hs, const struct klass *klass, struct field_record record,
                      field_list *fields)
{
    struct reader reader = hotspot_reader(hs);
    const uint32_t indices[] = {record.name, record.signature};
    const char *names[COUNT_OF(indices)];
    for (size_t i = 0; i < COUNT_OF(indices); i++) {
        addr_t symbol =
            record.injected
                ? read_pointer(&reader, word_at(hs->layout.vm_symbols.value, indices[i]))
                : read_pool_slot(hs, &reader, klass->pool, indices[i]);
        names[i] = read_symbol(hs, &reader, symbol);
    }
    LIST_ADD(&hs->vm.arena, fields,
             (struct java_field){&klass->class, names[0], names[1], (uint16_t)record.access,
                                 record.offset, record.injected});
    return !reader.failed;
}

/* Through JDK 17: six shorts a field, then one more for each field that has a generic signature. */
static bool read_shorts(struct hotspot *hs, const struct klass *klass, struct cursor cursor,
                        field_list *fields)
{
    enum { RECORD_SIZE = 6 * sizeof(uint16_t), HAS_GENERIC = 0x800, OFFSET_TAG_BITS = 2 };
    struct reader reader = hotspot_reader(hs);
    uint64_t java_count =
        read_field(&reader, klass->class.address, hs->layout.klass_java_field_count);
    size_t trailing = 0;
    while (cursor_left(&cursor) >= trailing + RECORD_SIZE) {
        struct field_record record = {.injected = fields->count >= java_count};
        record.access = cursor_u16(&cursor);
        record.name = cursor_u16(&cursor);
        record.signature = cursor_u16(&cursor);
        cursor_u16(&cursor); /* the initial value */
        record.offset = cursor_u32(&cursor) >> OFFSET_TAG_BITS;
        trailing += record.access & HAS_GENERIC ? sizeof(uint16_t) : 0;
        if (!add_field(hs, klass, record, fields))
            return false;
    }
    return !reader.failed;
}

static bool read_stream(struct hotspot *hs, const struct klass *klass, struct cursor cursor,
                        field_list *fields)
{
    enum { INJECTED = 1 << 1, FLAGS_WITH_OPERAND = 1 << 0 | 1 << 2 | 1 << 4 };
    struct stream stream = {cursor, hs->layout.stream_bias};
    uint64_t count = stream_uint(&stream);
    count += stream_uint(&stream);
    for (uint64_t i = 0; i < count; i++) {
        struct field_record record;
        record.name = stream_uint(&stream);
        record.signature = stream_uint(&stream);
        record.offset = stream_uint(&stream);
        record.access = stream_uint(&stream);
        uint32_t flags = stream_uint(&stream);
        record.injected = flags & INJECTED;
        for (int left = __builtin_popcount(flags & FLAGS_WITH_OPERAND); left > 0; left--)
            stream_uint(&stream);
        if (stream.cursor.failed || !add_field(hs, klass, record, fields))
            return false;
    }
    return !stream.cursor.failed;
}

bool hotspot_fields(struct vm *vm, const struct java_class *class, field_list *fields)
{
    if (class->element_type)
        return true;
    struct hotspot *hs = hotspot_of(vm);
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    bool is_stream = layout->klass_field_stream.present;
    addr_t array = read_field(&reader, class->address,
                              is_stream ? layout->klass_field_stream : layout->klass_field_shorts);
    uint64_t size = read_field(&reader, array, layout->array_length) * (is_stream ? 1 : 2);
    if (reader.failed || size > MAX_RECORD_BYTES)
        return false;
    if (!size)
        return true;
    struct cursor cursor = cursor_over(
        target_view(vm->target, &vm->arena, array + layout->array_bytes.value, size), size);
    return !cursor.failed &&
           (is_stream ? read_stream : read_shorts)(hs, klass_of(class), cursor, fields);
}

#include "hotspot/gc/objects.h"

#include "base/text.h"
#include "hotspot/gc/heap.h"
#include "hotspot/gc/references.h"
#include "hotspot/metadata/classes.h"

/* How far back from an address the start of its object is looked for. */
enum { MAX_INTERIOR_OFFSET = 4 << 20 };

bool hotspot_in_heap(struct vm *vm, addr_t address)
{
    return range_holds(hotspot_of(vm)->now.heap.reserved, address);
}

addr_t hotspot_decode_class(struct vm *vm, uint64_t word)
{
    const struct heap *heap = &hotspot_of(vm)->now.heap;
    return heap->compressed_klasses && word <= UINT32_MAX ? widen_class(heap, word) : 0;
}

const struct java_class *hotspot_class_of(struct vm *vm, addr_t object)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct heap *heap = &hs->now.heap;
    if (!range_holds(heap->reserved, object) || object % WORD_SIZE)
        return NULL;
    uint8_t header[2 * WORD_SIZE] = {0};
    /* The first field may follow a compressed class, and is no part of a redacted capture. */
    size_t size = heap->compact_headers      ? WORD_SIZE
                  : heap->compressed_klasses ? WORD_SIZE + sizeof(uint32_t)
                                             : sizeof header;
    return target_read(vm->target, object, header, size)
               ? hotspot_class_at(vm, class_in_header(hs, header))
               : NULL;
}

static bool is_mirror(const struct java_class *class)
{
    return class && equals(class->name, "java.lang.Class");
}

const struct java_class *hotspot_mirrored_class(struct vm *vm, addr_t object)
{
    struct reader reader = reader_of(vm->target);
    if (!is_mirror(hotspot_class_of(vm, object)))
        return NULL;
    uint64_t offset = read_static(&reader, hotspot_of(vm)->layout.mirror_klass_offset);
    return hotspot_class_at(vm, read_pointer(&reader, object + offset));
}

struct java_value read_primitive(struct hotspot *hs, addr_t address, enum java_type type)
{
    struct reader reader = hotspot_reader(hs);
    unsigned size = java_primitive_size(type);
    uint64_t bits = size ? read_uint(&reader, address, size) : 0;
    return (struct java_value){.type = type,
                               .status = size && !reader.failed ? VALUE_LIVE : VALUE_UNREADABLE,
                               .bits = bits,
                               .location = {.kind = LOCATION_MEMORY, .address = address}};
}

static struct java_value read_value(struct hotspot *hs, addr_t address, enum java_type type)
{
    return type == JAVA_REFERENCE ? read_reference(hs, address, heap_reference_form(hs), 0)
                                  : read_primitive(hs, address, type);
}

struct java_value hotspot_field_value(struct vm *vm, addr_t object, const struct java_field *field)
{
    struct hotspot *hs = hotspot_of(vm);
    enum java_type type = java_type_of(field->descriptor);
    if (field->access & ACCESS_STATIC) {
        struct java_value mirror = class_mirror(hs, field->holder);
        object = live_object(mirror);
        if (!object)
            return (struct java_value){
                .type = type, .status = VALUE_UNREADABLE, .reason = mirror.reason};
    }
    return read_value(hs, object + field->offset, type);
}

static uint64_t array_offset(const struct java_class *class, uint64_t index)
{
    uint32_t helper = (uint32_t)klass_of(class)->layout_helper;
    return (uint8_t)(helper >> HELPER_HEADER_SHIFT) + (index << (helper & HELPER_LOG2_SIZE_MASK));
}

bool hotspot_array_length(struct vm *vm, addr_t array, uint32_t *length)
{
    const struct java_class *class = hotspot_class_of(vm, array);
    struct reader reader = reader_of(vm->target);
    *length = read_u32(&reader, array + hotspot_of(vm)->now.heap.array_length_offset);
    return class && class->element_type && !reader.failed && *length <= INT32_MAX &&
           hotspot_in_heap(vm, array + array_offset(class, *length) - 1);
}

struct java_value hotspot_array_element(struct vm *vm, addr_t array, uint32_t index)
{
    const struct java_class *class = hotspot_class_of(vm, array);
    if (!class || !class->element_type)
        return (struct java_value){.type = JAVA_REFERENCE, .status = VALUE_UNREADABLE};
    return read_value(hotspot_of(vm), array + array_offset(class, index), class->element_type);
}

bool hotspot_array_bytes(struct vm *vm, addr_t array, uint64_t offset, void *buffer, size_t size)
{
    const struct java_class *class = hotspot_class_of(vm, array);
    return class && class->element_type &&
           (!size ||
            target_read(vm->target, array + array_offset(class, 0) + offset, buffer, size));
}

/* Field values can look like a class pointer, but then the word before is seldom a fair mark. */
static bool has_fair_mark(struct hotspot *hs, addr_t object)
{
    struct reader reader = hotspot_reader(hs);
    uint64_t mark = read_u64(&reader, object);
    if ((mark & MARK_LOCK_MASK) == MARK_UNLOCKED || hs->now.heap.compact_headers)
        return true;
    /* A locked object's mark points to a lock record or a monitor, unless a lock stack has it. */
    read_u8(&reader, mark & ~(uint64_t)MARK_LOCK_MASK);
    return !reader.failed || hs->layout.thread_lock_stack.present;
}

addr_t hotspot_object_around(struct vm *vm, addr_t address)
{
    struct hotspot *hs = hotspot_of(vm);
    uint64_t alignment = hs->now.heap.alignment;
    if (hs->now.heap.compacting)
        return 0;
    for (uint64_t offset = address % alignment; offset < MAX_INTERIOR_OFFSET; offset += alignment) {
        addr_t start = address - offset;
        if (!hotspot_in_heap(vm, start))
            break;
        const struct java_class *class = hotspot_class_of(vm, start);
        if (class && !(class->access & ACCESS_INTERFACE && !class->element_type) &&
            has_fair_mark(hs, start))
            return offset < object_size(hs, start, class) ? start : 0;
    }
    return 0;
}

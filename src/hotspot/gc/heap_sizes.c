/* The sizes of objects. */
#include "hotspot/gc/heap.h"

#include "base/text.h"
#include "hotspot/metadata/classes.h"
#include "vm/objects.h"

enum growth {
    GROWS_NOT,
    GROWS_WITH_STATICS, /* a class's mirror records its size in words */
    GROWS_WITH_FRAMES,  /* a stack chunk records that of its stack */
};

bool hotspot_shape(struct vm *vm, const struct java_class *class, struct object_shape *shape)
{
    struct reader reader = reader_of(vm->target);
    uint32_t helper = (uint32_t)klass_of(class)->layout_helper;
    shape->is_array = class->element_type;
    if (shape->is_array) {
        shape->size = (uint8_t)(helper >> HELPER_HEADER_SHIFT);
        shape->element_shift = helper & HELPER_LOG2_SIZE_MASK;
    } else {
        shape->size = helper & ~(uint32_t)HELPER_SLOW_PATH_BIT;
    }
    if (equals(class->name, "java.lang.Class")) {
        shape->growth = GROWS_WITH_STATICS;
        shape->growth_field =
            (uint32_t)read_static(&reader, hotspot_of(vm)->layout.mirror_size_offset);
    } else if (equals(class->name, "jdk.internal.vm.StackChunk")) {
        const struct java_field *field = class_field(vm, class, "size");
        shape->growth = GROWS_WITH_FRAMES;
        shape->growth_field = field ? field->offset : UINT32_MAX;
    }
    if (is_filler_name(class->name))
        shape->class = NULL;
    return !reader.failed && shape->size && 1U << shape->element_shift % 32 <= WORD_SIZE &&
           shape->element_shift < 32 &&
           shape->growth_field <= OBJECT_HEADER_BYTES - sizeof(uint32_t);
}

/* After its stack, a chunk has a bitmap with a bit for each place where a reference could be. */
static uint64_t chunk_words(const struct heap *heap, uint64_t stack_words)
{
    enum { WORD_BITS = 8 * WORD_SIZE };
    return stack_words + align_up(stack_words << heap->compressed_oops, WORD_BITS) / WORD_BITS;
}

static inline bool measure_shaped(const struct heap *heap, const uint8_t *header,
                                  struct heap_object *object)
{
    const struct object_shape *shape = object->shape;
    uint64_t size = shape->size;
    if (shape->is_array) {
        object->length = (uint32_t)header_uint(header, heap->array_length_offset, sizeof(uint32_t));
        object->elements = object->address + size;
        size += (uint64_t)object->length << shape->element_shift;
    } else if (shape->growth) {
        uint64_t words = header_uint(header, shape->growth_field, sizeof(uint32_t));
        size = shape->growth == GROWS_WITH_STATICS ? words * WORD_SIZE
                                                   : size + chunk_words(heap, words) * WORD_SIZE;
    }
    object->size = align_up(size, heap->alignment);
    return size >= shape->size && object->length <= INT32_MAX;
}

bool hotspot_measure(struct heap_cursor *cursor, const uint8_t *header, struct heap_object *object)
{
    const struct hotspot *hs = hotspot_of(cursor->shapes->vm);
    const struct heap *heap = &hs->now.heap;
    /* Between collections, only a stale copy in memory that is being reused is forwarded. */
    uint64_t lock = header_uint(header, 0, WORD_SIZE) & MARK_LOCK_MASK;
    if (cursor->wary ? lock != MARK_UNLOCKED : lock == MARK_FORWARDED && !heap->in_pause)
        return false;
    object->shape = heap_shape(cursor, class_in_header(hs, header));
    return object->shape && measure_shaped(heap, header, object);
}

uint64_t object_size(struct hotspot *hs, addr_t address, const struct java_class *class)
{
    struct object_shape shape = {0};
    struct heap_object object = {.address = address, .shape = &shape};
    uint8_t header[OBJECT_HEADER_BYTES] = {0};
    bool measured =
        hotspot_shape(&hs->vm, class, &shape) &&
        target_read(hs->vm.target, address, header, min_u64(shape.size, sizeof header)) &&
        measure_shaped(&hs->now.heap, header, &object);
    return measured && range_holds(hs->now.heap.reserved, address + object.size - 1) ? object.size
                                                                                     : 0;
}

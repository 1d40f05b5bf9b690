/* The sizes of objects, and of the holes between them. */
#include "openj9/gc/heap.h"

#include "openj9/gc/objects.h"

/* An object that moves after its hash was taken keeps that hash, in a spare slot if it has one. */
enum growth { HASH_FITS, HASH_IS_APPENDED };

bool j9_shape(struct vm *vm, const struct java_class *java_class, struct object_shape *shape)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_class *class = j9_class_of_java(java_class);
    unsigned word = j9->now.heap.reference_size;
    enum java_type element = java_class->element_type;
    shape->is_array = element;
    if (element) {
        shape->size = (uint32_t)j9->now.heap.array_header;
        shape->element_shift = (uint8_t)__builtin_ctz(java_primitive_size(element) ?: word);
    } else {
        shape->size = word + class->instance_size;
        if (j9_word(j9, java_class->address, j9->layout.class_backfill) == shape->size)
            shape->growth = HASH_IS_APPENDED;
    }
    return !class->primitive;
}

struct spine {
    uint64_t header;   /* with the pointers to the leaves */
    uint64_t elements; /* the bytes of them that follow it */
};

/* A split array lists its leaves, and keeps the last, partial one itself if there is room. */
static struct spine split_spine(const struct j9_heap *heap, const struct heap_object *array)
{
    uint64_t bytes = (uint64_t)array->length << array->shape->element_shift;
    if (!bytes || !heap->leaf_size)
        return (struct spine){heap->split_array_header, 0};
    uint64_t leaves = (bytes - 1) / heap->leaf_size + 1;
    /* A compressed pointer must be able to reach the last leaf, even if there is none. */
    bool is_padded = heap->reference_size < WORD_SIZE;
    struct spine spine = {heap->split_array_header + leaves * heap->reference_size +
                              (is_padded ? heap->alignment - heap->reference_size : 0),
                          bytes % heap->leaf_size};
    uint64_t rest = align_up(bytes, WORD_SIZE) % heap->leaf_size;
    if (!rest ||
        align_up(spine.header + rest, heap->alignment) + heap->alignment > heap->largest_spine)
        spine.elements = 0;
    return spine;
}

static inline struct spine measure_array(const struct j9_heap *heap, const uint8_t *header,
                                         struct heap_object *array)
{
    array->length = (uint32_t)header_uint(header, heap->reference_size, sizeof(uint32_t));
    if (!array->length) {
        array->length = (uint32_t)header_uint(header, heap->reference_size + sizeof(uint32_t),
                                              sizeof(uint32_t));
        return split_spine(heap, array);
    }
    addr_t adjacent = array->address + heap->array_header;
    array->elements = heap->array_data <= OBJECT_HEADER_BYTES - WORD_SIZE
                          ? header_uint(header, (uint32_t)heap->array_data, WORD_SIZE)
                          : adjacent;
    uint64_t bytes = (uint64_t)array->length << array->shape->element_shift;
    return (struct spine){heap->array_header, array->elements == adjacent ? bytes : 0};
}

static inline bool measure_shaped(const struct j9 *j9, const uint8_t *header,
                                  struct heap_object *object)
{
    const struct j9_heap *heap = &j9->now.heap;
    uint64_t size = object->shape->size;
    bool hash_is_appended = object->shape->growth == HASH_IS_APPENDED;
    if (object->shape->is_array) {
        struct spine spine = measure_array(heap, header, object);
        object->outside_bytes =
            ((uint64_t)object->length << object->shape->element_shift) - spine.elements;
        size = spine.header + align_up(spine.elements, WORD_SIZE);
        hash_is_appended = align_up(spine.header + spine.elements, sizeof(uint32_t)) == size;
    }
    if (hash_is_appended && header[0] & j9->layout.header_moved)
        size += WORD_SIZE;
    object->size = max_u64(align_up(size, heap->alignment), SMALLEST_OBJECT);
    return object->length <= INT32_MAX;
}

bool j9_measure(struct heap_cursor *cursor, const uint8_t *header, struct heap_object *object)
{
    const struct j9 *j9 = j9_of(cursor->shapes->vm);
    uint64_t word = j9->now.heap.reference_size == WORD_SIZE
                        ? header_uint(header, 0, WORD_SIZE)
                        : header_uint(header, 0, sizeof(uint32_t));
    if (word & HEADER_HOLE) {
        object->shape = &hole_shape;
        object->size = word & HEADER_SMALL_HOLE
                           ? WORD_SIZE
                           : header_uint(header, (uint32_t)j9->now.heap.hole_size, WORD_SIZE);
        return !cursor->wary && object->size % WORD_SIZE == 0;
    }
    object->shape = heap_shape(cursor, word & ~(j9->layout.class_alignment - 1));
    return object->shape && !(word & HEADER_FORWARDED) && measure_shaped(j9, header, object);
}

bool j9_object_size(struct j9 *j9, addr_t address, uint64_t *size)
{
    const struct java_class *class = j9_class_of(&j9->vm, address);
    struct object_shape shape = {0};
    struct heap_object object = {.address = address, .shape = &shape};
    uint8_t header[OBJECT_HEADER_BYTES] = {0};
    if (!class || !j9_shape(&j9->vm, class, &shape) ||
        !target_read(j9->vm.target, address, header,
                     min_u64(max_u64(shape.size, SMALLEST_OBJECT), sizeof header)) ||
        !measure_shaped(j9, header, &object))
        return false;
    *size = object.size;
    return true;
}

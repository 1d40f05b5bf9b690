#include "openj9/gc/objects.h"

#include "base/text.h"
#include "openj9/gc/heap.h"
#include "openj9/stack/threads.h"
#include "vm/absence.h"
#include "vm/objects.h"

enum {
    /* How far back object_around looks for a header, and for an object around that one. */
    MAX_OBJECT_SEARCH = 64 << 20,
    MAX_ENCLOSING_SEARCH = 512,
    MAX_FALSE_HEADERS = 1024, /* in a row. A damaged size can make every header seem one */
};

bool j9_in_heap(struct vm *vm, addr_t address)
{
    return range_holds(j9_of(vm)->now.heap.range, address);
}

static uint64_t read_header(struct j9 *j9, addr_t object)
{
    if (object % OBJECT_ALIGNMENT ||
        (!j9_in_heap(&j9->vm, object) && !map_get(&j9->now.stack_objects, object)))
        return 0;
    struct reader reader = j9_reader(j9);
    return read_uint(&reader, object, j9->now.heap.reference_size);
}

const struct java_class *j9_class_of(struct vm *vm, addr_t object)
{
    struct j9 *j9 = j9_of(vm);
    uint64_t header = read_header(j9, object);
    if (!header || header & (HEADER_HOLE | HEADER_FORWARDED))
        return NULL;
    const struct j9_class *class = j9_class_at(j9, header & ~(j9->layout.class_alignment - 1));
    return class && !class->primitive ? &class->java : NULL;
}

struct java_value j9_reference(struct j9 *j9, addr_t object, struct value_location location)
{
    struct java_value value = {.type = JAVA_REFERENCE, .location = location};
    if (!object)
        return value;
    /* A copying collection has left the new address in the first word of the old copy. */
    if (read_header(j9, object) & HEADER_FORWARDED)
        object = j9_word(j9, object, 0) & ~(addr_t)(OBJECT_ALIGNMENT - 1);
    if (j9_is_compacting(j9))
        value.reason = "the collector was compacting the heap";
    else if (!j9_class_of(&j9->vm, object))
        value.reason = why_no_object(&j9->vm, object);
    else
        value.bits = object;
    value.status = value.reason ? VALUE_UNREADABLE : VALUE_LIVE;
    return value;
}

/* Only an object in a frame can refer to another one there. */
static void note_stack_object(struct j9 *j9, addr_t field, addr_t object)
{
    if (j9_in_heap(&j9->vm, object) || j9_in_heap(&j9->vm, field))
        return;
    LIST_EACH (stack, &j9->now.stacks)
        if (range_holds(stack->range, field) && range_holds(stack->range, object))
            map_put(&j9->vm.arena, &j9->now.stack_objects, object, j9);
}

static struct java_value read_value(struct j9 *j9, addr_t address, enum java_type type,
                                    bool in_object)
{
    struct java_value value = {.type = type,
                               .location = {.kind = LOCATION_MEMORY, .address = address}};
    unsigned reference_size = in_object ? j9->now.heap.reference_size : WORD_SIZE;
    struct reader reader = j9_reader(j9);
    value.bits = read_uint(&reader, address,
                           type == JAVA_REFERENCE ? reference_size : java_primitive_size(type));
    if (reader.failed)
        value.status = VALUE_UNREADABLE;
    if (reader.failed || type != JAVA_REFERENCE)
        return value;
    addr_t object = value.bits << (in_object ? j9->now.heap.shift : 0);
    if (in_object && object)
        note_stack_object(j9, address, object);
    return j9_reference(j9, object, value.location);
}

struct java_value j9_word_value(struct j9 *j9, addr_t address, enum java_type type)
{
    return read_value(j9, address, type, false);
}

struct java_value j9_field_value(struct vm *vm, addr_t object, const struct java_field *field)
{
    struct j9 *j9 = j9_of(vm);
    enum java_type type = java_type_of(field->descriptor);
    if (!(field->access & ACCESS_STATIC))
        return read_value(j9, object + field->offset, type, true);
    addr_t statics = j9_word(j9, field->holder->address, j9->layout.class_statics);
    return statics ? j9_word_value(j9, statics + field->offset, type)
                   : (struct java_value){.type = type, .status = VALUE_UNREADABLE};
}

const struct java_class *j9_mirrored_class(struct vm *vm, addr_t object)
{
    struct java_value address = inherited_field(vm, object, "java.lang.Class", "vmRef");
    const struct j9_class *class =
        value_is_known(&address) ? j9_class_at(j9_of(vm), address.bits) : NULL;
    return class && !class->primitive ? &class->java : NULL;
}

struct array {
    addr_t address;
    enum java_type type;
    uint32_t length;
    unsigned element_size;
    bool split; /* empty, or kept in leaves that the array lists */
};

static bool read_array(struct j9 *j9, addr_t address, struct array *array)
{
    const struct java_class *class = j9_class_of(&j9->vm, address);
    if (!class || !class->element_type)
        return false;
    unsigned word = j9->now.heap.reference_size;
    struct reader reader = j9_reader(j9);
    *array = (struct array){.address = address, .type = class->element_type};
    array->element_size = array->type == JAVA_REFERENCE ? word : java_primitive_size(array->type);
    array->length = read_u32(&reader, address + word);
    array->split = !array->length;
    if (array->split)
        array->length = read_u32(&reader, address + word + sizeof(uint32_t));
    return !reader.failed && array->length <= INT32_MAX;
}

/* The address of a byte of the elements, and how many bytes lie in one piece from there. */
static addr_t locate(struct j9 *j9, struct reader *reader, const struct array *array,
                     uint64_t offset, uint64_t *run)
{
    const struct j9_heap *heap = &j9->now.heap;
    *run = UINT64_MAX;
    if (!array->split && heap->array_data != ABSENT)
        return read_pointer(reader, array->address + heap->array_data) + offset;
    if (!array->split)
        return array->address + heap->array_header + offset;
    if (!heap->leaf_size || heap->leaf_size == UINT64_MAX) {
        reader_fail(reader, array->address);
        return 0;
    }
    addr_t slot =
        array->address + heap->split_array_header + offset / heap->leaf_size * heap->reference_size;
    *run = heap->leaf_size - offset % heap->leaf_size;
    return (read_uint(reader, slot, heap->reference_size) << heap->shift) +
           offset % heap->leaf_size;
}

bool j9_array_length(struct vm *vm, addr_t address, uint32_t *length)
{
    struct array array;
    if (!read_array(j9_of(vm), address, &array))
        return false;
    *length = array.length;
    return true;
}

struct java_value j9_array_element(struct vm *vm, addr_t address, uint32_t index)
{
    struct j9 *j9 = j9_of(vm);
    struct reader reader = j9_reader(j9);
    struct array array = {.type = JAVA_REFERENCE};
    if (read_array(j9, address, &array)) {
        uint64_t run;
        addr_t element = locate(j9, &reader, &array, (uint64_t)index * array.element_size, &run);
        if (!reader.failed)
            return read_value(j9, element, array.type, true);
    }
    return (struct java_value){.type = array.type, .status = VALUE_UNREADABLE};
}

bool j9_array_bytes(struct vm *vm, addr_t address, uint64_t offset, void *buffer, size_t size)
{
    struct j9 *j9 = j9_of(vm);
    struct reader reader = j9_reader(j9);
    struct array array;
    if (!read_array(j9, address, &array))
        return false;
    for (size_t done = 0; done < size;) {
        uint64_t run;
        addr_t piece = locate(j9, &reader, &array, offset + done, &run);
        run = min_u64(run, size - done);
        if (reader.failed || !target_read(vm->target, piece, (char *)buffer + done, run))
            return false;
        done += run;
    }
    return true;
}

static bool covers(struct j9 *j9, addr_t object, addr_t address)
{
    uint64_t size;
    return j9_object_size(j9, object, &size) && address - object < size;
}

/* A field that holds a class's address looks like a header, but lies inside another object. */
static bool is_inside_object(struct j9 *j9, addr_t address)
{
    for (addr_t back = OBJECT_ALIGNMENT; back <= MAX_ENCLOSING_SEARCH; back += OBJECT_ALIGNMENT)
        if (covers(j9, address - back, address))
            return true;
    return false;
}

addr_t j9_object_around(struct vm *vm, addr_t address)
{
    struct j9 *j9 = j9_of(vm);
    if (j9_is_compacting(j9))
        return 0;
    addr_t start = address & ~(addr_t)(OBJECT_ALIGNMENT - 1);
    for (int false_headers = 0; j9_in_heap(vm, start) && address - start < MAX_OBJECT_SEARCH &&
                                false_headers < MAX_FALSE_HEADERS;
         start -= OBJECT_ALIGNMENT) {
        if (!j9_class_of(vm, start))
            continue;
        if (!is_inside_object(j9, start))
            return covers(j9, start, address) ? start : 0;
        false_headers++;
    }
    return 0;
}

struct java_value j9_resolve(struct vm *vm, uint64_t bits)
{
    return j9_reference(j9_of(vm), bits << j9_of(vm)->now.heap.shift, (struct value_location){0});
}

addr_t j9_decode_reference(struct vm *vm, uint64_t word)
{
    const struct j9_heap *heap = &j9_of(vm)->now.heap;
    if (heap->reference_size == WORD_SIZE || word > UINT32_MAX)
        return 0;
    return j9_class_of(vm, word << heap->shift) ? word << heap->shift : 0;
}

addr_t j9_guess_object(struct vm *vm, uint64_t word, bool encoded)
{
    addr_t object = encoded ? j9_decode_reference(vm, word) : word;
    return j9_class_of(vm, object) && j9_object_around(vm, object) == object ? object : 0;
}

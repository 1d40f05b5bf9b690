/* The records of instances and arrays: nearly all of a dump, and of its time. */
#include "analysis/heap/hprof/dump.h"

#include "base/worker.h"
#include "vm/objects.h"

enum {
    OBJECT_HEAD_SIZE = 1 + HPROF_ID_SIZE + sizeof(uint32_t),
    INSTANCE_HEAD_SIZE = OBJECT_HEAD_SIZE + HPROF_ID_SIZE + sizeof(uint32_t),
    ARRAY_HEAD_SIZE = OBJECT_HEAD_SIZE + sizeof(uint32_t), /* before its class or its type */
    ELEMENTS_AT_ONCE = 16 << 10,
};

struct writer {
    const struct dump *dump;
    const struct heap_plan *plan;
    struct hprof_out out;
    uint64_t objects, missing_bytes;
    bool shortened;
    char apart[CACHE_LINE_SIZE];
};

static inline uint64_t reference_id(struct writer *writer, const uint8_t *slot)
{
    const struct heap_map *map = &writer->plan->map;
    uint64_t bits = map->reference_size == WORD_SIZE ? header_uint(slot, 0, WORD_SIZE)
                                                     : header_uint(slot, 0, sizeof(uint32_t));
    return bits ? dumped_id(writer->dump, heap_referent(writer->plan, bits)) : 0;
}

static void put_head(struct hprof_out *out, enum hprof_heap_tag tag, addr_t object)
{
    hprof_u8(out, tag);
    hprof_id(out, object);
    hprof_u32(out, HPROF_EMPTY_TRACE);
}

static void write_instance(struct writer *writer, struct heap_cursor *cursor,
                           const struct heap_object *object, const struct dumped_class *class)
{
    bool fits = class->read_bytes <= object->size &&
                class->record_bytes <= HPROF_BUFFER_SIZE - INSTANCE_HEAD_SIZE;
    const uint8_t *bytes =
        fits ? heap_bytes(&cursor->objects, object->address, class->read_bytes) : NULL;
    if (!bytes) {
        writer->missing_bytes += object->size;
        return;
    }
    struct hprof_out *out = &writer->out;
    hprof_reserve(out, INSTANCE_HEAD_SIZE + class->record_bytes);
    put_head(out, HPROF_INSTANCE, object->address);
    hprof_id(out, class->id);
    hprof_u32(out, (uint32_t) class->record_bytes);
    uint8_t *next = out->next;
    const struct copied_field *field = class->copies.items;
    /* A window has bytes to spare, so a whole word can be read for any primitive. */
    for (size_t left = class->copies.count; left; left--, field++)
        next = field->size
                   ? hprof_put(next, header_uint(bytes, field->offset, WORD_SIZE), field->size)
                   : hprof_put(next, reference_id(writer, bytes + field->offset), HPROF_ID_SIZE);
    out->next = next;
    writer->objects++;
}

static inline uint8_t *put_primitives(uint8_t *next, const uint8_t *bytes, size_t count,
                                      unsigned size)
{
    for (size_t i = 0; i < count; i++)
        next = hprof_put(next, header_uint(bytes + i * size, 0, size), size);
    return next;
}

static uint8_t *put_elements(struct writer *writer, enum java_type type, const uint8_t *bytes,
                             size_t count)
{
    uint8_t *next = writer->out.next;
    switch (java_primitive_size(type)) {
    case sizeof(uint8_t):
        return mempcpy(next, bytes, count);
    case sizeof(uint16_t):
        return put_primitives(next, bytes, count, sizeof(uint16_t));
    case sizeof(uint32_t):
        return put_primitives(next, bytes, count, sizeof(uint32_t));
    case sizeof(uint64_t):
        return put_primitives(next, bytes, count, sizeof(uint64_t));
    default:
        for (size_t i = 0; i < count; i++, bytes += writer->plan->map.reference_size)
            next = hprof_put(next, reference_id(writer, bytes), HPROF_ID_SIZE);
        return next;
    }
}

/* The record's size is already written, so elements that cannot be read become zeros. */
static void write_elements(struct writer *writer, struct heap_cursor *cursor,
                           const struct heap_object *array, uint64_t length)
{
    enum java_type type = array->shape->class->element_type;
    unsigned shift = array->shape->element_shift;
    struct hprof_out *out = &writer->out;
    for (uint64_t done = 0; done < length; done += ELEMENTS_AT_ONCE) {
        size_t count = min_u64(length - done, ELEMENTS_AT_ONCE),
               size = count * hprof_type_size(type);
        const uint8_t *bytes = heap_element_bytes(cursor, array, done << shift, count << shift);
        hprof_reserve(out, size);
        if (bytes) {
            out->next = put_elements(writer, type, bytes, count);
        } else {
            out->next = (uint8_t *)memset(out->next, 0, size) + size;
            writer->missing_bytes += count << shift;
        }
    }
}

static void write_array(struct writer *writer, struct heap_cursor *cursor,
                        const struct heap_object *array, const struct dumped_class *class)
{
    enum java_type type = array->shape->class->element_type;
    unsigned shift = array->shape->element_shift;
    uint64_t head = ARRAY_HEAD_SIZE + (type == JAVA_REFERENCE ? HPROF_ID_SIZE : 1);
    uint64_t length = array->length, size = head + length * hprof_type_size(type);
    bool large = size > HPROF_BUFFER_SIZE;
    if (1U << shift != (java_primitive_size(type) ?: writer->plan->map.reference_size) ||
        (large && !heap_element_bytes(cursor, array, (length - 1) << shift, 1))) {
        writer->missing_bytes += array->size + array->outside_bytes;
        return;
    }
    if (size > UINT32_MAX) {
        length = (UINT32_MAX - head) / hprof_type_size(type);
        size = head + length * hprof_type_size(type);
        writer->shortened = true;
    }
    struct hprof_out *out = &writer->out;
    ON_OUT_OF_MEMORY(hprof_give_up_turn, out);
    if (large)
        hprof_begin_large(out, (uint32_t)size);
    else
        hprof_reserve(out, size);
    put_head(out, type == JAVA_REFERENCE ? HPROF_OBJECT_ARRAY : HPROF_PRIMITIVE_ARRAY,
             array->address);
    hprof_u32(out, (uint32_t)length);
    if (type == JAVA_REFERENCE)
        hprof_id(out, class->id);
    else
        hprof_u8(out, class->element_tag);
    write_elements(writer, cursor, array, length);
    if (large)
        hprof_end_large(out);
    writer->objects++;
}

static void write_object(void *state, struct heap_cursor *cursor, const struct heap_object *object)
{
    struct writer *writer = state;
    if (!object->shape->class)
        return;
    const struct dumped_class *class = &writer->dump->classes[object->shape->index];
    if (object->shape->is_array)
        write_array(writer, cursor, object, class);
    else if (!class->is_mirror_class || !map_get(&writer->dump->mirrors, object->address))
        write_instance(writer, cursor, object, class);
}

uint64_t dump_objects(struct dump *dump, struct progress_sink progress)
{
    struct heap_plan *plan = &dump->survey->plan;
    struct writer *writers = ARENA_ARRAY(&dump->arena, struct writer, plan->worker_count);
    for (unsigned i = 0; i < plan->worker_count; i++)
        writers[i] =
            (struct writer){.dump = dump, .plan = plan, .out = hprof_open(&dump->file, true)};
    struct heap_losses losses =
        heap_walk(plan, (struct heap_visitor){write_object, writers, sizeof *writers}, progress);
    uint64_t objects = 0;
    for (struct writer *writer = writers; writer < writers + plan->worker_count; writer++) {
        hprof_flush(&writer->out);
        objects += writer->objects;
        losses.missing_bytes += writer->missing_bytes;
        if (writer->shortened)
            warn_partial(dump->vm->warnings,
                         "an HPROF record holds 4 GB at most, so longer arrays were cut to that");
    }
    survey_count_losses(dump->survey, losses);
    return objects;
}

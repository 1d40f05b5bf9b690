#include "analysis/heap/reachable.h"

#include "vm/objects.h"

/* A long array is followed a slice at a time, which keeps the list of pending objects short. */
enum { SLICE_ELEMENTS = 256, OBJECTS_PER_REPORT = 1 << 16 };

struct pending {
    addr_t object;
    const struct object_shape *shape;
    uint32_t next_element;
};

struct tracer {
    struct vm *vm;
    const struct heap_shapes *shapes;
    struct arena *scratch;
    struct reachable found;
    LIST(struct pending) pending;
    field_pointer_list **references; /* the fields that hold one, for each class met so far */
};

static void reach(struct tracer *in, addr_t object)
{
    if (!object || address_set_has(&in->found.objects, object))
        return;
    const struct java_class *class = in->vm->ops->class_of(in->vm, object);
    const struct object_shape *shape = class ? map_get(&in->shapes->loaded, class->address) : NULL;
    if (shape && shape->class && address_set_add(&in->found.objects, object))
        LIST_ADD(in->scratch, &in->pending, (struct pending){object, shape, 0});
}

static void reach_value(struct tracer *in, struct java_value value)
{
    in->found.whole &= value.status == VALUE_LIVE;
    reach(in, value_reference(value));
}

static void add_reference_fields(struct tracer *in, const struct java_class *class, bool statics,
                                 field_pointer_list *list)
{
    const field_list *fields = vm_fields(in->vm, class);
    in->found.whole &= fields != NULL;
    if (fields)
        LIST_EACH (field, fields)
            if (!!(field->access & ACCESS_STATIC) == statics &&
                java_type_of(field->descriptor) == JAVA_REFERENCE)
                LIST_ADD(in->scratch, list, field);
}

static void follow_fields(struct tracer *in, addr_t object, const field_pointer_list *fields)
{
    LIST_EACH (field, fields)
        reach_value(in, in->vm->ops->field_value(in->vm, object, *field));
}

static void follow_instance(struct tracer *in, struct pending instance)
{
    field_pointer_list **fields = &in->references[instance.shape->index];
    if (!*fields) {
        *fields = ARENA_NEW(in->scratch, field_pointer_list);
        for (const struct java_class *class = instance.shape->class; class; class = class->super)
            add_reference_fields(in, class, false, *fields);
    }
    in->found.bytes += instance.shape->size;
    follow_fields(in, instance.object, *fields);
}

static void follow_array(struct tracer *in, struct pending array)
{
    struct vm *vm = in->vm;
    uint32_t length;
    if (!vm->ops->array_length(vm, array.object, &length)) {
        in->found.whole = false;
        return;
    }
    if (!array.next_element)
        in->found.bytes += array.shape->size + ((uint64_t)length << array.shape->element_shift);
    if (array.shape->class->element_type != JAVA_REFERENCE)
        return;
    uint32_t first = array.next_element;
    array.next_element = (uint32_t)min_u64(length, (uint64_t)first + SLICE_ELEMENTS);
    if (array.next_element < length)
        LIST_ADD(in->scratch, &in->pending, array);
    for (uint32_t i = first; i < array.next_element; i++)
        reach_value(in, vm->ops->array_element(vm, array.object, i));
}

/* Every loaded class counts, though the next collection might unload it. */
static void reach_classes(struct tracer *in, const struct class_objects *objects)
{
    LIST_EACH (class, vm_classes(in->vm)) {
        field_pointer_list statics = {0};
        if (objects->mirror)
            add_reference_fields(in, *class, true, &statics);
        follow_fields(in, 0, &statics);
        reach(in, objects->mirror);
        LIST_EACH (constant, &objects->constants)
            reach(in, *constant);
        objects++;
    }
}

struct reachable find_reachable(const struct heap_plan *plan, const struct heap_roots *roots,
                                struct progress_sink progress, uint64_t expected_bytes)
{
    SCRATCH_ARENA(scratch);
    struct vm *vm = plan->shapes.vm;
    struct tracer in = {.vm = vm,
                        .shapes = &plan->shapes,
                        .scratch = &scratch,
                        .found = {.whole = roots->whole},
                        .references =
                            ARENA_ARRAY(&scratch, field_pointer_list *, vm_classes(vm)->count)};
    in.found.objects = address_set_over(plan->map.reserved);
    ON_OUT_OF_MEMORY(address_set_free, &in.found.objects);
    /* A running frame often points to where its next object will go, over the remains of others. */
    LIST_EACH (root, &roots->roots)
        if (root->kind != ROOT_FRAME || !heap_plan_is_unused(plan, root->object))
            reach(&in, root->object);
    reach_classes(&in, roots->classes);
    for (uint64_t count = 0; in.pending.count; count++) {
        struct pending next = in.pending.items[--in.pending.count];
        (next.shape->is_array ? follow_array : follow_instance)(&in, next);
        if (count % OBJECTS_PER_REPORT == 0)
            report_progress(progress, in.found.bytes, expected_bytes);
        /* Objects cannot overlap, so damage has made lengths up. */
        if (in.found.bytes / 2 >
            max_u64(expected_bytes, plan->map.reserved.end - plan->map.reserved.start)) {
            in.found.whole = false;
            break;
        }
    }
    return in.found;
}

#include "analysis/heap/reachable.h"

#include "base/text.h"
#include "vm/members.h"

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
    enum reach how;
    struct reachable found;
    LIST(struct pending) pending;
};

static void reach(struct tracer *in, addr_t object)
{
    if (!object || address_set_has(&in->found.objects, object))
        return;
    const struct java_class *class = in->vm->ops->objects.class_of(in->vm, object);
    const struct object_shape *shape = class ? map_get(&in->shapes->loaded, class->address) : NULL;
    if (shape && shape->class && address_set_add(&in->found.objects, object))
        LIST_ADD(in->scratch, &in->pending, (struct pending){object, shape, 0});
}

static bool is_weak(const struct java_class *class, const struct java_field *field)
{
    return equals(field->name, "referent") &&
           equals(field->holder->name, "java.lang.ref.Reference") &&
           !class_extends(class, "java.lang.ref.SoftReference");
}

static void follow_members(struct tracer *in, const struct java_class *class,
                           struct members members)
{
    in->found.whole &= members.whole;
    for (struct java_value value; next_member(in->vm, &members, &value);) {
        if (in->how == NOT_THROUGH_WEAK_ONES && members.fields &&
            is_weak(class, members.fields->items[members.next - 1]))
            continue;
        in->found.whole &= value.status == VALUE_LIVE;
        reach(in, value_reference(value));
    }
}

static void follow(struct tracer *in, struct pending next)
{
    const struct object_shape *shape = next.shape;
    struct members members = members_of(in->vm, next.object, shape->class, REFERENCE_MEMBERS);
    if (!next.next_element && (members.whole || !shape->is_array))
        in->found.bytes += shape->size + ((uint64_t)members.length << shape->element_shift);
    members.next = next.next_element;
    if (shape->is_array && members.end > (uint64_t)members.next + SLICE_ELEMENTS) {
        members.end = next.next_element += SLICE_ELEMENTS;
        LIST_ADD(in->scratch, &in->pending, next);
    }
    follow_members(in, shape->class, members);
}

/* Every loaded class counts, though the next collection might unload it. */
static void reach_classes(struct tracer *in, const struct class_objects *objects)
{
    LIST_EACH (class, vm_classes(in->vm)) {
        if (objects->mirror)
            follow_members(in, *class,
                           static_members(in->vm, in->scratch, *class, REFERENCE_MEMBERS));
        reach(in, objects->mirror);
        LIST_EACH (constant, &objects->constants)
            reach(in, *constant);
        objects++;
    }
}

struct reachable find_reachable(const struct heap_plan *plan, const struct heap_roots *roots,
                                struct progress_sink progress, uint64_t expected_bytes,
                                enum reach how)
{
    SCRATCH_ARENA(scratch);
    struct vm *vm = plan->shapes.vm;
    struct tracer in = {.vm = vm,
                        .shapes = &plan->shapes,
                        .scratch = &scratch,
                        .how = how,
                        .found = {.whole = roots->whole}};
    in.found.objects = address_set_over(plan->map.reserved);
    ON_OUT_OF_MEMORY(address_set_free, &in.found.objects);
    /* A running frame often points to where its next object will go, over the remains of others. */
    LIST_EACH (root, &roots->roots)
        if (root->kind != ROOT_FRAME || !heap_plan_is_unused(plan, root->object))
            reach(&in, root->object);
    reach_classes(&in, roots->classes);
    for (uint64_t count = 0; in.pending.count; count++) {
        follow(&in, in.pending.items[--in.pending.count]);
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

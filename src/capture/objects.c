/* Keeps the objects that frames reach, nearest first, and their classes. */
#include "analysis/values/values.h"
#include "capture/plan.h"
#include "vm/heap_walk.h"
#include "vm/members.h"

enum {
    CLASS_RECORD_SIZE = 512,
    REFERENCE_ELEMENTS = 256, /* of an array */
    PRIMITIVE_BYTES = 16 << 10,
    ROOT_CHARACTERS = 1 << 16, /* of a String that a frame refers to */
    MAX_DATA_FILE_SIZE = 32 << 20,
};

/* Mappings larger than this are a sanitizer's shadow memory. */
#define MAX_MAPPING_SIZE (UINT64_C(1) << 40)

void keep_class(struct plan *plan, const struct java_class *class)
{
    for (; class && plan_add(plan, &plan->classes, class->address); class = class->super) {
        keep_record(plan, class->address, CLASS_RECORD_SIZE);
        vm_fields(plan->vm, class);
    }
}

static bool is_full(const struct plan *plan)
{
    return plan->objects.count > plan->request.max_objects;
}

/* Keeps what it takes to show the object on one line. */
static void reach(struct plan *plan, addr_t object)
{
    if (!object || !plan_add(plan, &plan->objects, object))
        return;
    struct shown_value shown = show_value(plan->vm, NULL, live_reference(object));
    keep_class(plan, object_class(plan->vm, object));
    if (shown.object)
        LIST_ADD(&plan->arena, &plan->frontier, object);
}

/* Past the object limit, a root's class is still kept, but its members are not followed. */
static void add_roots(struct plan *plan, const struct shown_value *shown)
{
    for (uint32_t i = 0; i < shown->member_count; i++) /* of an object that has no address */
        add_roots(plan, &shown->members[i]);
    if (!shown->object)
        return;
    if (shown->truncated && plan_add(plan, &plan->long_strings, shown->object))
        show_value_within(plan->vm, NULL, live_reference(shown->object),
                          (struct show_limits){.characters = ROOT_CHARACTERS});
    if (is_full(plan))
        keep_class(plan, object_class(plan->vm, shown->object));
    else
        reach(plan, shown->object);
}

void keep_root(struct plan *plan, struct java_value value)
{
    struct shown_value shown = show_value(plan->vm, NULL, value);
    add_roots(plan, &shown);
}

/* Reading a member is what keeps it. */
static void reach_members(struct plan *plan, struct members members)
{
    for (struct java_value value; next_member(plan->vm, &members, &value);)
        reach(plan, value_reference(value));
}

static void expand(struct plan *plan, addr_t object)
{
    struct vm *vm = plan->vm;
    const struct java_class *class = object_class(vm, object);
    if (!class)
        return;
    struct members members = members_of(vm, object, class, ALL_MEMBERS);
    if (class->element_type == JAVA_REFERENCE) {
        members.end = (uint32_t)min_u64(members.end, REFERENCE_ELEMENTS);
    } else if (class->element_type && members.whole) {
        uint8_t bytes[PRIMITIVE_BYTES];
        uint64_t size = (uint64_t)members.length * java_primitive_size(class->element_type);
        vm->ops->objects.array_bytes(vm, object, 0, bytes, min_u64(size, sizeof bytes));
    }
    reach_members(plan, members);
}

static bool expand_level(struct plan *plan)
{
    address_list level = plan->frontier;
    plan->frontier = (address_list){0};
    LIST_EACH (object, &level) {
        if (is_full(plan))
            return false;
        expand(plan, *object);
    }
    return true;
}

static void reach_statics(struct plan *plan)
{
    size_t first = plan->frontier.count;
    LIST_EACH (address, &plan->classes_with_frames) {
        const struct java_class *class = plan->vm->ops->metadata.class_at(plan->vm, *address);
        if (class)
            reach_members(plan, static_members(plan->vm, &plan->arena, class, ALL_MEMBERS));
    }
    for (size_t i = first; i < plan->frontier.count; i++)
        keep_root(plan, live_reference(plan->frontier.items[i]));
}

void keep_objects(struct plan *plan)
{
    reach_statics(plan);
    while (plan->depth < plan->request.depth && expand_level(plan))
        plan->depth = plan->frontier.count ? plan->depth + 1 : plan->request.depth;
    /* Nearly everything is reachable from a Thread object, so follow those only one level. */
    LIST_EACH (object, &plan->thread_objects) {
        reach(plan, *object);
        expand(plan, *object);
    }
}

/* The heap, anonymous or writable memory, and data files that are small or hold classes. */
static bool may_hold_objects_or_classes(struct vm *vm, const struct mapping *mapping,
                                        const range_list *classes)
{
    uint64_t size = mapping->range.end - mapping->range.start;
    if (!mapping->readable || vm->ops->objects.in_heap(vm, mapping->range.start))
        return mapping->readable;
    if (!mapping->path || mapping->writable)
        return size <= MAX_MAPPING_SIZE;
    return !native_module_at(vm->native, mapping->range.start) &&
           (size <= MAX_DATA_FILE_SIZE || ranges_overlap(classes, mapping->range));
}

/* A heap cannot be walked without its collector's tables, nor dumped without its roots. */
void keep_heap(struct plan *plan)
{
    struct vm *vm = plan->vm;
    range_list classes = {0};
    footprint_ranges(&plan->census, &plan->arena, &classes);
    ranges_join(&classes, 0);
    LIST_EACH (mapping, &target_facts(vm->target)->mappings)
        if (may_hold_objects_or_classes(vm, mapping, &classes))
            keep_range(plan, mapping->range);
    /* Planning a heap walk may read a library's constants, which the mappings above leave out. */
    struct heap_plan walk;
    heap_plan_read(&walk, vm);
}

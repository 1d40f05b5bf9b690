/* Keeps the objects that frames reach, nearest first, and their classes. */
#include "vm/objects.h"
#include "analysis/values.h"
#include "capture/plan.h"
#include "vm/heap_walk.h"

enum {
    CLASS_RECORD_SIZE = 512,
    REFERENCE_ELEMENTS = 256, /* of an array */
    PRIMITIVE_BYTES = 16 << 10,
    ROOT_CHARACTERS = 1 << 16, /* of a String that a frame refers to */
    MAX_DATA_FILE_SIZE = 32 << 20,
};

/* Larger ones are a sanitizer's shadow memory. */
#define MAX_MAPPING_SIZE (UINT64_C(1) << 40)

struct spread {
    struct plan *plan;
    struct map seen;
    address_list next; /* objects that were first seen from the level at hand */
};

void keep_class(struct plan *plan, const struct java_class *class)
{
    for (; class && plan_add(plan, &plan->classes, class->address); class = class->super) {
        keep_record(plan, class->address, CLASS_RECORD_SIZE);
        vm_fields(plan->vm, class);
    }
}

/* Keeps what it takes to show the object on one line. */
static void reach(struct spread *spread, addr_t object)
{
    struct plan *plan = spread->plan;
    if (!object || !plan_add(plan, &spread->seen, object))
        return;
    struct shown_value shown = show_value(plan->vm, NULL, live_reference(object));
    keep_class(plan, object_class(plan->vm, object));
    if (shown.object)
        LIST_ADD(&plan->arena, &spread->next, object);
}

static void expand_array(struct spread *spread, addr_t array, enum java_type type)
{
    struct vm *vm = spread->plan->vm;
    uint32_t length;
    uint8_t bytes[PRIMITIVE_BYTES];
    if (!vm->ops->array_length(vm, array, &length))
        return;
    if (type != JAVA_REFERENCE) {
        uint64_t size = (uint64_t)length * java_primitive_size(type);
        vm->ops->array_bytes(vm, array, 0, bytes, min_u64(size, sizeof bytes));
        return;
    }
    for (uint32_t i = 0; i < min_u64(length, REFERENCE_ELEMENTS); i++)
        reach(spread, value_reference(vm->ops->array_element(vm, array, i)));
}

/* The class's own fields: the static ones without an object, and otherwise the others. */
static void expand_fields(struct spread *spread, const struct java_class *class, addr_t object)
{
    struct vm *vm = spread->plan->vm;
    const field_list *fields = vm_fields(vm, class);
    if (!fields)
        return;
    LIST_EACH (field, fields)
        if (!(field->access & ACCESS_STATIC) == (object != 0))
            reach(spread, value_reference(vm->ops->field_value(vm, object, field)));
}

static void expand(struct spread *spread, addr_t object)
{
    const struct java_class *class = object_class(spread->plan->vm, object);
    if (class && class->element_type)
        expand_array(spread, object, class->element_type);
    else
        for (; class; class = class->super)
            expand_fields(spread, class, object);
}

static bool expand_level(struct spread *spread)
{
    address_list level = spread->next;
    spread->next = (address_list){0};
    LIST_EACH (object, &level) {
        if (spread->seen.count > spread->plan->request.max_objects)
            return false;
        expand(spread, *object);
    }
    return true;
}

static void reach_roots(struct spread *spread)
{
    struct plan *plan = spread->plan;
    LIST_EACH (object, &plan->roots)
        reach(spread, *object);
    LIST_EACH (class, &plan->classes_with_frames)
        expand_fields(spread, *class, 0);
    struct show_limits limits = {.characters = ROOT_CHARACTERS};
    LIST_EACH (object, &spread->next)
        if (show_value(plan->vm, NULL, live_reference(*object)).truncated)
            show_value_within(plan->vm, NULL, live_reference(*object), limits);
}

void keep_objects(struct plan *plan)
{
    struct spread spread = {.plan = plan};
    reach_roots(&spread);
    while (plan->depth < plan->request.depth && expand_level(&spread))
        plan->depth = spread.next.count ? plan->depth + 1 : plan->request.depth;
    /* Threads lead to everything, so they get one level. */
    LIST_EACH (thread, &plan->threads) {
        reach(&spread, thread->object);
        expand(&spread, thread->object);
    }
}

/* What a process can change; and files of data that are small, or that classes are mapped from. */
static bool may_hold_objects_or_classes(struct vm *vm, const struct mapping *mapping,
                                        const range_list *classes)
{
    uint64_t size = mapping->range.end - mapping->range.start;
    if (!mapping->readable || vm->ops->in_heap(vm, mapping->range.start))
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
    /* This may read a library's constants, which are in none of those. */
    struct heap_plan walk;
    heap_plan_read(&walk, vm);
}

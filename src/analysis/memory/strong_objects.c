#include "analysis/memory/strong_objects.h"

#include "base/text.h"
#include "vm/members.h"

struct tracer {
    struct vm *vm;
    struct arena *scratch;
    struct address_set *found;
    address_list pending;
    uint64_t slots_left; /* damage can make lengths up */
    bool whole;
};

static void reach(struct tracer *in, addr_t object)
{
    if (object && address_set_add(in->found, object))
        LIST_ADD(in->scratch, &in->pending, object);
}

static bool is_weak(const struct java_class *class, const struct java_field *field)
{
    return equals(field->name, "referent") &&
           equals(field->holder->name, "java.lang.ref.Reference") &&
           !class_extends(class, "java.lang.ref.SoftReference");
}

static void follow(struct tracer *in, const struct java_class *class, struct members members)
{
    in->whole &= members.whole && members.end <= in->slots_left;
    in->slots_left -= min_u64(members.end, in->slots_left);
    for (struct java_value value; in->whole && next_member(in->vm, &members, &value);) {
        if (members.fields && is_weak(class, members.fields->items[members.next - 1]))
            continue;
        in->whole = value.status == VALUE_LIVE;
        reach(in, value_reference(value));
    }
}

bool find_strong_objects(struct survey *survey, struct address_set *objects)
{
    SCRATCH_ARENA(scratch);
    struct vm *vm = survey->vm;
    const struct heap_roots *roots = survey_roots(survey);
    struct range heap = survey->plan.map.reserved;
    *objects = address_set_over(heap);
    struct tracer in = {vm, &scratch, objects, .slots_left = heap.end - heap.start,
                        .whole = roots->whole};
    LIST_EACH (root, &roots->roots)
        if (root->kind != ROOT_FRAME || !heap_plan_is_unused(&survey->plan, root->object))
            reach(&in, root->object);
    const struct class_objects *held = roots->classes;
    LIST_EACH (class, vm_classes(vm)) {
        if (held->mirror)
            follow(&in, *class, static_members(vm, &scratch, *class, REFERENCE_MEMBERS));
        reach(&in, held->mirror);
        LIST_EACH (constant, &held->constants)
            reach(&in, *constant);
        held++;
    }
    while (in.pending.count && in.whole) {
        addr_t object = in.pending.items[--in.pending.count];
        const struct java_class *class = object_class(vm, object);
        if (class)
            follow(&in, class, members_of(vm, object, class, REFERENCE_MEMBERS));
    }
    return in.whole;
}

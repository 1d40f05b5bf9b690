#include "vm/members.h"

static const struct cache_key known_fields[REFERENCE_MEMBERS + 1];

static bool add_fields(struct vm *vm, struct arena *arena, const struct java_class *class,
                       bool statics, enum member_choice choice, field_pointer_list *list)
{
    const field_list *fields = vm_fields(vm, class);
    if (!fields)
        return false;
    LIST_EACH (field, fields)
        if (!!(field->access & ACCESS_STATIC) == statics &&
            (choice == ALL_MEMBERS || java_type_of(field->descriptor) == JAVA_REFERENCE))
            LIST_ADD(arena, list, field);
    return true;
}

const struct member_fields *member_fields(struct vm *vm, const struct java_class *class,
                                          enum member_choice choice)
{
    struct map *cache = vm_cache(vm, &known_fields[choice]);
    struct member_fields *fields = map_get(cache, class->address);
    if (fields)
        return fields;
    fields = ARENA_NEW(&vm->arena, struct member_fields);
    fields->whole = true;
    for (const struct java_class *holder = class; holder; holder = holder->super)
        fields->whole &= add_fields(vm, &vm->arena, holder, false, choice, &fields->list);
    map_put(&vm->arena, cache, class->address, fields);
    return fields;
}

struct members members_of(struct vm *vm, addr_t object, const struct java_class *class,
                          enum member_choice choice)
{
    struct members members = {.object = object};
    if (class->element_type) {
        uint32_t length;
        members.whole = vm->ops->objects.array_length(vm, object, &length);
        members.length = members.whole ? length : 0;
        members.end = class->element_type == JAVA_REFERENCE ? members.length : 0;
    } else {
        const struct member_fields *fields = member_fields(vm, class, choice);
        members.fields = &fields->list;
        members.end = (uint32_t)fields->list.count;
        members.whole = fields->whole;
    }
    return members;
}

struct members static_members(struct vm *vm, struct arena *arena, const struct java_class *class,
                              enum member_choice choice)
{
    field_pointer_list *fields = ARENA_NEW(arena, field_pointer_list);
    bool whole = add_fields(vm, arena, class, true, choice, fields);
    return (struct members){.fields = fields, .end = (uint32_t)fields->count, .whole = whole};
}

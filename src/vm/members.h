/* The one way to go through an object's fields or elements, and so through its references. */
#pragma once

#include "vm/objects.h"

enum member_choice { ALL_MEMBERS, REFERENCE_MEMBERS };

struct member_fields {
    field_pointer_list list;
    bool whole; /* every class's fields could be read */
};

/* An instance's: the class's own and then the inherited, with those that the VM adds. Cached. */
const struct member_fields *member_fields(struct vm *vm, const struct java_class *class,
                                          enum member_choice choice);

/* It may be copied, and `next` and `end` narrowed, to take a long array a slice at a time. */
struct members {
    addr_t object;
    const field_pointer_list *fields; /* NULL for an array */
    uint32_t next, end;
    uint32_t length; /* of an array, whatever its type */
    bool whole;
};

/* A primitive array gives none. */
struct members members_of(struct vm *vm, addr_t object, const struct java_class *class,
                          enum member_choice choice);
struct members static_members(struct vm *vm, struct arena *arena, const struct java_class *class,
                              enum member_choice choice);

static inline bool next_member(struct vm *vm, struct members *members, struct java_value *value)
{
    if (members->next >= members->end)
        return false;
    uint32_t index = members->next++;
    const struct object_ops *ops = &vm->ops->objects;
    *value = members->fields ? ops->field_value(vm, members->object, members->fields->items[index])
                             : ops->array_element(vm, members->object, index);
    return true;
}

/* Classes: a J9Class in RAM, and the read-only J9ROMClass that it was made from. */
#pragma once

#include "openj9/j9.h"

struct j9_class {
    struct java_class java;
    addr_t rom;
    uint32_t instance_size; /* without the header; 0 for an array class */
    uint64_t lock_offset;   /* of the lock word in an instance, or ABSENT */
    bool primitive;         /* int.class and the like, which no other layer sees */
    bool hidden, contended;
    bool obsolete; /* redefined since, or being unloaded */
};

static inline const struct j9_class *j9_class_of_java(const struct java_class *class)
{
    return (const struct j9_class *)class;
}

const struct j9_class *j9_class_at(struct j9 *j9, addr_t address);
bool j9_classes(struct vm *vm, class_list *classes);

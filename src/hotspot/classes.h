/* HotSpot's Klass records and their fields. */
#pragma once

#include "hotspot/state.h"

struct klass {
    struct java_class class;
    int32_t layout_helper;
    addr_t pool; /* 0 for an array class */
};

static inline const struct klass *klass_of(const struct java_class *class)
{
    return (const struct klass *)class;
}

/* The class's java.lang.Class object, which holds its static fields. */
struct java_value class_mirror(struct hotspot *hs, const struct java_class *class);

const struct java_class *hotspot_class_at(struct vm *vm, addr_t address);
void hotspot_classes(struct vm *vm, class_list *classes);
bool hotspot_fields(struct vm *vm, const struct java_class *class, field_list *fields);

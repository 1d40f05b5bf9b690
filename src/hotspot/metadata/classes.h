/* HotSpot's Klass records and their fields. */
#pragma once

#include "hotspot/state.h"

struct klass {
    struct java_class class;
    int32_t layout_helper;
    bool pool_searched; /* for Kotlin's source map */
    addr_t pool;        /* 0 for an array class */
};

static inline const struct klass *klass_of(const struct java_class *class)
{
    return (const struct klass *)class;
}

static inline addr_t widen_class(const struct heap *heap, uint64_t narrow)
{
    return narrow ? heap->klass_base + (narrow << heap->klass_shift) : 0;
}

/* An object starts with its mark, which has the class in its top bits or is followed by it. */
static inline addr_t class_in_header(const struct hotspot *hs, const uint8_t *header)
{
    const struct heap *heap = &hs->now.heap;
    uint64_t word;
    memcpy(&word, header + (heap->compact_headers ? 0 : WORD_SIZE), sizeof word);
    if (!heap->compressed_klasses)
        return word;
    word = heap->compact_headers ? word >> hs->layout.mark_klass_shift.value % 64 : (uint32_t)word;
    return widen_class(heap, word);
}

/* Of the classes that the collectors fill gaps with, from JDK 21 on. */
bool is_filler_name(const char *name);

/* The class's java.lang.Class object, which holds its static fields. */
struct java_value class_mirror(struct hotspot *hs, const struct java_class *class);

const struct java_class *hotspot_class_at(struct vm *vm, addr_t address);
bool hotspot_classes(struct vm *vm, class_list *classes);
bool hotspot_fields(struct vm *vm, const struct java_class *class, field_list *fields);

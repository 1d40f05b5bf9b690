/* How a back end reads one object. A live reference is null, or one that class_of accepts. */
#pragma once

#include "java/model.h"

struct vm;

struct backtrace_place {
    const struct java_method *method;
    int32_t bci; /* negative when it is not known */
};

typedef LIST(struct backtrace_place) backtrace_list;

enum { MAX_BACKTRACE = 1 << 16 };

struct object_ops {
    const struct java_class *(*class_of)(struct vm *vm, addr_t object);
    /* The class that a java.lang.Class object stands for; NULL for a primitive type. */
    const struct java_class *(*mirrored_class)(struct vm *vm, addr_t object);
    /* `object` is ignored for a static field. */
    struct java_value (*field_value)(struct vm *vm, addr_t object, const struct java_field *field);
    bool (*array_length)(struct vm *vm, addr_t array, uint32_t *length);
    /* The caller has checked the indices against the length. */
    struct java_value (*array_element)(struct vm *vm, addr_t array, uint32_t index);
    bool (*array_bytes)(struct vm *vm, addr_t array, uint64_t offset, void *buffer, size_t size);
    /* Where a Throwable was made, innermost first, without hidden frames. */
    bool (*backtrace)(struct vm *vm, addr_t throwable, backtrace_list *places);
    bool (*in_heap)(struct vm *vm, addr_t address);
    /* The object that an address points to or into, or 0. */
    addr_t (*object_around)(struct vm *vm, addr_t address);
    /* The object that a word would mean as a compressed or coloured reference, or 0. */
    addr_t (*decode_reference)(struct vm *vm, uint64_t word);
    /*
     * The object that a word of a running frame may stand for, as an address or `encoded`, or 0.
     * It is never a copy that is known to have been left behind by a collector.
     */
    addr_t (*guess_object)(struct vm *vm, uint64_t word, bool encoded);
    /* The address that a word would mean as a compressed class pointer, or 0. Optional. */
    addr_t (*decode_class)(struct vm *vm, uint64_t word);
};

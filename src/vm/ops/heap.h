/* What a back end says of its heap, for the one walker in heap_walk.h. */
#pragma once

#include "vm/frame.h"

struct vm;
struct heap_cursor;

/* How the objects of one class are measured. */
struct object_shape {
    /* NULL for what is no object of the program: a filler, or one whose class is not loaded. */
    const struct java_class *class;
    uint32_t index; /* of the class in vm_classes */
    uint32_t size;  /* of an instance, or of an array's header */
    bool is_array;
    bool is_lost; /* its class may be loaded, though a damaged list of classes lacks it */
    uint8_t element_shift;
    /* The back end's own: how an object may be larger than that, and the field that tells. */
    uint8_t growth;
    uint32_t growth_field;
};

struct heap_object {
    addr_t address;
    const struct object_shape *shape;
    uint64_t size;          /* up to the next object */
    uint64_t outside_bytes; /* of an array's elements that are kept elsewhere */
    uint32_t length;
    addr_t elements; /* 0 when they are not in one piece */
};

/* Measuring an object reads no more than this from its start. */
enum { OBJECT_HEADER_BYTES = 256 };

/* A run of objects, each starting where the last one ends. */
struct heap_region {
    struct range range;
    addr_t marked_below; /* up to here, only the objects that are marked can be trusted */
    bool one_object;     /* what follows the first is padding */
};

/* A collector's bitmap in the target, with a bit at the start of each live object. */
struct mark_bitmap {
    addr_t bits;
    addr_t base;    /* the address that the first bit stands for */
    unsigned shift; /* each stands for 1 << shift bytes */
};

enum heap_condition {
    HEAP_IN_ORDER,     /* the regions can be walked */
    HEAP_TO_BE_TRACED, /* objects can be found only by following references */
    HEAP_COLLECTING,   /* the same, and some of them may be half copied */
    HEAP_ADJUSTING,    /* the regions can be walked, but no reference can be trusted */
    HEAP_COMPACTING,   /* nothing can be trusted */
};

typedef LIST(struct heap_region) heap_region_list;

/* Where a thread puts its new objects. */
struct allocation_buffer {
    struct range unused; /* its free end */
    addr_t start;        /* 0 when not known */
};

typedef LIST(struct allocation_buffer) allocation_buffer_list;

struct heap_map {
    /* Set by the caller, who will read the whole heap: a search for the condition is worth it. */
    bool is_thorough;
    enum heap_condition condition;
    bool is_being_marked; /* by a full collection, which has moved nothing yet */
    struct range reserved;
    heap_region_list regions; /* may be left out unless the heap is in order */
    allocation_buffer_list buffers;
    struct mark_bitmap marks;
    uint64_t lost_bytes;  /* of regions whose records are damaged */
    bool garbage_dangles; /* a dead object may refer to where there is no object any more */
    /* Its largest size; and what classes take outside it, and may. Each is 0 when not known. */
    uint64_t limit, metadata_used, metadata_limit;
    /* In a heap that is in order, a reference other than null is base + (bits << shift). */
    unsigned reference_size, reference_shift;
    addr_t reference_base;
};

enum root_kind {
    ROOT_THREAD,
    ROOT_FRAME,
    ROOT_JNI_LOCAL,
    ROOT_JNI_GLOBAL,
    ROOT_MONITOR,
    ROOT_VM, /* held by the VM for its own use */
};

struct vm_root {
    enum root_kind kind;
    addr_t object;
    addr_t thread; /* the address of the struct vm_thread that has a JNI local */
};

typedef LIST(struct vm_root) vm_root_list;
typedef LIST(struct java_value) value_list;

/* The objects that belong to a class, other than its static fields. */
struct class_objects {
    addr_t mirror;          /* its java.lang.Class */
    addr_t loader;          /* 0 for a class of the boot loader */
    address_list constants; /* strings, call sites and the like that it has resolved */
};

struct heap_ops {
    void (*map_heap)(struct vm *vm, struct heap_map *map);
    /* The shape comes with its class, which this clears if the class is a filler's. */
    bool (*shape)(struct vm *vm, const struct java_class *class, struct object_shape *shape);
    /*
     * Fills in an object that has only its address, from its first bytes. Several threads call
     * this at once, so it reads nothing else.
     */
    bool (*measure)(struct heap_cursor *cursor, const uint8_t *header, struct heap_object *object);
    /* What the bits of a field or an element refer to. */
    struct java_value (*resolve)(struct vm *vm, uint64_t bits);
    /* Those that are in no frame and no class. False when some could not be read. */
    bool (*roots)(struct vm *vm, vm_root_list *roots);
    /*
     * What a frame refers to besides its locals and monitors. It may add values that are not live.
     * `operands` is how many slots of its operand stack are in use, without a call's arguments.
     */
    void (*frame_references)(struct vm *vm, const struct frame *frame, uint32_t operands,
                             value_list *values);
    bool (*class_objects)(struct vm *vm, const struct java_class *class,
                          struct class_objects *objects);
};

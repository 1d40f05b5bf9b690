/* One thread's view of the heap during a walk: large reads, and the shapes of classes. */
#pragma once

#include "vm/vm.h"

#include <pthread.h>

/* What the threads of a walk share. */
struct heap_shapes {
    struct vm *vm;
    struct map loaded; /* by class address; never changed during a walk */
    struct map others;
    pthread_mutex_t vm_lock; /* the VM and its caches take one thread at a time */
};

/* Reads the shape of each loaded class, into the VM's arena. */
void heap_shapes_read(struct heap_shapes *shapes, struct vm *vm);

/* The most that heap_bytes gives at once. It is more than any instance takes. */
enum { HEAP_WINDOW_SIZE = 1 << 20 };

struct heap_window {
    const struct target *target;
    uint8_t *bytes;
    addr_t start;
    uint64_t size;
    uint64_t read_ahead;
    bool cut_short; /* what follows it cannot be read */
};

struct heap_cursor {
    struct heap_shapes *shapes;
    struct heap_window objects, marks;
    addr_t piece; /* where the part of a region that it is walking starts */
    bool wary;    /* it is looking for a place to go on from, so only plain objects count */
    addr_t last_class;
    const struct object_shape *last_shape;
};

struct heap_cursor heap_cursor_open(struct heap_shapes *shapes);
void heap_cursor_close(struct heap_cursor *cursor);

/* Reads from the address on, and as much as `size` if the target has it. Zeros follow. */
void heap_window_move(struct heap_window *window, addr_t address, size_t size);

static inline bool heap_window_holds(const struct heap_window *window, addr_t address, size_t size)
{
    uint64_t offset = address - window->start;
    return offset < window->size && size <= window->size - offset;
}

/* The bytes, good until the window's next use; or NULL. */
static inline const uint8_t *heap_bytes(struct heap_window *window, addr_t address, size_t size)
{
    if (__builtin_expect(!heap_window_holds(window, address, size), false)) {
        heap_window_move(window, address, size);
        if (!heap_window_holds(window, address, size))
            return NULL;
    }
    return window->bytes + (address - window->start);
}

/* The same for a part of an array's elements, wherever they are kept. */
const uint8_t *heap_element_bytes(struct heap_cursor *cursor, const struct heap_object *array,
                                  uint64_t offset, size_t size);

/* False unless an object, or a hole between two, starts at the address. */
static inline bool heap_measure(struct heap_cursor *cursor, addr_t address,
                                struct heap_object *object)
{
    struct heap_window *window = &cursor->objects;
    if (!heap_window_holds(window, address, window->cut_short ? 1 : OBJECT_HEADER_BYTES))
        heap_window_move(window, address, OBJECT_HEADER_BYTES);
    *object = (struct heap_object){.address = address};
    const uint8_t *header = window->bytes + (address - window->start);
    return cursor->shapes->vm->ops->heap.measure(cursor, header, object) && object->size &&
           heap_window_holds(window, address, min_u64(object->size, OBJECT_HEADER_BYTES));
}

/* For back ends. */
extern const struct object_shape hole_shape;
const struct object_shape *heap_unlisted_shape(struct heap_cursor *cursor, addr_t class);

/* NULL when no class is at the address. */
static inline const struct object_shape *heap_shape(struct heap_cursor *cursor, addr_t class)
{
    if (class != cursor->last_class) {
        const struct object_shape *shape = map_get(&cursor->shapes->loaded, class);
        if (!shape)
            return cursor->wary ? NULL : heap_unlisted_shape(cursor, class);
        cursor->last_class = class;
        cursor->last_shape = shape;
    }
    return cursor->last_shape;
}

/* A little-endian integer of an object's header. */
static inline uint64_t header_uint(const uint8_t *header, uint32_t offset, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, header + offset, size);
    return value;
}

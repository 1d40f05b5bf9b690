#include "vm/heap_cursor.h"

#include <stdlib.h>

/* Reads grow while they follow one another, up to what stays in a core's own cache. */
enum { SMALLEST_READ = 1024, LARGEST_READ = 256 << 10 };

const struct object_shape hole_shape;

static struct object_shape *read_shape(struct vm *vm, const struct java_class *class)
{
    struct object_shape shape = {.class = class};
    return class && vm->ops->heap.shape(vm, class, &shape)
               ? arena_copy(&vm->arena, &shape, sizeof shape)
               : NULL;
}

void heap_shapes_read(struct heap_shapes *shapes, struct vm *vm)
{
    *shapes = (struct heap_shapes){.vm = vm, .vm_lock = PTHREAD_MUTEX_INITIALIZER};
    const class_list *classes = vm_classes(vm);
    for (uint32_t i = 0; i < classes->count; i++) {
        struct object_shape *shape = read_shape(vm, classes->items[i]);
        if (shape) {
            shape->index = i;
            map_put(&vm->arena, &shapes->loaded, classes->items[i]->address, shape);
        }
    }
}

/* Objects outlive the unloading of their class, and an archive has some of classes yet to load. */
const struct object_shape *heap_unlisted_shape(struct heap_cursor *cursor, addr_t class)
{
    struct heap_shapes *shapes = cursor->shapes;
    struct vm *vm = shapes->vm;
    pthread_mutex_lock(&shapes->vm_lock);
    ON_OUT_OF_MEMORY(pthread_mutex_unlock, &shapes->vm_lock);
    struct object_shape *shape = map_get(&shapes->others, class);
    if (!shape && (shape = read_shape(vm, vm->ops->metadata.class_at(vm, class)))) {
        shape->is_lost = shape->class && vm->caches.lacks_classes;
        shape->class = NULL;
        map_put(&vm->arena, &shapes->others, class, shape);
    }
    pthread_mutex_unlock(&shapes->vm_lock);
    return shape;
}

struct heap_cursor heap_cursor_open(struct heap_shapes *shapes)
{
    const struct target *target = shapes->vm->target;
    size_t size = HEAP_WINDOW_SIZE + OBJECT_HEADER_BYTES;
    uint8_t *bytes = zeroed_memory(2 * size);
    return (struct heap_cursor){.shapes = shapes,
                                .objects = {.target = target, .bytes = bytes},
                                .marks = {.target = target, .bytes = bytes + size}};
}

void heap_cursor_close(struct heap_cursor *cursor)
{
    free(cursor->objects.bytes);
}

void heap_window_move(struct heap_window *window, addr_t address, size_t size)
{
    bool follows = address - window->start <= 2 * window->size;
    window->read_ahead = follows ? min_u64(2 * window->read_ahead, LARGEST_READ) : 0;
    window->read_ahead = max_u64(window->read_ahead, SMALLEST_READ);
    size_t wanted = min_u64(max_u64(size, window->read_ahead), HEAP_WINDOW_SIZE);
    window->start = address;
    window->size = target_copy(window->target, address, window->bytes, wanted);
    window->cut_short = window->size < wanted;
    memset(window->bytes + window->size, 0, OBJECT_HEADER_BYTES);
}

const uint8_t *heap_element_bytes(struct heap_cursor *cursor, const struct heap_object *array,
                                  uint64_t offset, size_t size)
{
    struct heap_window *window = &cursor->objects;
    if (array->elements)
        return heap_bytes(window, array->elements + offset, size);
    struct vm *vm = cursor->shapes->vm;
    window->size = 0;
    pthread_mutex_lock(&cursor->shapes->vm_lock);
    ON_OUT_OF_MEMORY(pthread_mutex_unlock, &cursor->shapes->vm_lock);
    bool copied = vm->ops->objects.array_bytes(vm, array->address, offset, window->bytes, size);
    pthread_mutex_unlock(&cursor->shapes->vm_lock);
    return copied ? window->bytes : NULL;
}

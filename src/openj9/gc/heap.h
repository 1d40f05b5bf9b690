/* OpenJ9's part in a walk of the heap. */
#pragma once

#include "openj9/j9.h"
#include "vm/heap_cursor.h"

void j9_map_heap(struct vm *vm, struct heap_map *map);

bool j9_shape(struct vm *vm, const struct java_class *class, struct object_shape *shape);
bool j9_measure(struct heap_cursor *cursor, const uint8_t *header, struct heap_object *object);
/* The bytes that an object takes in the heap. */
bool j9_object_size(struct j9 *j9, addr_t object, uint64_t *size);

bool j9_roots(struct vm *vm, vm_root_list *roots);
bool j9_class_objects(struct vm *vm, const struct java_class *class, struct class_objects *objects);

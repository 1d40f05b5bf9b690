/* HotSpot's part in a walk of the heap. */
#pragma once

#include "hotspot/state.h"
#include "vm/heap_cursor.h"

void hotspot_map_heap(struct vm *vm, struct heap_map *map);
/* False when the collector's record of which objects are dead cannot be found. */
bool map_g1(struct hotspot *hs, struct reader *reader, addr_t collected_heap, struct heap_map *map);

bool hotspot_shape(struct vm *vm, const struct java_class *class, struct object_shape *shape);
bool hotspot_measure(struct heap_cursor *cursor, const uint8_t *header, struct heap_object *object);
/* In bytes; 0 when it cannot be read. */
uint64_t object_size(struct hotspot *hs, addr_t address, const struct java_class *class);

bool hotspot_roots(struct vm *vm, vm_root_list *roots);
/* The local references of the native method that called into Java through this frame. */
void call_stub_references(struct hotspot *hs, const struct frame *frame, value_list *values);
bool hotspot_class_objects(struct vm *vm, const struct java_class *class,
                           struct class_objects *objects);

enum { MAX_HEAP_REGIONS = 1 << 20 };

/* Objects in HotSpot's heap: their classes, fields, elements and sizes. */
#pragma once

#include "hotspot/state.h"

struct java_value read_primitive(struct hotspot *hs, addr_t address, enum java_type type);

addr_t hotspot_decode_class(struct vm *vm, uint64_t word);
const struct java_class *hotspot_class_of(struct vm *vm, addr_t object);
const struct java_class *hotspot_mirrored_class(struct vm *vm, addr_t object);
struct java_value hotspot_field_value(struct vm *vm, addr_t object, const struct java_field *field);
bool hotspot_array_length(struct vm *vm, addr_t array, uint32_t *length);
struct java_value hotspot_array_element(struct vm *vm, addr_t array, uint32_t index);
bool hotspot_array_bytes(struct vm *vm, addr_t array, uint64_t offset, void *buffer, size_t size);
bool hotspot_in_heap(struct vm *vm, addr_t address);
addr_t hotspot_object_around(struct vm *vm, addr_t address);

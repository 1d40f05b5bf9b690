/* Objects in the heap. */
#pragma once

#include "openj9/metadata/classes.h"

enum { SMALLEST_OBJECT = 16, OBJECT_ALIGNMENT = 8 };
/* A header's low bits. */
enum { HEADER_HOLE = 1, HEADER_SMALL_HOLE = 2, HEADER_FORWARDED = 4 };

/* A reference to an object, after any move in progress; unreadable when there is no object. */
struct java_value j9_reference(struct j9 *j9, addr_t object, struct value_location location);
/* A value in a word of its own: a stack slot or a static field. */
struct java_value j9_word_value(struct j9 *j9, addr_t address, enum java_type type);

const struct java_class *j9_class_of(struct vm *vm, addr_t object);
const struct java_class *j9_mirrored_class(struct vm *vm, addr_t object);
struct java_value j9_field_value(struct vm *vm, addr_t object, const struct java_field *field);
bool j9_array_length(struct vm *vm, addr_t address, uint32_t *length);
struct java_value j9_array_element(struct vm *vm, addr_t address, uint32_t index);
bool j9_array_bytes(struct vm *vm, addr_t address, uint64_t offset, void *buffer, size_t size);
bool j9_in_heap(struct vm *vm, addr_t address);
addr_t j9_object_around(struct vm *vm, addr_t address);
struct java_value j9_resolve(struct vm *vm, uint64_t bits);
addr_t j9_decode_reference(struct vm *vm, uint64_t word);
addr_t j9_guess_object(struct vm *vm, uint64_t word, bool encoded);

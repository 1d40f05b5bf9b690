/* Goes through the objects of a crashed JVM, whatever the collector was doing. */
#pragma once

#include "analysis/heap/survey.h"

/* Unlike a walk's own visitor, it may use the VM. */
typedef void object_seeker(void *state, struct heap_cursor *cursor,
                           const struct heap_object *object);

/* False if there is no heap to search, or too large a one. Close it in either case. */
bool heap_search_open(struct survey *survey, struct vm *vm);
/* In a capture without the heap, this visits what looks like an object. It warns of nothing. */
struct heap_losses heap_search(struct survey *survey, object_seeker *seek, void *state);
/* Reads what a search needs to find the object again, so that a capture keeps that. */
void keep_findable(struct vm *vm, addr_t object);
/* "app.Order@0x…" or "byte[32]@0x…" */
const char *object_words(struct vm *vm, const struct heap_object *object);

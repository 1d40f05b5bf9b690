/* How this VM lays objects out, which depends on its release, its build and its options. */
#pragma once

#include "openj9/j9.h"

/*
 * False before the VM has made its heap. A format that no VM has gets a warning, and an empty
 * range, so that no object is read.
 */
bool j9_heap_read(struct j9 *j9, struct j9_heap *heap);

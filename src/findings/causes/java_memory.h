/* An OutOfMemoryError that is no crash. */
#pragma once

#include "findings/inquiry.h"

/* Adds the finding if the JVM wrote this core of itself, as it threw one. */
void add_dumped_memory_error(struct inquiry *inquiry);

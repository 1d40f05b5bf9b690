/* Mappings in the format of /proc/PID/maps. Private to this layer. */
#pragma once

#include "target/backend.h"

/* Replaces the target's mappings with a list in `arena`. It cuts up the text, which may be NULL. */
void maps_parse(struct target *target, struct arena *arena, char *text);
/* Sets the target's CPU from the library that the kernel has mapped into it. */
bool maps_find_cpu(struct target *target, struct error *error);

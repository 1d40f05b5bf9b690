#pragma once

#include "target/live/held_memory.h"

/* As target_glimpse. The registers and the copies are in the arena. */
enum glimpse_result take_glimpse(struct target *target, struct arena *arena,
                                 struct glimpse *glimpse, struct held_memory *held,
                                 struct error *error);

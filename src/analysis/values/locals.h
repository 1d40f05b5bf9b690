/* The local variables of Java frames: names, types and values. */
#pragma once

#include "analysis/stack/threads.h"

struct local {
    const char *name;
    const char *descriptor;
    uint32_t slot;
    bool parameter;
    struct java_value value;
};

typedef LIST(struct local) local_list;

/* The variables in scope in one of a thread's frames, by slot, in the VM's arena. */
local_list frame_locals(struct vm *vm, const struct thread *thread, size_t index);

/* Everything outside the heap that keeps an object alive. */
#pragma once

#include "analysis/stack/threads.h"

enum { NO_INDEX = UINT32_MAX };

struct heap_root {
    enum root_kind kind;
    addr_t object;
    uint32_t thread;                  /* in the list of threads, or NO_INDEX */
    uint32_t frame;                   /* among that thread's Java frames, or NO_INDEX */
    const struct java_method *method; /* that frame's, or NULL */
    const char *local;                /* the variable's name, or NULL */
};

struct heap_roots {
    thread_list threads;
    LIST(struct heap_root) roots;
    struct class_objects *classes; /* for each of vm_classes */
    bool whole;                    /* if not, a warning says why */
    bool in_flux; /* a thread was running, so some roots and new objects may lead to no object */
};

/* In the VM's arena. */
const struct heap_roots *find_roots(struct vm *vm);

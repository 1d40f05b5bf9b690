/* What a back end says of whether its threads and its collector get on. */
#pragma once

#include "vm/ops/stacks.h"

enum thread_place {
    PLACE_UNKNOWN,
    PLACE_JAVA,    /* it runs Java code, or the VM's on its behalf */
    PLACE_NATIVE,  /* in a native method, or a foreign call */
    PLACE_WAITING, /* inside the VM, for something else than the next two */
    PLACE_SAFEPOINT,
    PLACE_COLLECTION,
};

struct thread_progress {
    enum thread_place place;
    bool late;        /* the VM has asked it to stop, and cannot go on until it has */
    bool in_critical; /* it is in a JNI critical region that holds back the collector */
};

struct awaited_class {
    const struct java_class *class;
    addr_t initializer; /* the VM's record of the thread that initializes it, or 0 */
};

enum { MAX_COLLECTORS = 4 };

/* Times are in seconds, and moments are counted from the VM's start. */
struct collector_counters {
    char name[64];
    bool full; /* it stops the program, and collects the whole heap */
    uint64_t count;
    double seconds;              /* for which it has stopped the program */
    double last_start, last_end; /* the start is the later while it is at work */
};

/* What the VM counts for its own monitoring. A number that it does not have is 0. */
struct vm_counters {
    uint64_t started_ms; /* since 1970 */
    double uptime;       /* as last recorded */
    uint64_t heap_used, heap_limit, old_used, old_limit;
    uint64_t safepoints;
    double since_safepoint; /* since the last one began */
    bool explicit_cause;    /* the last collection was asked for, by System.gc() or a tool */
    bool concurrent;        /* the collector works while the program runs */
    size_t collector_count;
    struct collector_counters collectors[MAX_COLLECTORS];
};

struct progress_ops {
    /* `record` is the address of the VM's own. Without `frames`, a wait may go unexplained. */
    struct thread_progress (*thread)(struct vm *vm, addr_t record, const frame_list *frames);
    /* Whether a thread that is not in Object.wait() waits for a class to be initialized. */
    bool (*awaited_class)(struct vm *vm, const struct vm_thread *thread,
                          struct awaited_class *awaited);
    /* Gives why there are none, or NULL. */
    const char *(*counters)(struct vm *vm, struct vm_counters *counters);
    /* False only if none has ever been made. This reads far less than the list of classes. */
    bool (*may_have_virtual_threads)(struct vm *vm);
    /* A number that changes before an address of cached code or metadata can mean another. */
    uint64_t (*code_epoch)(struct vm *vm);
    /* Whether a thread works for the collector: always by its name, or just now by its frames. */
    bool (*is_collecting)(struct vm *vm, const char *thread_name, bool is_java,
                          const frame_list *frames);
};

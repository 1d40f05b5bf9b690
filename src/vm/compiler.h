/* What a VM says of its JIT compiler. */
#pragma once

#include "java/model.h"

/* In place of a count or a level that this VM does not record. */
enum { NOT_RECORDED = -1 };

/* One request to compile a method. */
struct vm_compilation {
    const struct java_method *method;
    const char *tier; /* NULL when the VM does not say */
    int32_t osr_bci;  /* NO_BCI unless the code is to be entered at a loop */
    int level;
    int64_t id;
};

struct compile_queue {
    const char *name;
    LIST(struct vm_compilation) tasks;
};

/* A part of the code cache. Sizes are in bytes. */
struct code_space {
    const char *name;
    struct range range;
    int64_t committed, used, peak;
    int64_t blobs, methods, times_full;
};

/* A setting that decides when a method is compiled. */
struct compile_threshold {
    const char *name;
    int64_t value;
    const char *meaning;
    /* The counters whose sum it is compared with, if any. */
    bool invocations, backedges;
    bool profiled; /* only what was counted under the current profile */
};

struct compiler_state {
    bool enabled;
    address_list threads; /* the compiler's own, by vm_thread's address */
    LIST(struct compile_queue) queues;
    LIST(struct code_space) spaces;
    LIST(struct compile_threshold) thresholds;
    string_list notes; /* what this VM does not record, and what else bears on the numbers */
};

struct method_counts {
    int64_t invocations, backedges;
};

/* How often a method has met one of the reasons to deoptimize. */
struct trap_total {
    const char *reason;
    int64_t count;
    bool saturated;
};

/* A bytecode at which it has. */
struct trap_site {
    int32_t bci;
    string_list reasons; /* several where the record does not tell them apart */
    bool recompiled;
};

struct method_state {
    const struct code_blob *code; /* what a call runs; NULL for the interpreter */
    int level;
    struct method_counts total, profiled;
    bool saturated;          /* a counter has stopped counting, so there are no counts */
    int64_t countdown;       /* to its first compilation */
    int64_t deoptimizations; /* times that its compiled code was thrown away */
    bool queued;
    string_list refused_by; /* the compilers that will not compile it */
    LIST(struct trap_total) trap_totals;
    LIST(struct trap_site) trap_sites;
    bool keeps_traps, traps_unreadable;
};

static inline struct method_state method_state_unknown(void)
{
    struct method_counts none = {NOT_RECORDED, NOT_RECORDED};
    return (struct method_state){.level = NOT_RECORDED,
                                 .total = none,
                                 .profiled = none,
                                 .countdown = NOT_RECORDED,
                                 .deoptimizations = NOT_RECORDED};
}

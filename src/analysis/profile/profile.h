/* Which threads of a live JVM use the CPU, and where. */
#pragma once

#include "analysis/stack/threads.h"

/* A method or a function, as text, since a sample's frames do not outlive the sample. */
struct hot_frame {
    enum { HOT_JAVA, HOT_NATIVE, HOT_STUB } kind;
    const char *class, *name; /* a native function's name may be NULL */
    const char *file;         /* a Java method's source file, or a native function's module */
};

struct hot_stack {
    size_t samples;
    bool incomplete;
    LIST(const struct hot_frame *) frames; /* innermost first */
};

struct hot_thread {
    int tid;
    const char *name;
    bool java;
    double cpu_seconds;
    size_t samples, collecting_samples;
    size_t unstopped_samples;        /* that have only its Java frames, or none */
    LIST(struct hot_stack *) stacks; /* the hottest first */
};

struct profile {
    double seconds;
    double cpu_seconds, collector_cpu_seconds;
    double unseen_cpu_seconds;         /* of threads that ended between two censuses */
    double paused_seconds;             /* by collections; negative when not known */
    bool ended;                        /* the process, before the time was up */
    LIST(struct hot_thread *) threads; /* the busiest first; none that used no CPU */
};

struct profile_request {
    unsigned milliseconds, rate;
    struct arena *arena; /* for the result */
};

/* The target is running, and stays so. This begins moments of the VM as it needs them. */
bool take_profile(struct vm *vm, struct profile_request request, struct profile *profile,
                  struct error *error);

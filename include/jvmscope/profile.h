/** @file Which threads of a live JVM use the CPU, and where. */
#pragma once

#include <jvmscope/session.h>

JVMSCOPE_BEGIN_DECLARATIONS

struct jvmscope_profile_options {
    size_t size;           /**< `sizeof(struct jvmscope_profile_options)` */
    unsigned milliseconds; /**< 0 means 3,000. */
    unsigned rate;      /**< Samples of each running thread a second, up to 1,000; 0 means 100. */
    const char *folded; /**< A file to write for flame graphs, a line for each stack; or NULL. */
    bool overwrite;
};

/** A report, like all that follow. */
struct jvmscope_hot_frame {
    const char *kind;       /**< "java", "native" or "stub". */
    const char *title;      /**< `pkg.Class.method`, a function, or else its module in brackets. */
    const char *class_name; /**< Of a Java method; otherwise NULL. */
    const char *name;       /**< Of the method, the function or the stub; or NULL. */
    const char *file;       /**< A Java method's source file, a function's module; or NULL. */
};

struct jvmscope_hot_stack {
    size_t samples;
    bool incomplete;
    size_t count;
    const struct jvmscope_hot_frame *const *frames; /**< Innermost first. */
};

struct jvmscope_hot_thread {
    const char *name;
    int tid;
    bool java;
    double cpu_seconds;
    size_t samples;
    /** Of those: it was in I/O, or a native call that ended too soon, so they have no C frames. */
    size_t unstopped_samples;
    size_t count;
    const struct jvmscope_hot_stack *const *stacks; /**< The hottest first. */
};

struct jvmscope_profile {
    double seconds;
    double cpu_seconds, collector_cpu_seconds;
    double paused_seconds; /**< For which collections stopped the program; negative if not known. */
    size_t count;
    const struct jvmscope_hot_thread *const *threads; /**< Those that ran, the busiest first. */
    double
        unseen_cpu_seconds; /**< Of `cpu_seconds`: in threads that ended before they were seen. */
};

/**
 * Samples a running process. Only a thread that is running is stopped, one at a time, for some
 * microseconds. It begins a new moment. `options` may be NULL.
 */
const struct jvmscope_profile *jvmscope_take_profile(jvmscope_session *session,
                                                     const struct jvmscope_profile_options *options,
                                                     jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS

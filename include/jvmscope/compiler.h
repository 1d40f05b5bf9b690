/**
 * @file What the JIT compiler is doing. Every struct here is a report. A count, size, level or id
 * is -1 where the VM does not record it.
 */
#pragma once

#include <jvmscope/mapped.h>
#include <jvmscope/session.h>

JVMSCOPE_BEGIN_DECLARATIONS

/** A method that is being compiled, or waits to be. */
struct jvmscope_compilation {
    const char *thread_name; /**< Or NULL. */
    int tid;                 /**< As the target sees it; 0 while the method is queued. */
    const char *class_name, *method, *descriptor;
    const char *title; /**< As jvmscope_frame_title() gives it. */
    const char *tier;  /**< Or NULL. */
    int osr_bci;       /**< The loop at which the code is to be entered, or -1. */
    const char *file;  /**< Or NULL. */
    int line;          /**< Of that loop, or else of the method's first bytecode; or 0. */
    int level;         /**< HotSpot's, from 1 to 4. */
    int64_t id;        /**< As the VM's compilation log numbers it. */
    const struct jvmscope_mapped_line *mapped; /**< Or NULL. */
};

struct jvmscope_compilations {
    size_t count;
    const struct jvmscope_compilation *const *items;
};

/** The methods that are being compiled at this moment. */
const struct jvmscope_compilations *jvmscope_read_compilations(jvmscope_session *session,
                                                               jvmscope_error *error);

struct jvmscope_compiler_thread {
    const char *name;                               /**< Or NULL. */
    int tid;                                        /**< As the target sees it. */
    const struct jvmscope_compilation *compilation; /**< NULL while it is idle. */
};

struct jvmscope_compile_queue {
    const char *name;
    size_t count;
    const struct jvmscope_compilation *const *items; /**< In the VM's order. */
};

/** A part of the code cache. Sizes are in bytes. */
struct jvmscope_code_space {
    const char *name;
    jvmscope_address start;
    int64_t size, committed, used, peak;
    int64_t blobs, methods; /**< All pieces of code in it, and the compiled methods among them. */
    int64_t times_full;
};

/** A setting that decides when a method is compiled. */
struct jvmscope_threshold {
    const char *name; /**< Of the VM's flag or option. */
    int64_t value;
    const char *meaning;
    int64_t count; /**< In a method's list, what the VM compares with `value`; otherwise -1. */
};

struct jvmscope_compiler {
    bool enabled;
    size_t thread_count;
    const struct jvmscope_compiler_thread *const *threads;
    size_t queue_count;
    const struct jvmscope_compile_queue *const *queues;
    size_t space_count;
    const struct jvmscope_code_space *const *spaces;
    size_t threshold_count;
    const struct jvmscope_threshold *const *thresholds;
    size_t note_count;
    const char *const *notes; /**< What the VM does not record, or else bears on the numbers. */
};

const struct jvmscope_compiler *jvmscope_read_compiler(jvmscope_session *session,
                                                       jvmscope_error *error);

/** The code that one compilation of a method gave. */
struct jvmscope_compiled_version {
    const char *tier; /**< NULL for the wrapper of a native method. */
    int level;
    int64_t id;
    const char *state;      /**< Such as "not entrant"; NULL while the code is in use. */
    int osr_bci;            /**< The loop at which it is entered, or -1. */
    bool current;           /**< A new call of the method runs it. */
    jvmscope_address start; /**< Of its instructions. */
    int64_t size;           /**< Of those, in all their parts. */
};

/** How often a method has met one reason to deoptimize, in its own code or where it is inlined. */
struct jvmscope_trap_total {
    const char *reason; /**< The VM's name for it, such as "unstable_if". */
    int64_t count;
    bool saturated; /**< The VM has stopped counting. */
};

/** A bytecode at which a method has trapped. The VM keeps these for only some reasons. */
struct jvmscope_trap_site {
    int bci;
    int line;             /**< Or 0. */
    const char *bytecode; /**< Or NULL. */
    size_t reason_count;
    const char *const *reasons; /**< Each trap there was for one of these. */
    bool recompiled;            /**< A trap there has had compiled code thrown away. */
};

struct jvmscope_method_status {
    const char *class_name, *method, *descriptor, *title;
    /** What a new call runs: "interpreted", "native" or a compiler's tier; NULL if unreadable. */
    const char *tier;
    int level;
    /** Calls and turns of loops, in the interpreter and in code that still counts. */
    int64_t invocations, backedges;
    int64_t profiled_invocations, profiled_backedges; /**< Those under its current profile. */
    bool saturated;                                   /**< Its counters have stopped counting. */
    int64_t countdown;       /**< OpenJ9's count of calls left until it is first compiled. */
    int64_t deoptimizations; /**< How often its optimized code has been thrown away. */
    bool queued;             /**< It waits for a compiler, or is being compiled. */
    size_t refusal_count;
    const char *const *refused_by; /**< The compilers that will not compile it. */
    size_t version_count;
    const struct jvmscope_compiled_version *const *versions; /**< Oldest first, where known. */
    size_t threshold_count;
    const struct jvmscope_threshold *const *thresholds;
    size_t trap_count;
    const struct jvmscope_trap_total *const *traps;
    size_t trap_site_count;
    const struct jvmscope_trap_site *const *trap_sites; /**< By bci. */
    bool traps_known; /**< False where the VM keeps no such record, or the target lacks it. */
};

struct jvmscope_method_statuses {
    size_t count;
    const struct jvmscope_method_status *const *items;
};

/** Every method that `name` means: `pkg.Class.method`, perhaps with a descriptor such as `(I)V`. */
const struct jvmscope_method_statuses *
jvmscope_read_method_statuses(jvmscope_session *session, const char *name, jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS

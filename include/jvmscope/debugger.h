/** @file For a debugger, which stops the target itself and has its registers. */
#pragma once

#include <jvmscope/stack.h>

JVMSCOPE_BEGIN_DECLARATIONS

/** A stopped thread, as the debugger knows it. */
struct jvmscope_os_thread {
    size_t size; /**< `sizeof(struct jvmscope_os_thread)` */
    int tid;
    const char *name;                /**< Or NULL. */
    jvmscope_address thread_pointer; /**< Its pthread_t or its thread pointer, or 0. */
    size_t register_count;           /**< 0 for a thread that is running. */
    const uint64_t *registers;       /**< Numbered as by jvmscope_register_name(). */
    int signal;                      /**< The one that it is stopped at, or 0. */
    int signal_code;                 /**< Its si_code. */
    jvmscope_address signal_address; /**< Its si_addr. */
};

/**
 * They are called on the thread that calls the library. What one returns has to last until the
 * next is called.
 */
struct jvmscope_callbacks {
    size_t size; /**< `sizeof(struct jvmscope_callbacks)` */
    void *context;
    int pid;
    /** Copies up to the first byte that cannot be read, and returns the count. */
    size_t (*read)(void *context, jvmscope_address address, void *buffer, size_t size);
    /** The text of /proc/PID/maps. It is asked for at each pause. */
    const char *(*mappings)(void *context);
    /** NULL past the last. They are asked for at each pause. Optional. */
    const struct jvmscope_os_thread *(*thread)(void *context, size_t index);
};

/**
 * Opens a live process through a debugger. jvmscope_pause() stops nothing: call it whenever the
 * process has run or has been written to.
 */
jvmscope_session *jvmscope_open_callbacks(const struct jvmscope_callbacks *callbacks,
                                          const struct jvmscope_open_options *options,
                                          jvmscope_error *error);

/** Whether loading this file says that a program is about to start a JVM. */
bool jvmscope_is_vm_library(const char *path);

/** The integer registers of the target's CPU, by their DWARF numbers. NULL past the last. */
const char *jvmscope_register_name(const jvmscope_session *session, size_t number);

enum jvmscope_register_use {
    JVMSCOPE_REGISTER_PC,
    JVMSCOPE_REGISTER_SP,
    JVMSCOPE_REGISTER_THREAD_POINTER, /**< Not among the numbered ones; named as in gdb. */
    JVMSCOPE_REGISTER_SIGNATURE_MASK, /**< The same, for the signatures of return addresses. */
};

/** The name of the register that the target's CPU has for that. NULL if it has none. */
const char *jvmscope_register_for(const jvmscope_session *session, enum jvmscope_register_use use);

/**
 * Walks one thread from these registers, in a session of any kind. The frames of a mounted virtual
 * thread come on top of its carrier's.
 */
const jvmscope_thread *jvmscope_read_stack(jvmscope_session *session,
                                           const struct jvmscope_os_thread *thread,
                                           jvmscope_error *error);

/**
 * Fills in `values`, which has room for `count`, with the frame's integer registers. Bit n of the
 * result says whether register n is known.
 */
uint64_t jvmscope_frame_registers(const jvmscope_frame *frame, uint64_t *values, size_t count);
/** Where the frame's stack slots end, which is a native frame's CFA; 0 when not known. */
jvmscope_address jvmscope_frame_end(const jvmscope_frame *frame);
/** Whether a debugger that knows only native code can find the next frame from this one. */
bool jvmscope_frame_unwinds_natively(const jvmscope_frame *frame);

/** The signals that a JVM may get in the normal course of its work, ending in 0. */
const int *jvmscope_routine_signals(void);

enum jvmscope_signal_verdict {
    JVMSCOPE_SIGNAL_ERROR,      /**< The call failed. */
    JVMSCOPE_SIGNAL_UNEXPECTED, /**< A real fault, or a signal that is none of the JVM's. */
    JVMSCOPE_SIGNAL_ROUTINE,    /**< A null check, a safepoint poll or the like: pass it on. */
};

/** Judges the signal that a thread is stopped at, before its delivery. */
enum jvmscope_signal_verdict jvmscope_read_signal(jvmscope_session *session,
                                                  const struct jvmscope_os_thread *thread,
                                                  jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS

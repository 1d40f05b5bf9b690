/** @file Why the JVM died. */
#pragma once

#include <jvmscope/stack.h>

JVMSCOPE_BEGIN_DECLARATIONS

enum jvmscope_crash_kind {
    JVMSCOPE_CRASH_NONE,           /**< A running process, or a snapshot of one. */
    JVMSCOPE_CRASH_KILLED,         /**< No crash either: another process sent it a signal. */
    JVMSCOPE_CRASH_FAULT,          /**< The CPU refused an instruction. */
    JVMSCOPE_CRASH_STACK_OVERFLOW, /**< A fault at the end of the thread's stack. */
    JVMSCOPE_CRASH_ABORT,          /**< It sent itself a fatal signal. */
    JVMSCOPE_CRASH_VM_ERROR,       /**< The VM gave up, and said why. */
};

/** A report. Each pointer but `description` is NULL where it does not apply or is not known. */
struct jvmscope_crash {
    enum jvmscope_crash_kind kind;
    bool crashed;            /**< False for the first two kinds. */
    const char *description; /**< What happened, as a phrase for people to read. */
    int signal;              /**< The first one, not the abort that followed; or 0. */
    const char *signal_name; /**< Such as "SIGSEGV". */
    int signal_code;         /**< Its si_code. */
    int sender;              /**< The pid that killed it, as the target sees it; or 0. */
    bool has_fault_address;
    jvmscope_address fault_address;
    const char *message; /**< The VM's or the C library's. */
    const char *source;  /**< "FILE:LINE" in the VM, where it raised the error. */
    const jvmscope_thread *thread;
    /**
     * The frame at the fault; the thread's frames before it handled the signal. See
     * jvmscope_read_frame_code() and jvmscope_read_frame_layout() for its code and registers.
     */
    const jvmscope_frame *frame;
    /** Equal for the same bug in the same builds, whatever the run and its address layout. */
    const char *fingerprint;
};

/** A target that has not crashed gives a report too. */
const struct jvmscope_crash *jvmscope_read_crash(jvmscope_session *session, jvmscope_error *error);
/**
 * For a live process that is caught on its way to death, before the kernel knows. Thread `tid` is
 * about to send itself `signal`. With 0, it is only suspected of handling a fatal one.
 */
const struct jvmscope_crash *jvmscope_read_crash_of(jvmscope_session *session, int tid, int signal,
                                                    jvmscope_error *error);

/** "none", "killed", "fault", "stack-overflow", "abort" or "vm-error". */
const char *jvmscope_crash_kind_name(enum jvmscope_crash_kind kind);

JVMSCOPE_END_DECLARATIONS

/* Why the JVM died: the first thing that went wrong, not the abort that followed. */
#pragma once

#include "analysis/stack/threads.h"

enum crash_kind {
    CRASH_NONE,           /* a running process, or a snapshot of one */
    CRASH_KILLED,         /* a signal was sent to it from outside */
    CRASH_FAULT,          /* the CPU refused an instruction */
    CRASH_STACK_OVERFLOW, /* a fault at the end of the thread's stack */
    CRASH_ABORT,          /* it sent itself a fatal signal */
    CRASH_VM_ERROR,       /* the VM gave up, and said why */
};

struct crash {
    enum crash_kind kind;
    struct os_signal signal;
    const char *message;         /* the VM's or the C library's; or NULL */
    const char *source;          /* as in struct vm_fatal_error */
    const struct thread *thread; /* NULL unless it is a crash and the thread is known */
    size_t first_frame;          /* the one at the fault; those before it handled the signal */
    bool at_fault;               /* false when that frame could not be found */
};

/*
 * `dying` is a live thread with the signal that it is about to raise, if any; or NULL. It holds for
 * the rest of the moment, so that the findings are of the same crash.
 */
struct crash find_crash(struct vm *vm, const thread_list *threads, const struct os_thread *dying);

static inline bool is_crash(enum crash_kind kind)
{
    return kind != CRASH_NONE && kind != CRASH_KILLED;
}

/* The frame at the fault, or NULL. */
static inline const struct frame *crash_frame(const struct crash *crash)
{
    bool known =
        crash->thread && crash->at_fault && crash->first_frame < crash->thread->frames.count;
    return known ? &crash->thread->frames.items[crash->first_frame] : NULL;
}

/* "SIGSEGV"; NULL for no signal. */
const char *signal_name(struct arena *arena, int number);
/* One sentence on what happened. */
const char *crash_description(struct vm *vm, const struct crash *crash);
/* Sixteen hexadecimal digits that depend on names, never on addresses. */
const char *crash_fingerprint(struct vm *vm, const struct crash *crash);

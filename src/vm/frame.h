/* Frames, and the state of a walk over one thread's stack. */
#pragma once

#include "cpu/registers.h"
#include "java/model.h"

enum frame_kind {
    FRAME_NATIVE,
    FRAME_STUB,   /* code that the VM generated, and that is no Java method */
    FRAME_SIGNAL, /* the kernel's signal delivery: the next frame is the one that it interrupted */
    FRAME_INTERPRETED,
    FRAME_COMPILED,
    FRAME_INLINED, /* into the next frame, whose pc, sp and registers it shares */
    FRAME_NATIVE_METHOD,
};

enum { NO_BCI = -1 };

/* What an error log says of a native frame. A member that it lacks is 0 or NULL. */
struct logged_place {
    const char *module, *function, *file;
    uint64_t offset, distance; /* from the module's start, and from the function's */
    int line;
};

struct frame {
    enum frame_kind kind;
    int32_t bci;
    addr_t pc, sp;
    addr_t end; /* the frame's stack slots run from sp up to here; 0 when not known */
    struct packed_registers registers;
    const struct java_method *method; /* in Java frames */
    const char *stub_name;            /* in stub frames */
    const char *tier;                 /* the compiler or its level, in compiled code */
    bool interrupted;                 /* pc is the next instruction to run, not a return address */
    bool approximate;                 /* bci and inlining are the nearest known */
    bool outdated;                    /* as last recorded, by a thread that has run on since */
    bool osr;                         /* entered in mid-method, at a loop */
    bool deoptimized;                 /* will go on in the interpreter */
    /* Frames that were called by a virtual thread, not by its carrier, have this set. */
    bool in_virtual_thread;
    bool gap_follows; /* frames are missing between this one and the next */
    bool is_logged;   /* it is native, and known only from an error log */
    union {
        uint64_t vm_words[3]; /* what the VM needs to find the frame's values again */
        const struct logged_place *logged;
    };
};

typedef LIST(struct frame) frame_list;

/* The address to look up in tables of code: a return address may lie past its function's end. */
static inline addr_t frame_lookup_pc(const struct frame *frame)
{
    return frame->interrupted ? frame->pc : frame->pc - 1;
}

/* NULL if there is none. */
static inline const struct frame *innermost_java_frame(const frame_list *frames)
{
    LIST_EACH (frame, frames)
        if (frame->method)
            return frame;
    return NULL;
}

struct walk {
    const struct cpu *cpu;
    struct arena *arena;            /* for what the frames point to */
    struct arena *scratch;          /* for the list of frames, and the VM's state */
    const struct vm_thread *thread; /* NULL when the VM does not list the thread */
    struct registers registers;     /* of the frame to be added next */
    bool interrupted;               /* as in struct frame */
    bool in_freed_code; /* set with VM_STEP_NOT_MINE, for a pc in the VM's code space but in no code
                         */
    frame_list frames;
    const char *stopped_because; /* the first reason why the stack is not whole */
    void *vm_state;
};

/* Appends a frame that has the walk's registers. The pointer is good until the next one. */
struct frame *walk_add_frame(struct walk *walk, enum frame_kind kind);

/* Records why the stack is not whole, unless there is an earlier reason. */
void walk_incomplete(struct walk *walk, const char *format, ...) PRINTF_LIKE(2);

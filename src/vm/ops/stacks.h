/* What a back end says of its threads, and of their frames. */
#pragma once

#include "target/target.h"
#include "vm/frame.h"

struct vm;

struct vm_thread {
    addr_t address;        /* of the VM's own record; 0 for an unmounted virtual thread */
    addr_t object;         /* the java.lang.Thread; 0 early in start-up */
    addr_t mounted;        /* the virtual thread that it carries, or 0 */
    int tid;               /* as the target sees it; 0 for an unmounted virtual thread */
    addr_t thread_pointer; /* its pthread_t, or 0 */
    const char *name;      /* NULL when it has none yet */
    const char *state;     /* a name of Thread.State; NULL when it has none yet */
    struct range stack;    /* where its Java frames are */
    /* While a virtual thread is mounted, these are the virtual thread's. */
    addr_t entering;         /* the object whose monitor it is blocked on, or 0 */
    addr_t waiting_on;       /* the object that it called wait() on, or 0 */
    bool monitor_unreadable; /* it is blocked or waiting, on an object that cannot be resolved */
};

typedef LIST(struct vm_thread) vm_thread_list;

enum vm_step {
    VM_STEP_NOT_MINE, /* the native unwinder takes this frame */
    VM_STEP_MOVED,    /* frames were added, and the registers are those of the next one */
    VM_STEP_END,      /* the stack ends here */
    VM_STEP_STUCK,    /* the caller cannot be found; walk_incomplete has the reason */
};

struct frame_lock {
    struct java_value object;
    bool eliminated; /* the compiler proved that no other thread can see it */
};

typedef LIST(struct frame_lock) frame_lock_list;

/* A stack slot that the VM knows the use of. */
struct slot_meaning {
    addr_t address;
    const char *meaning;
};

typedef LIST(struct slot_meaning) slot_meaning_list;

struct stack_ops {
    /* Threads. A list that cannot be read whole gives what it can, and a partial warning. */
    void (*threads)(struct vm *vm, vm_thread_list *threads);
    /* One of them, read anew. False if it cannot be. */
    bool (*thread_at)(struct vm *vm, addr_t record, struct vm_thread *thread);
    /*
     * Adds the memory outside its C stack that a thread changes as it runs, and that its walk
     * reads. The thread may have run since the last read, so this reads by target_copy only.
     */
    void (*thread_memory)(struct vm *vm, addr_t record, struct arena *arena, range_list *ranges);
    /* The name of one of the VM's own threads that `threads` leaves out, or NULL. Optional. */
    const char *(*name_os_thread)(struct vm *vm, const struct os_thread *thread,
                                  const frame_list *frames);
    /* Sets what an unmounted virtual thread is entering or waiting on. NULL where none can be. */
    void (*unmounted_monitor)(struct vm *vm, struct vm_thread *thread);

    /*
     * Stacks. The unwinder offers each frame to walk_step first. When it cannot go on, has reached
     * the outermost frame or has no registers to start from, it calls walk_resume, which moves to
     * the next Java frames that the VM has a record of and has not yet given, if there are any.
     * An unmounted virtual thread has no registers, so its walk starts with walk_resume.
     */
    void (*walk_begin)(struct vm *vm, struct walk *walk);
    enum vm_step (*walk_step)(struct vm *vm, struct walk *walk);
    bool (*walk_resume)(struct vm *vm, struct walk *walk);

    /*
     * Reads a local variable slot of a Java frame as the given type. `dead` says that the bytecode
     * will not read it again, which bears on whether the VM still vouches for it.
     */
    struct java_value (*local)(struct vm *vm, const struct frame *frame, uint32_t slot,
                               enum java_type type, bool dead);
    /* The monitors that the frame has entered or is entering, oldest first. False if unknown. */
    bool (*frame_locks)(struct vm *vm, const struct frame *frame, frame_lock_list *locks);
    /* The frame's slots other than its locals. */
    void (*frame_slots)(struct vm *vm, const struct frame *frame, slot_meaning_list *slots);
    /* Sets the java.lang.Thread that owns an object's monitor, 0 for none. False if unknown. */
    bool (*monitor_owner)(struct vm *vm, addr_t object, addr_t *owner);
};

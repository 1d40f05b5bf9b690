/* Every thread of the target, the VM's and the kernel's lists joined, with its mixed stack. */
#pragma once

#include "base/runtime_code.h"
#include "vm/vm.h"

struct thread {
    const char *name;  /* never NULL */
    int tid;           /* as the user sees it; 0 for a virtual thread */
    int carrier;       /* the tid under a mounted virtual thread, or 0 */
    const char *state; /* NULL unless it is a Java thread that has one */
    bool java, is_virtual;
    addr_t object;               /* the java.lang.Thread, or 0 */
    addr_t entering, waiting_on; /* as in struct vm_thread */
    bool monitor_unreadable;
    const struct vm_thread *vm_thread; /* its own or its carrier's; NULL unless `java` */
    const struct os_thread *os_thread; /* its own or its carrier's; may be NULL */
    frame_list frames;                 /* innermost first */
    const char *stopped_because;       /* NULL when the stack is whole */
    bool lacks_only_native_frames;     /* where it is not, its Java frames are all there */
};

typedef LIST(struct thread) thread_list;

/*
 * Lists the threads and walks their stacks, into the VM's arena. With `unmounted`, virtual threads
 * that have no carrier come too. This leaves symbols and lines to be looked up later.
 */
thread_list collect_threads(struct vm *vm, bool unmounted);

struct thread_choice {
    bool unmounted;
    /*
     * Is given each Java thread before it has frames; NULL wants all. Other threads always come,
     * since it takes their frames to name them.
     */
    bool (*wanted)(const struct thread *thread, void *context);
    void *context;
    /*
     * If given, unmounted threads go here without frames, unless they are few. All but their
     * objects is filled in only when there is a `wanted`.
     */
    thread_list *deferred;
    bool may_leave_unwalked; /* instead, they are listed among the others without frames */
};

/* The same, without walking those that are not chosen. */
thread_list collect_some_threads(struct vm *vm, struct thread_choice choice);
/* Walks the first of these, at least one, up to the one that brings their frames to `frames`. */
thread_list collect_deferred(struct vm *vm, const struct thread *deferred, size_t count,
                             size_t frames);
/*
 * One thread, from registers that the caller has. `records` are the VM's threads. A mounted virtual
 * thread's frames stay on top of its carrier's.
 */
struct thread collect_thread(struct vm *vm, const vm_thread_list *records,
                             const struct os_thread *os);

/* The virtual threads that are not among `listed`. `whole` is set to whether that is all of them.
 */
size_t count_unmounted(struct vm *vm, const thread_list *listed, bool *whole);

static inline bool is_unwalked(const struct thread *thread)
{
    return thread->is_virtual && !thread->carrier && !thread->frames.count &&
           !thread->stopped_because;
}

/* The thread itself, or a walked copy of one that was left unwalked. */
const struct thread *with_frames(struct vm *vm, const struct thread *thread);

static inline bool is_carrying(const struct thread *thread)
{
    return thread->java && !thread->is_virtual && thread->vm_thread->mounted;
}

/* Of the innermost `limit` Java frames, the first whose class ends, and method starts, like this.
 */
const struct frame *find_java_frame(const struct thread *thread, const char *class,
                                    const char *prefix, size_t limit);
/*
 * The frame that best says where a thread is: the innermost of the program's own, or else the JDK's
 * outermost that does more than run a task. NULL without Java frames.
 */
const struct frame *telling_frame(const struct thread *thread);

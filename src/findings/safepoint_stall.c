/* The VM has asked its threads to stop, and one does not. All that have stopped wait with it. */
#include "findings/detector.h"
#include "java/bytecode.h"
#include "target/activity.h"
#include "target/redaction.h"

#define SHORTEST_STALL_SECONDS 1.0

static bool sleeps_on_futex(struct vm *vm, const struct thread *thread)
{
    struct system_call call = thread->os_thread ? target_system_call(vm->target, thread->os_thread)
                                                : (struct system_call){0};
    return call.known && system_call_type(vm->cpu->call_numbering, call.number).kind == CALL_FUTEX;
}

/* One that sleeps on a lock is on its way to the safepoint, or is held up by the late one. */
static thread_pointer_list find_late(struct inquiry *inquiry, size_t *held_up)
{
    struct vm *vm = inquiry->vm;
    thread_pointer_list late = {0};
    LIST_EACH (thread, inquiry->graph->threads) {
        if (!thread->java || !thread->vm_thread->address || is_carrying(thread) ||
            !vm->ops->progress.thread(vm, thread->vm_thread->address, NULL).late)
            continue;
        if (sleeps_on_futex(vm, thread))
            ++*held_up;
        else
            LIST_ADD(&vm->arena, &late, thread);
    }
    return late;
}

/* The bytecode from the head of the innermost loop around the frame's place to its last jump. */
static bool find_loop(struct vm *vm, const struct frame *frame, struct range *loop)
{
    const struct java_code *code =
        target_is_redacted(vm->target) ? NULL : vm_code(vm, frame->method);
    struct bytecode next;
    for (uint32_t bci = 0; code && bytecode_decode(code->bytes, code->size, bci, &next);
         bci += next.length) {
        enum action action = opcode_table[next.opcode].action;
        *loop = (struct range){next.target, bci};
        if ((action == ACTION_IF || action == ACTION_GOTO) && (int64_t)bci >= frame->bci &&
            (int64_t)next.target <= frame->bci)
            return true;
    }
    return false;
}

static void add_loop(struct inquiry *inquiry, struct finding *finding, const struct thread *thread)
{
    struct vm *vm = inquiry->vm;
    struct range loop;
    LIST_EACH (frame, &thread->frames) {
        if (frame->kind != FRAME_COMPILED && frame->kind != FRAME_INLINED)
            return;
        if (find_loop(vm, frame, &loop)) {
            struct frame head = *frame;
            head.bci = (int32_t)loop.start;
            head.approximate = false;
            add_evidence(
                inquiry, finding,
                "it is in compiled code of the loop at %s, which may have no safepoint poll",
                frame_place(vm, &head));
            return;
        }
        if (frame->kind == FRAME_COMPILED)
            return;
    }
}

const char *detect_safepoint_stall(struct inquiry *inquiry)
{
    const struct vm_counters *counters = &inquiry->counters;
    size_t held = 0;
    thread_pointer_list seen =
        inquiry->crashed ? (thread_pointer_list){0} : find_late(inquiry, &held);
    thread_pointer_list late = {0};
    enum lasting lasting = PASSED;
    LIST_EACH (thread, &seen) {
        enum lasting own =
            has_lasted(inquiry, "late", (uint64_t)((*thread)->tid ?: (*thread)->carrier),
                       counters->safepoints);
        if (own == PASSED)
            continue;
        lasting = own;
        LIST_ADD(&inquiry->vm->arena, &late, *thread);
    }
    bool is_recent =
        counters->since_safepoint && counters->since_safepoint < SHORTEST_STALL_SECONDS;
    held +=
        threads_waiting(inquiry, WAIT_SAFEPOINT).count + threads_waiting(inquiry, WAIT_GC).count;
    if (lasting == PASSED || (lasting == SEEN_ONCE && is_recent))
        return NULL;
    struct finding *finding =
        add_finding(inquiry, "safepoint-stall", lasting == LASTED || held ? PROBLEM : NOTE,
                    lasting == LASTED, "The JVM waits for \"%s\"%s to reach a safepoint",
                    late.items[0]->name, late.count > 1 ? " and others" : "");
    add_threads(inquiry, finding, &late);
    add_waits_evidence(inquiry, finding, &late);
    add_loop(inquiry, finding, late.items[0]);
    if (held)
        add_evidence(inquiry, finding, "%zu thread%s stopped until it does", held,
                     held == 1 ? " is" : "s are");
    if (lasting == LASTED)
        add_evidence(inquiry, finding, "a second later, the JVM still waited for it");
    else if (counters->since_safepoint)
        add_evidence(inquiry, finding, "the last safepoint began about %.0f s ago",
                     counters->since_safepoint);
    else
        add_evidence(inquiry, finding, "one moment does not show for how long it has waited");
    add_next_stack(inquiry, finding, late.items[0]);
    return NULL;
}

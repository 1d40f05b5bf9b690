#include "capture/answers.h"

#include "analysis/values/values.h"
#include "analysis/waits/monitors.h"

static uint64_t add_words(uint64_t digest, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest = digest_add(digest, words[i]);
    return digest;
}

#define ADD_WORDS(digest, ...)                                                                     \
    add_words((digest), (const uint64_t[]){__VA_ARGS__},                                           \
              sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static uint64_t add_text(uint64_t digest, const char *text)
{
    return text ? hash_text(digest, text) : digest;
}

uint64_t digest_site(const struct frame *frame)
{
    return ADD_WORDS(frame->kind, frame->pc, frame->method ? frame->method->address : 0,
                     (uint32_t)frame->bci << 1 | frame->interrupted);
}

uint64_t digest_stack(struct vm *vm, const frame_list *frames, const char *stopped_because)
{
    uint64_t digest = add_text(0, stopped_because);
    LIST_EACH (frame, frames) {
        frame_lock_list locks = {0};
        bool locks_known = !frame->method || vm->ops->stacks.frame_locks(vm, frame, &locks);
        const bool marks[] = {locks_known,        frame->approximate, frame->osr,
                              frame->deoptimized, frame->gap_follows, frame->in_virtual_thread};
        uint64_t bits = 0;
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            bits = bits << 1 | marks[i];
        digest = ADD_WORDS(digest, digest_site(frame), frame->sp, bits);
        digest = add_text(add_text(digest, frame->stub_name), frame->tier);
        LIST_EACH (lock, &locks)
            digest = ADD_WORDS(digest, lock->object.status, lock->object.bits, lock->eliminated);
    }
    return digest;
}

static uint64_t add_object(struct vm *vm, uint64_t digest, struct java_value object)
{
    struct shown_value shown = show_identity(vm, object);
    return digest_add(add_text(add_text(digest, shown.text), shown.detail), shown.length);
}

static uint64_t add_java_frame(struct vm *vm, uint64_t digest, const struct thread *thread,
                               const struct frame *frame)
{
    frame_lock_list locks = {0};
    vm->ops->stacks.frame_locks(vm, frame, &locks);
    LIST_EACH (lock, &locks)
        digest = digest_add(add_object(vm, digest, lock->object), hold_of(vm, thread, lock));
    return digest_add(digest, vm_line(vm, frame->method, frame->bci));
}

static uint64_t digest_thread(struct vm *vm, const struct thread *thread)
{
    uint64_t digest = digest_stack(vm, &thread->frames, thread->stopped_because);
    digest = add_text(add_text(digest, thread->name), thread->state);
    LIST_EACH (frame, &thread->frames)
        if (frame->method)
            digest = add_java_frame(vm, digest, thread, frame);
    return ADD_WORDS(digest, thread->tid, thread->carrier, thread->object);
}

uint64_t digest_crash(struct vm *vm, const thread_list *threads)
{
    struct crash crash = find_crash(vm, threads, NULL);
    const struct frame *frame = crash_frame(&crash);
    return ADD_WORDS(add_text(0, crash.source), crash.kind, crash.signal.number, crash.signal.code,
                     crash.signal.sender, crash.signal.address, frame ? frame->pc : 0,
                     frame ? frame->sp : 0);
}

static uint64_t add_locks(struct vm *vm, uint64_t digest, const struct lock_graph *graph)
{
    LIST_EACH (lock, &graph->locks) {
        bool is_object = is_java_lock(lock) || lock->any_will_do ||
                         node_of(graph, lock->waiters.items[0])->wait.class;
        if (is_object)
            digest = add_object(vm, digest, live_reference(lock->object));
        digest = add_text(digest, lock->owner_name);
        digest = ADD_WORDS(digest, lock->owner_unknown, lock->readers.count, lock->waiters.count,
                           lock->sleepers.count);
    }
    return ADD_WORDS(digest, graph->checked, graph->deadlocks.count);
}

void read_answers(struct plan *plan, const thread_list *threads, const struct lock_graph *locks,
                  void *context)
{
    struct answers *answers = context;
    answers->locks = add_locks(plan->vm, answers->locks, locks);
    LIST_EACH (thread, threads)
        LIST_ADD(answers->arena, &answers->threads, digest_thread(plan->vm, thread));
}

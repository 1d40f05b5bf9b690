#include "analysis/stack/groups.h"

#include "base/text.h"

static uint64_t add(uint64_t key, uint64_t word)
{
    return hash_bytes(key, (const char *)&word, sizeof word);
}

uint64_t group_key(struct vm *vm, const struct thread *thread, const struct wait *wait)
{
    uint64_t key = hash_text(hash_text(0, thread->state ?: ""), thread->stopped_because ? "-" : "");
    key = add(key, wait->kind << 2 | thread->is_virtual << 1 | thread->java);
    const struct frame *innermost = innermost_java_frame(&thread->frames);
    bool waits_in_java = wait->kind && wait->kind != WAIT_NATIVE_MUTEX;
    bool natives_count = !innermost;
    for (size_t i = thread->frames.count; i-- > 0;) {
        const struct frame *frame = &thread->frames.items[i];
        const struct java_method *method = frame->method;
        if (method && !method->hidden)
            key = add(add(key, method->address), (uint64_t)vm_line(vm, method, frame->bci));
        else if (frame->kind == FRAME_NATIVE && natives_count)
            key = add(key, frame->pc);
        if (method)
            natives_count =
                frame->kind == FRAME_NATIVE_METHOD &&
                ((frame == innermost && !waits_in_java) || !is_jdk_class(method->holder->name));
    }
    return key;
}

static bool is_same_text(const char *a, const char *b)
{
    return a == b || (a && b && equals(a, b));
}

void merge_waits(struct wait *common, const struct wait *other)
{
    if (common->holder != other->holder || common->native_holder != other->native_holder) {
        common->holder = 0;
        common->native_holder = NULL;
        common->holder_name = NULL;
    }
    common->holder_unknown &= other->holder_unknown;
    common->varies |= common->object != other->object;
    if (!common->class || !other->class || common->class->address != other->class->address)
        common->class = NULL;
    if (!is_same_text(common->subject, other->subject))
        common->subject = NULL;
    if (common->descriptor != other->descriptor)
        common->descriptor = -1;
    if (!is_same_text(common->file, other->file))
        common->file = NULL;
}

/* What is read from a frame on request: its locals and its locks. */
#include "analysis/values/locals.h"
#include "analysis/waits/monitors.h"
#include "api/api.h"

/* A handle is const for its holder. Its thread owns the memory that remembers what was read. */
static jvmscope_frame *owned(const jvmscope_frame *frame)
{
    return &frame->thread->frames[frame->index];
}

static const struct jvmscope_values *wrap_locals(jvmscope_session *session, local_list locals)
{
    const jvmscope_value **items = API_ITEMS(session, jvmscope_value, locals.count);
    for (size_t i = 0; i < locals.count; i++) {
        const struct local *local = &locals.items[i];
        struct shown_value shown = show_value(session->vm, local->descriptor, local->value);
        shown.name = local->name;
        shown.slot = (int32_t)local->slot;
        shown.parameter = local->parameter;
        items[i] = api_value(session, shown);
    }
    struct jvmscope_values values = {.count = locals.count, .items = items};
    return API_KEEP(session, values);
}

const struct jvmscope_values *jvmscope_read_locals(const jvmscope_frame *frame,
                                                   jvmscope_error *error)
{
    API_GUARD(frame->thread->session, error, NULL);
    static const struct jvmscope_values none = {0};
    jvmscope_session *session = frame->thread->session;
    if (!api_may_read(session, error))
        return NULL;
    if (!api_frame(frame)->method)
        owned(frame)->locals = &none;
    else if (!frame->locals)
        owned(frame)->locals =
            wrap_locals(session, frame_locals(session->vm, frame->thread->thread, frame->index));
    return frame->locals;
}

static const struct jvmscope_frame_locks *wrap_locks(const jvmscope_frame *frame)
{
    static const struct jvmscope_frame_locks none = {0}, unknown = {.unknown = true};
    jvmscope_session *session = frame->thread->session;
    struct vm *vm = session->vm;
    frame_lock_list locks = {0};
    if (session->log)
        return &none;
    if (api_frame(frame)->method && !vm->ops->stacks.frame_locks(vm, api_frame(frame), &locks))
        return &unknown;
    if (!locks.count)
        return &none;

    const struct jvmscope_frame_lock **items =
        API_ITEMS(session, struct jvmscope_frame_lock, locks.count);
    for (size_t i = 0; i < locks.count; i++) {
        struct jvmscope_frame_lock lock = {
            .object = api_value(session, show_identity(vm, locks.items[i].object)),
            .state = hold_name(hold_of(vm, frame->thread->thread, &locks.items[i]))};
        items[i] = API_KEEP(session, lock);
    }
    struct jvmscope_frame_locks report = {.count = locks.count, .items = items};
    return API_KEEP(session, report);
}

const struct jvmscope_frame_locks *jvmscope_read_frame_locks(const jvmscope_frame *frame,
                                                             jvmscope_error *error)
{
    API_GUARD(frame->thread->session, error, NULL);
    if (!api_may_answer(frame->thread->session, error))
        return NULL;
    if (!frame->locks)
        owned(frame)->locks = wrap_locks(frame);
    return frame->locks;
}

#include "analysis/crash/routine_signals.h"
#include "analysis/open_vm.h"
#include "api/api.h"
#include "target/signals.h"

static bool take_thread(struct os_thread *ours, const struct jvmscope_os_thread *given,
                        jvmscope_error *error)
{
    struct jvmscope_os_thread theirs;
    if (!api_options(&theirs, sizeof theirs, given, error))
        return false;
    struct signal_info info = {
        .number = theirs.signal, .code = theirs.signal_code, .address = theirs.signal_address};
    *ours = (struct os_thread){
        .tid = theirs.tid,
        .inner_tid = theirs.tid,
        .name = theirs.name,
        .thread_pointer = theirs.thread_pointer,
        .no_registers_because = theirs.register_count ? NULL : "the debugger has not stopped it",
        .signal = theirs.signal ? decode_signal(&info) : (struct os_signal){0}};
    for (unsigned i = 0; i < min_u64(theirs.register_count, MAX_REGISTERS); i++)
        register_set(&ours->registers, i, theirs.registers[i]);
    return true;
}

static size_t copy(void *context, addr_t address, void *buffer, size_t size)
{
    const struct jvmscope_callbacks *callbacks = context;
    return callbacks->read(callbacks->context, address, buffer, size);
}

static const char *mappings(void *context)
{
    const struct jvmscope_callbacks *callbacks = context;
    return callbacks->mappings(callbacks->context);
}

static bool thread_at(void *context, size_t index, struct os_thread *thread)
{
    const struct jvmscope_callbacks *callbacks = context;
    const struct jvmscope_os_thread *given =
        callbacks->thread ? callbacks->thread(callbacks->context, index) : NULL;
    return given && take_thread(thread, given, NULL);
}

struct target_callbacks api_target_callbacks(jvmscope_session *session)
{
    return (struct target_callbacks){.pid = session->callbacks.pid,
                                     .context = &session->callbacks,
                                     .copy = copy,
                                     .mappings = mappings,
                                     .thread = thread_at};
}

bool jvmscope_is_vm_library(const char *path)
{
    return is_vm_library(path);
}

const char *jvmscope_register_name(const jvmscope_session *session, size_t number)
{
    const struct cpu *cpu = session->vm->cpu;
    bool exists = number < cpu->register_count && cpu->general & register_bit((unsigned)number);
    return exists ? cpu->register_names[number] : NULL;
}

const char *jvmscope_register_for(const jvmscope_session *session, enum jvmscope_register_use use)
{
    const struct cpu *cpu = session->vm->cpu;
    switch (use) {
    case JVMSCOPE_REGISTER_PC:
        return cpu->register_names[cpu->pc];
    case JVMSCOPE_REGISTER_SP:
        return cpu->register_names[cpu->sp];
    case JVMSCOPE_REGISTER_THREAD_POINTER:
        return cpu->thread_pointer_name;
    case JVMSCOPE_REGISTER_SIGNATURE_MASK:
        return cpu->signature_mask_name;
    }
    return NULL;
}

const jvmscope_thread *jvmscope_read_stack(jvmscope_session *session,
                                           const struct jvmscope_os_thread *thread,
                                           jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct os_thread os;
    if (!take_thread(&os, thread, error) || !api_may_read(session, error))
        return NULL;
    os.name = os.name ? arena_string(api_arena(session), os.name) : NULL;
    struct thread walked =
        collect_thread(session->vm, api_thread_records(session), API_KEEP(session, os));
    return api_thread(session, API_KEEP(session, walked));
}

uint64_t jvmscope_frame_registers(const jvmscope_frame *frame, uint64_t *values, size_t count)
{
    const struct cpu *cpu = frame->thread->session->vm->cpu;
    uint64_t known = 0;
    for (unsigned i = 0; i < min_u64(count, MAX_REGISTERS); i++)
        if (cpu->general & register_bit(i) &&
            packed_register(&api_frame(frame)->registers, i, &values[i]))
            known |= (uint64_t)register_bit(i);
    return known;
}

jvmscope_address jvmscope_frame_end(const jvmscope_frame *frame)
{
    return api_frame(frame)->end;
}

bool jvmscope_frame_unwinds_natively(const jvmscope_frame *frame)
{
    const struct frame *inner = api_frame(frame);
    if (inner->kind != FRAME_NATIVE)
        return inner->kind == FRAME_SIGNAL;
    if ((size_t)frame->index + 1 == frame->thread->thread->frames.count)
        return true;
    API_GUARD(frame->thread->session, NULL, false);
    const struct frame *next = inner + 1;
    struct range function;
    return inner->end && inner->end == next->sp && !next->deoptimized && !inner->gap_follows &&
           native_function_at(frame->thread->session->native, frame_lookup_pc(inner), &function);
}

const int *jvmscope_routine_signals(void)
{
    return routine_signals;
}

enum jvmscope_signal_verdict jvmscope_read_signal(jvmscope_session *session,
                                                  const struct jvmscope_os_thread *thread,
                                                  jvmscope_error *error)
{
    API_GUARD(session, error, JVMSCOPE_SIGNAL_ERROR);
    struct os_thread os;
    if (!take_thread(&os, thread, error) || !api_may_read(session, error))
        return JVMSCOPE_SIGNAL_ERROR;
    return is_routine_signal(session->vm, &os) ? JVMSCOPE_SIGNAL_ROUTINE
                                               : JVMSCOPE_SIGNAL_UNEXPECTED;
}

#include "analysis/crash/crash.h"

#include "analysis/crash/routine_signals.h"
#include "base/text.h"
#include "target/reader.h"
#include "target/redaction.h"
#include "target/signals.h"
#include "vm/tracing.h"

enum {
    LARGEST_FAULT_CODE = 15,
    /* How far from sp an access to the stack can be: a function probes its whole frame. */
    STACK_REACH = 128 * 1024,
    /* The kernel needs about this much room to deliver a signal, with the largest vector state. */
    SIGNAL_FRAME_SIZE = 12 << 10,
    MAX_ABORT_DEPTH = 8,
};

/* Those whose default action is to dump core, less SIGQUIT, which a JVM handles. */
static bool is_fatal(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS || signal == SIGXCPU ||
           signal == SIGXFSZ;
}

static const struct thread *thread_with_inner_tid(const thread_list *threads, int tid)
{
    const struct thread *found = NULL;
    /* A mounted virtual thread has the frames at the top of its carrier's stack. */
    LIST_EACH (thread, threads) {
        bool same = (thread->os_thread && thread->os_thread->inner_tid == tid) ||
                    (thread->vm_thread && thread->vm_thread->tid == tid);
        if (tid && same && (!found || thread->is_virtual))
            found = thread;
    }
    return found;
}

/* A debugger hides its own breakpoints from those who read the code. */
static bool is_programs_trap(struct vm *vm, const struct os_thread *thread)
{
    struct instruction next;
    return vm->cpu->traps_as_breakpoints && thread->signal.code == TRAP_BRKPT &&
           instruction_at(vm, register_get(&thread->registers, vm->cpu->pc), &next) && next.is_trap;
}

/* A live JVM takes faults all the time and survives them, so its signal rarely counts. */
static const struct os_thread *signalled_thread(struct vm *vm)
{
    const struct target_facts *facts = target_facts(vm->target);
    LIST_EACH (thread, &facts->threads) {
        int signal = thread->signal.number;
        if (!facts->live && (is_fatal(signal) || signal == SIGQUIT))
            return thread;
        /* A debugger's breakpoints and steps are traps. */
        if (facts->in_debugger && is_fatal(signal) &&
            (signal != SIGTRAP || is_programs_trap(vm, thread)) && !is_routine_signal(vm, thread))
            return thread;
    }
    return NULL;
}

/* The kernel fills in a frame's record only for a handler that asked for it, so check it. */
static bool signal_of_frame(struct vm *vm, const struct frame *frame, struct os_signal *signal)
{
    struct signal_info info;
    if (frame->kind != FRAME_SIGNAL ||
        !target_read(vm->target, frame->sp + vm->cpu->signal_info_offset, &info, sizeof info))
        return false;
    bool known_code =
        (info.code >= SI_TKILL && info.code <= LARGEST_FAULT_CODE) || info.code == SI_KERNEL;
    if (!is_fatal(info.number) || info.error || !known_code)
        return false;
    *signal = decode_signal(&info);
    return true;
}

static bool is_in_abort(struct vm *vm, const struct frame *frame)
{
    struct native_symbol symbol;
    return frame && native_symbol_at(vm->native, frame_lookup_pc(frame), &symbol) &&
           (equals(symbol.name, "abort") || starts_with(symbol.name, "abort."));
}

/* A handler that did not ask for the record, as in older OpenJ9, still shows whom it interrupted.
 */
static bool interrupts_abort(struct vm *vm, const frame_list *frames, size_t index)
{
    size_t end = min_u64(frames->count, index + MAX_ABORT_DEPTH);
    for (size_t i = index + 1; frames->items[index].kind == FRAME_SIGNAL && i < end; i++)
        if (is_in_abort(vm, &frames->items[i]))
            return true;
    return false;
}

/* The outermost fatal signal is the first: any others came while it was being handled. */
static bool find_signal_frame(struct vm *vm, struct crash *crash)
{
    const frame_list *frames = &crash->thread->frames;
    for (size_t i = frames->count; i-- > 0;) {
        bool has_record = signal_of_frame(vm, &frames->items[i], &crash->signal);
        if (has_record || (vm->forked_dump && interrupts_abort(vm, frames, i))) {
            if (!has_record)
                crash->signal = (struct os_signal){.number = SIGABRT, .code = SI_TKILL};
            crash->first_frame = i + 1;
            return true;
        }
    }
    return false;
}

static bool is_inaccessible(const struct vm *vm, addr_t address)
{
    const struct mapping *mapping = target_mapping_at(vm->target, address);
    return !mapping || !mapping->writable;
}

static bool overflowed_stack(const struct vm *vm, const struct crash *crash)
{
    const struct frame *frame = crash_frame(crash);
    if (crash->signal.number != SIGSEGV || !frame || !frame->sp)
        return false;
    /* A wild sp is no overflow: there must be a stack just above it. */
    bool stack_above = false;
    for (addr_t up = 0; up <= STACK_REACH; up += TARGET_PAGE_SIZE)
        stack_above |= !is_inaccessible(vm, frame->sp + up);
    /* With no room to deliver the fault, the kernel kills with a signal that has no address. */
    addr_t address = crash->signal.has_address ? crash->signal.address : frame->sp;
    bool near_sp = address + STACK_REACH >= frame->sp && address <= frame->sp + STACK_REACH;
    if (!stack_above || !near_sp)
        return false;
    if (!crash->signal.has_address)
        return is_inaccessible(vm, frame->sp) || is_inaccessible(vm, frame->sp - SIGNAL_FRAME_SIZE);
    /* A buffer that runs over the top of the stack faults near sp too, but beyond live frames. */
    for (addr_t between = frame->sp; between < address; between += TARGET_PAGE_SIZE)
        if (!is_inaccessible(vm, between))
            return false;
    return is_inaccessible(vm, address);
}

/* What precedes `abort` is only how the C library raises a signal. */
static void skip_to_abort(struct vm *vm, struct crash *crash)
{
    const frame_list *frames = &crash->thread->frames;
    for (size_t i = crash->first_frame;
         i < min_u64(frames->count, crash->first_frame + MAX_ABORT_DEPTH); i++) {
        if (is_in_abort(vm, &frames->items[i])) {
            crash->first_frame = i;
            return;
        }
    }
}

static void skip_reporter(struct crash *crash, struct range reporter)
{
    const frame_list *frames = &crash->thread->frames;
    for (size_t i = 0; i + 1 < frames->count && !frames->items[i].method; i++)
        if (range_holds(reporter, frame_lookup_pc(&frames->items[i])))
            crash->first_frame = i + 1;
}

/* glibc keeps the text of a failed assertion or heap check, after its size, for debuggers. */
static const char *c_library_message(struct vm *vm, const struct frame *frame)
{
    const struct redaction *redaction = target_facts(vm->target)->redaction;
    if (redaction)
        return redaction->fatal.flags & CRASH_HAD_MESSAGE ? REMOVED_TEXT : NULL;
    struct module *module = frame ? native_module_at(vm->native, frame_lookup_pc(frame)) : NULL;
    addr_t variable = module ? module_export(vm->native, module, "__abort_msg") : 0;
    struct reader reader = reader_of(vm->target);
    addr_t record = variable ? read_pointer(&reader, variable) : 0;
    const char *text = record ? read_c_string(&reader, &vm->arena, record + sizeof(uint32_t)) : "";
    size_t length = strlen(text);
    return length ? arena_substring(&vm->arena, text, length - ends_with(text, "\n")) : NULL;
}

static enum crash_kind classify_signal(struct vm *vm, const struct crash *crash)
{
    const struct os_signal *signal = &crash->signal;
    if (signal->code > 0 && signal->number != SIGXCPU && signal->number != SIGQUIT)
        return overflowed_stack(vm, crash) ? CRASH_STACK_OVERFLOW : CRASH_FAULT;
    /* Only a thread of the process has reason to aim a signal at one thread. */
    const struct target_facts *facts = target_facts(vm->target);
    bool own = signal->code == SI_TKILL || signal->sender == (facts->inner_pid ?: facts->pid);
    return own ? CRASH_ABORT : CRASH_KILLED;
}

/* For a crash whose signal frame cannot be found. */
static struct os_signal recorded_signal(const struct vm_fatal_error *fatal)
{
    int code = fatal->signal == SIGABRT ? SI_TKILL : SI_KERNEL;
    return (struct os_signal){.number = fatal->signal,
                              .code = fatal->signal_was_sent ? SI_USER : code,
                              .has_address = fatal->fault_address,
                              .address = fatal->fault_address};
}

static const struct os_thread *remember_dying(struct vm *vm, const struct os_thread *dying)
{
    static const struct cache_key key;
    enum { ONLY_ENTRY = 1 };
    if (dying)
        map_put(&vm->arena, vm_cache(vm, &key), ONLY_ENTRY,
                arena_copy(&vm->arena, dying, sizeof *dying));
    return map_get(vm_cache(vm, &key), ONLY_ENTRY);
}

struct crash find_crash(struct vm *vm, const thread_list *threads, const struct os_thread *dying)
{
    struct vm_fatal_error fatal = {0};
    bool recorded = vm->ops->fatal_error(vm, &fatal);
    const struct os_thread *signalled = remember_dying(vm, dying) ?: signalled_thread(vm);
    if (!recorded && !signalled)
        return (struct crash){.kind = CRASH_NONE};

    struct crash crash = {.message = fatal.message, .source = fatal.source};
    crash.thread = thread_with_inner_tid(threads, fatal.tid);
    if (!crash.thread && signalled)
        crash.thread = thread_with_inner_tid(threads, signalled->inner_tid);
    /* A fault while the VM reports an error of its own is not the cause. */
    bool in_frame = crash.thread && !fatal.message && find_signal_frame(vm, &crash);
    if (!recorded && !in_frame && (vm->forked_dump || !signalled->signal.number))
        return (struct crash){.kind = CRASH_NONE};
    if (!in_frame && fatal.signal) {
        crash.signal = recorded_signal(&fatal);
        warn_partial(vm->warnings, "the frame that took the signal could not be found, so the "
                                   "stack does not start at the fault");
    } else if (!in_frame && signalled && !vm->forked_dump) {
        crash.signal = signalled->signal;
    }
    crash.at_fault = in_frame || !fatal.signal;
    if (crash.signal.code > 0 && crash_frame(&crash) && !crash_frame(&crash)->interrupted) {
        crash.at_fault = false;
        warn_partial(vm->warnings, "the code at the fault could not be made out, so the stack "
                                   "starts with the frames that the VM last recorded");
    }
    /* A container's pid 1 survives its own SIGABRT, so `abort` goes on to a forbidden instruction.
     */
    bool forbidden = vm->cpu->traps_as_breakpoints
                         ? crash.signal.number == SIGTRAP && crash.signal.code == TRAP_BRKPT
                         : crash.signal.number == SIGSEGV && crash.signal.code == SI_KERNEL;
    if (forbidden && is_in_abort(vm, crash_frame(&crash)))
        crash.signal = (struct os_signal){.number = SIGABRT, .code = SI_TKILL};
    crash.kind =
        recorded && !in_frame && !fatal.signal ? CRASH_VM_ERROR : classify_signal(vm, &crash);

    if (vm->lost && crash.kind == CRASH_ABORT && (!crash.thread || crash.thread->stopped_because))
        warn_partial(vm->warnings, "a JVM also aborts after a fault or an error of its own, and "
                                   "the truncated core may have lost the sign of that");
    if (crash.kind == CRASH_KILLED)
        crash.thread = NULL;
    if (crash.thread && (crash.kind == CRASH_ABORT || crash.kind == CRASH_VM_ERROR))
        skip_to_abort(vm, &crash);
    if (crash.thread)
        skip_reporter(&crash, fatal.reporter);
    if (crash.kind == CRASH_ABORT)
        crash.message = c_library_message(vm, crash_frame(&crash));
    return crash;
}

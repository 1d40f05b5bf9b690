/*
 * A JVM lets Java code fault, as for a null check, and handles that. If a library has taken the
 * signal over, the process dies in code that is correct.
 */
#include "base/runtime_code.h"
#include "base/text.h"
#include "findings/causes/cause.h"
#include "target/reader.h"

#include <signal.h>

/* A signal frame with the largest vector state; then a handler that has the loader bind a call. */
enum { DEAD_FRAME_REACH = 16 << 10, HANDLER_REACH = 4 << 10 };

static bool is_expected(struct vm *vm, const struct crash *crash)
{
    struct os_thread faulted =
        crash->thread->os_thread ? *crash->thread->os_thread : (struct os_thread){0};
    faulted.signal = crash->signal;
    faulted.registers.known = 0;
    uint64_t value;
    for (unsigned i = 0; i < vm->cpu->register_count; i++)
        if (packed_register(&crash_frame(crash)->registers, i, &value))
            register_set(&faulted.registers, i, value);
    return vm->ops->expects_fault(vm, &faulted);
}

/* The library of the function that the kernel called, while that is still on the stack. */
static const struct module *handling_module(struct vm *vm, const struct crash *crash)
{
    const struct frame *faulted = crash_frame(crash);
    if (crash->first_frame < 2 || faulted[-1].kind != FRAME_SIGNAL)
        return NULL;
    return native_module_at(vm->native, frame_lookup_pc(&faulted[-2]));
}

/* Every CPU's signal frame has the pc right after the stack pointer. */
static addr_t find_dead_frame(struct vm *vm, const struct frame *faulted)
{
    uint64_t saved[2];
    for (addr_t down = sizeof saved; down < DEAD_FRAME_REACH; down += WORD_SIZE) {
        addr_t at = align_up(faulted->sp, WORD_SIZE) - down;
        if (target_read(vm->target, at, saved, sizeof saved) && saved[0] == faulted->sp &&
            saved[1] == faulted->pc)
            return at;
    }
    return 0;
}

/* A handler that has returned leaves addresses of its code beneath its frame, among older ones. */
static const struct module *suspect_module(struct vm *vm, const struct frame *faulted)
{
    addr_t frame = target_facts(vm->target)->redaction ? 0 : find_dead_frame(vm, faulted);
    struct reader reader = reader_of(vm->target);
    /* The interrupted code's other registers come first, and say nothing of the handler. */
    for (addr_t down = vm->cpu->general_set_size; frame && down < HANDLER_REACH;
         down += WORD_SIZE) {
        addr_t word = read_pointer(&reader, frame - down);
        const struct module *module = native_module_at(vm->native, word);
        struct range function;
        if (module && *module->path == '/' && !is_runtime_code(module->name, NULL) &&
            !is_jdk_library(module->name) && native_function_at(vm->native, word, &function))
            return module;
    }
    return NULL;
}

struct finding *explain_replaced_handler(struct inquiry *inquiry, const struct crash *crash)
{
    struct vm *vm = inquiry->vm;
    const struct frame *frame = crash_frame(crash);
    int signal = crash->signal.number;
    struct vm_fatal_error fatal = {0};
    if (inquiry->log || vm->lost || !frame || !frame->method ||
        frame->kind == FRAME_NATIVE_METHOD || (signal != SIGSEGV && signal != SIGFPE) ||
        vm->ops->fatal_error(vm, &fatal))
        return NULL;
    /* A handler that raises the signal anew loses its address. */
    bool raised_anew = crash->kind == CRASH_ABORT;
    if (!raised_anew && (crash->kind != CRASH_FAULT || !is_expected(vm, crash)))
        return NULL;
    struct finding *finding =
        add_finding(inquiry, "signal-handler-replaced", PROBLEM, !raised_anew,
                    "The JVM's handler never got a routine %s: native code has replaced it",
                    signal_name(&vm->arena, signal));
    const struct module *module = handling_module(vm, crash);
    if (module)
        add_evidence(inquiry, finding, "the handler that ran is in %s", module->name);
    else if ((module = suspect_module(vm, frame)))
        add_evidence(inquiry, finding, "a handler ran and returned; the suspect is %s",
                     module->name);
    add_evidence(inquiry, finding,
                 "the Java code is not at fault; preload the JDK's libjsig.so, which keeps the "
                 "JVM's handlers first");
    return finding;
}

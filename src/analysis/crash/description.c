#include "analysis/crash/crash.h"

#include <signal.h>
#include <string.h>

/* Below this, an address is a null pointer plus the offset of a member. */
enum { NULL_PAGE_END = 4096 };

static const struct {
    int signal, code;
    const char *text;
} faults[] = {
    {SIGSEGV, SEGV_MAPERR, "an access to memory that is not mapped"},
    {SIGSEGV, SEGV_ACCERR, "an access that the memory's protection forbids"},
    {SIGSEGV, SI_KERNEL, "an access to an impossible or misaligned address, which is not recorded"},
    {SIGBUS, BUS_ADRERR, "an access to a mapped file beyond its end, or with its disk full"},
    {SIGBUS, BUS_ADRALN, "a misaligned access"},
    {SIGBUS, BUS_MCEERR_AR, "a hardware memory error"},
    {SIGFPE, FPE_INTDIV, "an integer division by zero, or one that overflows"},
};

const char *signal_name(struct arena *arena, int number)
{
    if (!number)
        return NULL;
    const char *name = sigabbrev_np(number);
    return name ? arena_format(arena, "SIG%s", name) : arena_format(arena, "signal %d", number);
}

static const char *describe_fault(const struct crash *crash)
{
    const struct os_signal *signal = &crash->signal;
    const struct frame *frame = crash_frame(crash);
    bool bad_address = signal->number == SIGSEGV && signal->has_address;
    bool misaligned = signal->number == SIGBUS && signal->code == BUS_ADRALN && signal->has_address;
    if ((bad_address || misaligned) && frame && frame->pc == signal->address &&
        !(frame->is_logged && frame->logged->module))
        return signal->address ? "a jump to an address that holds no code"
                               : "a call through a null pointer";
    if (bad_address && signal->address < NULL_PAGE_END)
        return "an access through a null pointer";
    for (size_t i = 0; frame && i < COUNT_OF(faults); i++)
        if (faults[i].signal == signal->number && faults[i].code == signal->code)
            return faults[i].text;
    switch (signal->number) {
    case SIGILL:
        return "an illegal instruction";
    case SIGTRAP:
        return "a breakpoint or trap instruction";
    case SIGSYS:
        return "a forbidden system call";
    case SIGFPE:
        return "an arithmetic fault";
    default:
        return "a bad memory access";
    }
}

static const char *describe_kill(struct arena *arena, const struct os_signal *signal)
{
    const char *name = signal_name(arena, signal->number);
    if (signal->sender)
        return arena_format(arena, "it was ended by %s, which process %d sent", name,
                            signal->sender);
    return arena_format(arena, "it was ended by %s from outside", name);
}

const char *crash_description(struct vm *vm, const struct crash *crash)
{
    switch (crash->kind) {
    case CRASH_KILLED:
        return describe_kill(&vm->arena, &crash->signal);
    case CRASH_FAULT:
        return describe_fault(crash);
    case CRASH_STACK_OVERFLOW:
        return "a stack overflow in native code";
    case CRASH_ABORT:
        return crash->signal.number == SIGABRT ? "native code aborted the process"
                                               : "the process sent itself the signal";
    case CRASH_VM_ERROR:
        return "the VM reported a fatal error";
    case CRASH_NONE:
        break;
    }
    return target_facts(vm->target)->live ? "the process is running"
                                          : "the core was taken of a process that was running";
}

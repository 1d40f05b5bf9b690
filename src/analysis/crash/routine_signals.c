#include "analysis/crash/routine_signals.h"

#include <signal.h>

/* Real-time signals, as the target's C library numbers them. */
enum {
    SIGNAL_COLLECT_STACK = 34, /* SIGRTMIN: for the native stacks in a thread dump */
    SIGNAL_INTERRUPT_IO = 62,  /* SIGRTMAX - 2: wakes a thread whose channel was closed */
};

const int routine_signals[] = {
    SIGSEGV,
    SIGFPE,
    SIGILL,
    SIGPIPE,
    SIGXFSZ,
    SIGQUIT,
    SIGUSR2,
    SIGNAL_COLLECT_STACK,
    SIGNAL_INTERRUPT_IO,
    0,
};

bool is_routine_signal(struct vm *vm, const struct os_thread *thread)
{
    int code = thread->signal.code;
    switch (thread->signal.number) {
    case SIGSEGV:
    case SIGFPE:
    case SIGILL:
        return code > 0 && vm->ops->expects_fault(vm, thread);
    case SIGPIPE: /* these two become an IOException */
    case SIGXFSZ:
    case SIGQUIT: /* asks for a thread dump, or for jcmd to be let in */
        return true;
    case SIGUSR2: /* suspends a thread for a profiler's sample */
    case SIGNAL_COLLECT_STACK:
    case SIGNAL_INTERRUPT_IO:
        return code == SI_TKILL || code == SI_QUEUE;
    default:
        return false;
    }
}

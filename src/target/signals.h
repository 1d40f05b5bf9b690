/* The kernel's record of a signal, as ptrace, core notes and signal frames hold it. */
#pragma once

#include "target/target.h"

#include <signal.h>

/* The start of a 64-bit siginfo_t. */
struct signal_info {
    int32_t number, error, code;
    union {
        addr_t address;
        int32_t sender; /* a pid, when the code is not positive */
    };
};

/* Whether the CPU raised the signal and gave an address for it. */
static inline bool signal_has_address(int number, int code)
{
    bool fault = number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
    return fault && code > 0 && code != SI_KERNEL;
}

static inline void os_thread_set_signal(struct os_thread *thread, const struct signal_info *info)
{
    /* A debugger's own stop, which gcore records, is nothing that happened to the program. */
    bool debugger_stop = info->number == SIGSTOP;
    thread->signal = debugger_stop ? 0 : info->number;
    thread->signal_code = debugger_stop ? 0 : info->code;
    thread->signal_address = signal_has_address(info->number, info->code) ? info->address : 0;
}

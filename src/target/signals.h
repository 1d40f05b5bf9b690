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

static inline struct os_signal decode_signal(const struct signal_info *info)
{
    struct os_signal signal = {.number = info->number, .code = info->code};
    /* A debugger's own stop, which gcore records, is nothing that happened to the program. */
    if (signal.number == SIGSTOP)
        return (struct os_signal){0};
    bool fault = signal.number == SIGSEGV || signal.number == SIGBUS || signal.number == SIGILL ||
                 signal.number == SIGFPE;
    signal.has_address = fault && signal.code > 0 && signal.code != SI_KERNEL;
    if (signal.has_address)
        signal.address = info->address;
    if (signal.code == SI_USER || signal.code == SI_TKILL || signal.code == SI_QUEUE)
        signal.sender = info->sender;
    return signal;
}

#pragma once

#include "cpu/cpu.h"

/* DWARF register numbers, except that xmm16 and above follow on from xmm15. */
enum x86_register {
    X86_RAX,
    X86_RDX,
    X86_RCX,
    X86_RBX,
    X86_RSI,
    X86_RDI,
    X86_RBP,
    X86_RSP,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
    X86_R12,
    X86_R13,
    X86_R14,
    X86_R15,
    X86_RIP,
    X86_XMM0,
    X86_REGISTER_COUNT = X86_XMM0 + 32,
};

extern const struct cpu cpu_x86_64;

bool x86_decode(const uint8_t *bytes, size_t size, addr_t address, struct instruction *instruction);
const char *x86_spell(const uint8_t *bytes, struct instruction *instruction);
const char *x86_needed_extension(const uint8_t *bytes, size_t size);
bool x86_find_printed_value(const uint8_t *bytes, struct range function, addr_t pc, addr_t format,
                            struct kept_value *value);
bool x86_execute(struct trace *trace, const uint8_t *bytes, size_t size,
                 struct trace_effect *effect);

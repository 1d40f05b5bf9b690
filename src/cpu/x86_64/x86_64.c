#include "cpu/x86_64/x86_64.h"

#include <elf.h>
#include <string.h>

/* The kernel's layouts, spelled out so that they do not depend on the CPU that we run on. */
struct general_set {
    uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi, orig_rax;
    uint64_t rip, cs, eflags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
};

struct float_set {
    uint8_t control[32], x87[128];
    uint64_t xmm[16][2];
    uint8_t reserved[96];
};

enum { KERNEL_UCONTEXT_SIZE = 304, UCONTEXT_FLOAT_SET = 224 };

static const char *const names[X86_REGISTER_COUNT] = {
    "rax",   "rdx",   "rcx",   "rbx",   "rsi",   "rdi",   "rbp",   "rsp",   "r8",    "r9",
    "r10",   "r11",   "r12",   "r13",   "r14",   "r15",   "rip",   "xmm0",  "xmm1",  "xmm2",
    "xmm3",  "xmm4",  "xmm5",  "xmm6",  "xmm7",  "xmm8",  "xmm9",  "xmm10", "xmm11", "xmm12",
    "xmm13", "xmm14", "xmm15", "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22",
    "xmm23", "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31",
};

#define IN_DWARF_ORDER(set)                                                                        \
    {                                                                                              \
        &(set).rax, &(set).rdx, &(set).rcx, &(set).rbx, &(set).rsi, &(set).rdi, &(set).rbp,        \
            &(set).rsp, &(set).r8, &(set).r9, &(set).r10, &(set).r11, &(set).r12, &(set).r13,      \
            &(set).r14, &(set).r15, &(set).rip                                                     \
    }

static void load_general_set(const void *bytes, struct registers *registers, addr_t *thread_pointer)
{
    struct general_set set;
    memcpy(&set, bytes, sizeof set);
    const uint64_t *const in_order[] = IN_DWARF_ORDER(set);
    for (unsigned i = 0; i < COUNT_OF(in_order); i++)
        register_set(registers, i, *in_order[i]);
    *thread_pointer = set.fs_base;
}

static void store_general_set(void *bytes, const struct registers *registers, addr_t thread_pointer)
{
    struct general_set set = {.fs_base = thread_pointer};
    uint64_t *const in_order[] = IN_DWARF_ORDER(set);
    for (unsigned i = 0; i < COUNT_OF(in_order); i++)
        *in_order[i] = register_get(registers, i);
    memcpy(bytes, &set, sizeof set);
}

static void load_float_set(const void *bytes, struct registers *registers)
{
    struct float_set set;
    memcpy(&set, bytes, sizeof set);
    for (unsigned i = 0; i < COUNT_OF(set.xmm); i++)
        register_set(registers, X86_XMM0 + i, set.xmm[i][0]);
}

static void load_signal_vectors(struct memory_access access, addr_t sp, struct registers *registers)
{
    struct float_set set;
    addr_t saved;
    if (access.read(access.memory, sp + UCONTEXT_FLOAT_SET, &saved, sizeof saved) && saved > sp &&
        access.read(access.memory, saved, &set, sizeof set))
        load_float_set(&set, registers);
}

static struct system_call find_system_call(UNUSED struct memory_access access, const void *bytes)
{
    struct general_set set;
    memcpy(&set, bytes, sizeof set);
    return (struct system_call){.known = true,
                                .number = (int64_t)set.orig_rax,
                                .arguments = {set.rdi, set.rsi, set.rdx, set.r10}};
}

const struct cpu cpu_x86_64 = {
    .name = "x86-64",
    .elf_machine = EM_X86_64,
    .pc = X86_RIP,
    .sp = X86_RSP,
    .fp = X86_RBP,
    .link = NO_REGISTER,
    .call_pushes = WORD_SIZE,
    .result = X86_RAX,
    .callee_saved =
        1 << X86_RBX | 1 << X86_RBP | 1 << X86_R12 | 1 << X86_R13 | 1 << X86_R14 | 1 << X86_R15,
    .general = (1 << X86_XMM0) - 1,
    .first_vector = X86_XMM0,
    .dwarf_first_vector = X86_XMM0,
    .instruction_alignment = 1,
    .thread_pointer_name = "fs_base",
    .loader_directory = "/lib64",
    .system_call_arguments = {X86_RDI, X86_RSI, X86_RDX, X86_R10, X86_R8, X86_R9},
    .call_numbering = NUMBERED_AS_X86_64,
    .register_count = X86_REGISTER_COUNT,
    .register_names = names,
    .general_set_size = sizeof(struct general_set),
    .float_set_size = sizeof(struct float_set),
    .load_general_set = load_general_set,
    .load_float_set = load_float_set,
    .store_general_set = store_general_set,
    .find_system_call = find_system_call,
    .signal_info_offset = KERNEL_UCONTEXT_SIZE,
    .load_signal_vectors = load_signal_vectors,
    .find_printed_value = x86_find_printed_value,
    .decode = x86_decode,
    .spell = x86_spell,
    .needed_extension = x86_needed_extension,
    .execute = x86_execute,
};

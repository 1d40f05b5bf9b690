#include "cpu/aarch64/aarch64.h"

#include <elf.h>
#include <string.h>

/* The kernel's layouts, spelled out so that they do not depend on the CPU that we run on. */
struct general_set {
    uint64_t registers[A64_PC + 1], pstate;
};

struct float_set {
    uint64_t v[32][2];
    uint32_t status, control, reserved[2];
};

struct signal_frame {
    uint8_t info[128], before_context[176];
    uint64_t fault_address;
    struct general_set general;
    uint64_t padding;
    uint32_t float_magic, float_size, float_status, float_control;
    uint64_t v[32][2];
};

enum { FLOAT_MAGIC = 0x46508001, SYSTEM_CALL_NUMBER = A64_X0 + 8, CLONE = 220, CLONE3 = 435 };

#define SUPERVISOR_CALL 0xd4000001

static const char *const names[A64_REGISTER_COUNT] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11", "x12",
    "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25",
    "x26", "x27", "x28", "x29", "x30", "sp",  "pc",  "v0",  "v1",  "v2",  "v3",  "v4",  "v5",
    "v6",  "v7",  "v8",  "v9",  "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18",
    "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31",
};

static void load_general_set(const void *bytes, struct registers *registers,
                             UNUSED addr_t *thread_pointer)
{
    struct general_set set;
    memcpy(&set, bytes, sizeof set);
    for (unsigned i = 0; i < COUNT_OF(set.registers); i++)
        register_set(registers, i, set.registers[i]);
}

static void store_general_set(void *bytes, const struct registers *registers,
                              UNUSED addr_t thread_pointer)
{
    struct general_set set = {0};
    for (unsigned i = 0; i < COUNT_OF(set.registers); i++)
        set.registers[i] = register_get(registers, i);
    memcpy(bytes, &set, sizeof set);
}

static void load_float_set(const void *bytes, struct registers *registers)
{
    struct float_set set;
    memcpy(&set, bytes, sizeof set);
    for (unsigned i = 0; i < COUNT_OF(set.v); i++)
        register_set(registers, A64_V0 + i, set.v[i][0]);
}

static bool is_signal_return(struct memory_access access, addr_t address)
{
    static const uint32_t expected[] = {0xd2801168, SUPERVISOR_CALL}; /* x8 = rt_sigreturn */
    uint32_t code[COUNT_OF(expected)];
    return access.read(access.memory, address, code, sizeof code) &&
           memcmp(code, expected, sizeof code) == 0;
}

/* A word at a time, since a redacted capture keeps each read whole or not at all. */
static void load_saved(struct memory_access access, addr_t first, size_t stride, unsigned number,
                       size_t count, struct registers *registers)
{
    for (unsigned i = 0; i < count; i++) {
        uint64_t value;
        if (access.read(access.memory, first + i * stride, &value, sizeof value))
            register_set(registers, number + i, value);
    }
}

static bool leave_signal_frame(struct memory_access access, struct registers *registers)
{
    addr_t pc = register_get(registers, A64_PC), frame = register_get(registers, A64_SP);
    if (!is_signal_return(access, pc) && !is_signal_return(access, pc - A64_INSTRUCTION_SIZE))
        return false;
    const struct signal_frame *layout = NULL;
    struct registers saved = {0};
    load_saved(access, frame + offsetof(struct signal_frame, general), WORD_SIZE, A64_X0,
               COUNT_OF(layout->general.registers), &saved);
    uint32_t magic;
    if (access.read(access.memory, frame + offsetof(struct signal_frame, float_magic), &magic,
                    sizeof magic) &&
        magic == FLOAT_MAGIC)
        load_saved(access, frame + offsetof(struct signal_frame, v), sizeof layout->v[0], A64_V0,
                   COUNT_OF(layout->v), &saved);
    if (!register_known(&saved, A64_PC) || !register_known(&saved, A64_SP))
        return false;
    *registers = saved;
    return true;
}

static bool is_just_cloned(const struct registers *registers)
{
    uint64_t call = register_get(registers, SYSTEM_CALL_NUMBER);
    return call == CLONE || call == CLONE3;
}

/* The kernel winds a call that it will restart back to its start. Any other has its result. */
static struct system_call find_system_call(struct memory_access access, const void *bytes)
{
    struct general_set set;
    memcpy(&set, bytes, sizeof set);
    uint32_t code[2] = {0};
    struct system_call call = {.number = NO_SYSTEM_CALL};
    call.known =
        access.read(access.memory, set.registers[A64_PC] - A64_INSTRUCTION_SIZE, code, sizeof code);
    if (code[0] != SUPERVISOR_CALL && code[1] != SUPERVISOR_CALL)
        return call;
    call.number = (int64_t)set.registers[SYSTEM_CALL_NUMBER];
    call.lost_first = code[1] != SUPERVISOR_CALL;
    memcpy(call.arguments, set.registers, sizeof call.arguments);
    return call;
}

const struct cpu cpu_aarch64 = {
    .name = "AArch64",
    .elf_machine = EM_AARCH64,
    .pc = A64_PC,
    .sp = A64_SP,
    .fp = A64_FP,
    .link = A64_LR,
    .result = A64_X0,
    .callee_saved = (1 << A64_LR) - (1 << 19),
    .general = (UINT64_C(1) << A64_V0) - 1,
    .first_vector = A64_V0,
    .dwarf_first_vector = 64,
    .signs_returns = true,
    .signature_mask_name = "pauth_cmask",
    .traps_as_breakpoints = true,
    .instruction_alignment = A64_INSTRUCTION_SIZE,
    .thread_pointer_name = "tpidr",
    .pthread_reach = 4096,
    .thread_pointer_note = NT_ARM_TLS,
    .loader_directory = "/lib",
    .system_call_arguments = {0, 1, 2, 3, 4, 5},
    .call_numbering = NUMBERED_GENERICALLY,
    .register_count = A64_REGISTER_COUNT,
    .register_names = names,
    .general_set_size = sizeof(struct general_set),
    .float_set_size = sizeof(struct float_set),
    .load_general_set = load_general_set,
    .load_float_set = load_float_set,
    .store_general_set = store_general_set,
    .find_system_call = find_system_call,
    .signal_info_offset = offsetof(struct signal_frame, info),
    .leave_signal_frame = leave_signal_frame,
    .is_just_cloned = is_just_cloned,
    .find_printed_value = a64_find_printed_value,
    .decode = a64_decode,
    .spell = a64_spell,
    .needed_extension = a64_needed_extension,
    .execute = a64_execute,
};

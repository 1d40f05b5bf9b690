/* What OpenJ9's assembly and its compiler's calling convention fix on the one CPU that we read it
 * on. */
#pragma once

#include "cpu/x86_64/x86_64.h"
#include "target/reader.h"
#include "vm/vm.h"

/* Words between a helper's saved sp and its compiled caller's, by what is being resolved. */
enum {
    PUSHED_FOR_DATA = 35,
    PUSHED_FOR_STATIC_CALL = 1,
    PUSHED_FOR_VIRTUAL_CALL = 6,
    PUSHED_FOR_RECOMPILATION = 13,
    MAX_PUSHED_FOR_JNI = 5,
};

bool j9_knows_cpu(const struct cpu *cpu);

enum { CALL_ALIGNMENT = 16 };

/* Our number for a register in OpenJ9's numbering. */
unsigned j9_register(unsigned number);

/* Each replaces the registers with those that a compiled caller can rely on. */
void load_helper_registers(struct target *target, addr_t area, struct registers *registers);
void load_j2i_registers(struct target *target, addr_t area, struct registers *registers);
/* `area` is 0 when the callee may not have saved them yet. `saved` is in OpenJ9's numbering. */
void restore_compiled_registers(struct target *target, addr_t area, uint32_t saved,
                                struct registers *registers);

/*
 * Steps over the assembly routine that enters Java from C, which has no unwind data, given the sp
 * that it keeps for all the Java code that it runs.
 */
bool leave_entry_frame(struct target *target, addr_t machine_sp, struct registers *registers);

/* The target of the direct call that returns to an address, or 0. */
addr_t direct_callee(struct target *target, addr_t return_address);
/* The helper that a trampoline in the code cache jumps to; 0 for any other code. */
addr_t helper_trampoline_target(struct target *target, addr_t trampoline);

/* Compiled code keeps its J9VMThread in this register. */
enum { THREAD_REGISTER = X86_RBP };

void j9_parameter_locations(struct vm *vm, const enum java_type *types, size_t count,
                            struct value_location *locations);

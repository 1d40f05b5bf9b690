/* What HotSpot's port to a CPU fixes, and its tables do not describe. */
#pragma once

#include "target/reader.h"

/* A register that the call stub saves for its C caller, in words from the stub's frame pointer. */
struct saved_by_call_stub {
    int slot;
    unsigned number;
};

struct port {
    int oldest_release;
    bool (*is_tested)(int release);

    /* Registers. */
    unsigned bcp;                       /* the interpreter's bytecode pointer */
    unsigned (*sender_sp)(int release); /* has the caller's sp at an entry to the interpreter */
    unsigned thrower; /* has the return address, just popped, at a throw; or NO_REGISTER */
    const unsigned *integer_parameters;
    unsigned integer_parameter_count, first_float_parameter;
    /* The VM's first so many, whose names are not the CPU's, have two numbers each, in order. */
    unsigned numbered_registers;
    const struct saved_by_call_stub *call_stub_saves;
    size_t call_stub_save_count;

    /* Frames. */
    int call_wrapper_slot;       /* in the call stub's, where the tables never have it; else 0 */
    bool pads_interpreted_frame; /* it has the profile pointer, a word more, and then the mirror */
    /*
     * The interpreter has a register of its own for its operands, and keeps sp below the room for
     * all of them. It lowers sp for a new frame at once, and then fills the frame in.
     */
    bool reserves_operands;
    /* Where a `frame` of that size has its fp. The sp before any extension follows. */
    uint64_t (*frame_record_fp)(int release, uint64_t size);
    unsigned call_size; /* of a direct call */

    /* Generated code. Each is given a pc, and answers false or 0 for any other code. */
    bool (*is_safepoint_poll)(struct reader *reader, addr_t pc);
    /* SafeFetch loads from an address that may be bad. Older releases generate it. */
    bool (*is_safe_fetch)(struct reader *reader, addr_t pc, bool generated);
    /* An illegal instruction that the VM has put in a method, and that it handles. */
    bool (*is_patched_trap)(struct reader *reader, addr_t pc);
    /* The Method that a stub sets, on its way from compiled code to the interpreter. */
    addr_t (*call_stub_method)(struct reader *reader, addr_t pc);
    /* Whether the instruction gives the first Java parameter a 32-bit constant, as a trap does. */
    bool (*sets_trap_request)(const uint8_t *instruction, size_t length, int32_t *request);

    /* Generational ZGC. */
    /* Where a method's entry barrier keeps its colour, or 0. `code` is its first bytes. */
    addr_t (*find_entry_colour)(struct target *target, const uint8_t *code, size_t size,
                                addr_t entry);
    bool inverts_remap_bits; /* and so shifts every address alike */
};

extern const struct port port_x86_64, port_aarch64;

const struct port *port_for(const struct cpu *cpu);

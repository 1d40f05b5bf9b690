/** @file Machine code and bytecode, and the registers and stack slots of a frame. */
#pragma once

#include <jvmscope/mapped.h>
#include <jvmscope/stack.h>
#include <jvmscope/whatis.h>

JVMSCOPE_BEGIN_DECLARATIONS

/** A report: a place in the source. */
struct jvmscope_position {
    const char *class_name, *method, *descriptor; /**< NULL in native code. */
    int bci;                                      /**< Or -1. */
    const char *file;                             /**< Or NULL. */
    int line;                                     /**< Or 0. */
    const struct jvmscope_mapped_line *mapped;    /**< Or NULL. */
};

/** A report: one instruction, or a few bytes of data between instructions. */
struct jvmscope_instruction {
    jvmscope_address address; /**< In bytecode, the bytecode index. */
    const uint8_t *bytes;
    size_t length;
    const char *text;
    const char *comment; /**< What its operands stand for, and its source; or NULL. */
    const char *label;   /**< Or NULL. */
    size_t position_count;
    /** Innermost first, then the methods that it is inlined in. Most instructions have none. */
    const struct jvmscope_position *const *positions;
    bool current;  /**< It is at the frame's pc or bci, or holds the address that was asked for. */
    bool unproven; /**< No known boundary leads here, so it may be data or start elsewhere. */
    /**
     * Of an uncommon trap, the call by which optimized code returns to the interpreter at the first
     * of `positions`: the VM's names for why, and for what becomes of the code. Otherwise NULL.
     */
    const char *trap_reason, *trap_action;
    const char *trap_bytecode; /**< The instruction at that position; or NULL. */
};

/** A report: where a parameter is at a compiled method's entry. */
struct jvmscope_parameter_place {
    const char *name, *type;
    const char *location; /**< A register, or a slot as "[SP+0x8]"; NULL when not known. */
};

/** A report: a compiled method, a stub, a native function or a method's bytecode; or part of it. */
struct jvmscope_listing {
    const char *name;
    const char *class_name, *method, *descriptor; /**< NULL unless it is a Java method. */
    const char *tier;                             /**< Of compiled code; or NULL. */
    const char *state;      /**< Such as "not entrant"; NULL while the code is in use. */
    const char *module;     /**< Of native code; or NULL. */
    int osr_bci;            /**< The loop at which the code is entered, or -1. */
    bool bytecode;          /**< Not machine code. */
    jvmscope_address entry; /**< Where `parameters` applies; or 0. */
    size_t parameter_count;
    const struct jvmscope_parameter_place *const *parameters;
    size_t count; /**< 0, with a warning, when the code cannot be read. */
    const struct jvmscope_instruction *const *items;
};

/** The code that one request found. */
typedef struct jvmscope_code jvmscope_code;

/**
 * NULL past the last. This looks up symbols and source lines in files and reads no memory, so it
 * can wait until a live target runs again.
 */
const struct jvmscope_listing *jvmscope_code_listing(const jvmscope_code *code, size_t index);

struct jvmscope_code_options {
    size_t size;   /**< `sizeof(struct jvmscope_code_options)` */
    bool bytecode; /**< The Java method's bytecode instead of machine code. */
};

/** The whole compiled method, stub or function around an address. `options` may be NULL. */
const jvmscope_code *jvmscope_read_code_at(jvmscope_session *session, jvmscope_address address,
                                           const struct jvmscope_code_options *options,
                                           jvmscope_error *error);

/**
 * Every compiled version of every method that `name` means: `pkg.Class.method`, which may be
 * followed by a descriptor such as `(I)V`. A name without a dot is a native symbol.
 */
const jvmscope_code *jvmscope_read_code_named(jvmscope_session *session, const char *name,
                                              const struct jvmscope_code_options *options,
                                              jvmscope_error *error);

/**
 * The instruction at a frame's pc or bci, with at most `context` on each side. There is no listing
 * for the bytecode of a frame that has none, or for a pc that is in no code.
 */
const jvmscope_code *jvmscope_read_frame_code(const jvmscope_frame *frame, size_t context,
                                              const struct jvmscope_code_options *options,
                                              jvmscope_error *error);

/** A report: a register or a stack slot. */
struct jvmscope_word {
    const char *name;         /**< Of a register; otherwise NULL. */
    jvmscope_address address; /**< Of a slot; otherwise 0. */
    bool readable;
    bool vector;         /**< It is a vector register. */
    uint64_t value;      /**< Of a vector register, the low 64 bits. */
    const char *meaning; /**< What the frame keeps there; NULL when that is not known. */
    const jvmscope_explanation
        *points_to; /**< What is at the value, taken as an address; or NULL. */
};

/** A report. */
struct jvmscope_frame_layout {
    size_t register_count;
    const struct jvmscope_word *const *registers; /**< Those whose value in this frame is known. */
    size_t slot_count;
    const struct jvmscope_word *const *slots; /**< By address. */
    uint64_t omitted_slots; /**< Of a very large frame: slots of unknown use, left out. */
};

/** Reads the machine frame, which an inlined frame shares with those that it is inlined in. */
const struct jvmscope_frame_layout *jvmscope_read_frame_layout(const jvmscope_frame *frame,
                                                               jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS

/* Steps through a Java stack, which interpreted and compiled frames share, and C frames do not. */
#pragma once

#include "openj9/code/jit.h"

/* A place on the stack: the next frame to give. */
struct java_cursor {
    struct range stack;
    addr_t floor; /* the last frame's base, which the next one's lies above */
    addr_t pc, sp;
    addr_t j2i;           /* the base of the next interpreted frame that compiled code called */
    addr_t i2j;           /* the record of the next interpreted frame that called compiled code */
    addr_t helper_area;   /* where a helper or a native method saved compiled code's registers */
    addr_t decompilation; /* the next record of a return address that was replaced */

    /* Of an interpreted frame, or of one of the VM's own, which has a small number for a pc. */
    addr_t literals, arguments;

    /* Of a compiled frame. */
    bool compiled;
    addr_t pc_slot; /* where the pc was read from */
    addr_t base;    /* 0 when the frame has its usual size */
    struct registers registers;

    /* Of the top frame alone. */
    bool interrupted;
    bool inexact; /* the pc is unknown, or is one for which the compiler made no map */
};

struct java_frame {
    enum frame_kind kind;
    const struct j9_method *method;
    struct jit_body *body; /* NULL unless it is compiled */
    int32_t bci;           /* of an interpreted frame */
    addr_t pc, sp, base;
    addr_t arguments; /* the address of local 0; 0 when the frame has none in order */
    bool interrupted, inexact;
    bool unbuilt;            /* a compiled frame in its prologue or epilogue */
    bool decompiled;         /* will go on in the interpreter */
    bool called_by_compiled; /* of a frame that is not compiled itself */
    struct registers registers;
};

enum java_step {
    JAVA_STEP_FRAME,
    JAVA_STEP_HIDDEN,  /* a frame of the VM's own, with no method to show */
    JAVA_STEP_CALL_IN, /* the frames so far were called from C */
    JAVA_STEP_END,
    JAVA_STEP_BROKEN,
};

enum java_step java_stack_step(struct j9 *j9, struct java_cursor *cursor, struct java_frame *frame);

/* Each makes the cursor stand at one kind of frame. */
void stand_at_interpreted(struct java_cursor *cursor, addr_t literals, addr_t pc, addr_t arguments,
                          addr_t sp);
void stand_at_compiled(struct java_cursor *cursor, addr_t pc, addr_t sp);
void stand_at_i2j(struct j9 *j9, struct java_cursor *cursor);

bool is_call_in_pc(const struct j9 *j9, addr_t pc);
bool is_interpreter_return(const struct j9 *j9, addr_t pc);
/* The lowest address of a record that ends with a frame's base. */
static inline addr_t frame_record(addr_t base, uint64_t size)
{
    return base + WORD_SIZE - size;
}

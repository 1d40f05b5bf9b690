/* The walk over HotSpot's frames, which share the thread's stack with those of C code. */
#pragma once

#include "hotspot/gc/zgc.h"
#include "hotspot/stack/frames.h"

/* Where Java code last called out of itself, as the thread or a call back into Java records it. */
struct anchor {
    addr_t sp, fp, pc;
};

struct walker {
    struct hotspot *hs;
    struct walk *walk;
    struct anchor anchor; /* the next one down the stack; sp is 0 when there is none */
    /* The registers came from a Java callee or an anchor, so that this frame is whole. */
    bool at_call;
    struct stack_colours colours;
    bool has_deoptimized; /* the thread has, at some time */

    /* While in a virtual thread's frozen frames, which are in the heap: */
    addr_t chunk, chunk_bottom;
    enum reference_form form;
    addr_t carrier_sp,
        carrier_pc; /* where the carrier's own frames go on; 0 when there is no carrier */
};

/* Sets the registers of the next frame, leaving all others unknown. */
void walker_move(struct walker *walker, addr_t pc, addr_t sp, addr_t fp);
/* The same, to a frame whose fp is in the slot `link`, if that can be read. */
void walker_move_by_link(struct walker *walker, addr_t pc, addr_t sp, addr_t link);
struct frame *walker_add_stub(struct walker *walker, const struct blob *blob);
/* Adds a compiled frame, and before it those inlined into it. Only an exact one has values. */
void walker_add_compiled(struct walker *walker, struct site *site, bool exact, addr_t end);
/* `bcp` is a register's newer idea of the frame's bytecode pointer, or 0. */
enum vm_step step_interpreted(struct walker *walker, addr_t bcp);
/* False unless the thread is in the midst of turning a compiled frame into interpreted ones. */
bool step_deoptimizing(struct walker *walker, const struct blob *blob);

/* Whether Java code, or a call into it, could return to this pc. */
bool is_java_return(struct hotspot *hs, addr_t pc);
bool is_deopt_handler(const struct blob *blob, addr_t pc);

/* For a frame that may be half built or half gone. */
enum vm_step step_anywhere(struct walker *walker, struct site *site);

/* Moves to the top frozen frame of a virtual thread; false when it has none. */
bool enter_frozen_frames(struct walker *walker, addr_t virtual_thread);
enum vm_step leave_chunk(struct walker *walker);
enum vm_step step_return_barrier(struct walker *walker);
bool is_continuation_entry(const struct java_method *method);

void hotspot_walk_begin(struct vm *vm, struct walk *walk);
enum vm_step hotspot_walk_step(struct vm *vm, struct walk *walk);
bool hotspot_walk_resume(struct vm *vm, struct walk *walk);

#include "openj9/stack/running.h"

#include "openj9/cpu/linkage.h"
#include "openj9/stack/calls.h"
#include "vm/tracing.h"

enum {
    STEPS_TO_TRUST = 12,
    GLUE_SIZE = 32,        /* bytes of a routine that returns into the interpreter or out of it */
    ENTRY_LOOP_SIZE = 160, /* bytes of the assembly that calls the interpreter again and again */
    HELPER_SIZE = 4096,    /* bytes of a helper's assembly, which mostly saves registers */
    HELPER_PROLOGUE_SIZE = 16, /* in which it pops the return address and changes stacks */
    OPERAND_SLACK = 4,         /* slots that a call or a throw pushes beyond the method's maximum */
    MAX_ARGUMENT_SLOTS = 256,
    MAX_INTERPRETER_FRAME = 4096,
    MAX_SEARCH = 1 << 20,
};

struct search {
    struct j9 *j9;
    const struct running *running;
    struct java_cursor *cursor; /* the saved state, until something is accepted */
};

/* The two words of the interpreter's state that it keeps in memory. */
struct interpreter {
    addr_t arguments, literals;
};

/* Takes a guess if the frames below it follow on from one another. */
static bool accept(const struct search *search, const struct java_cursor *guess)
{
    struct java_cursor trial = *guess;
    struct java_frame frame;
    for (int i = 0; i < STEPS_TO_TRUST; i++) {
        enum java_step step = java_stack_step(search->j9, &trial, &frame);
        if (step == JAVA_STEP_BROKEN || step == JAVA_STEP_END)
            return false;
        if (step == JAVA_STEP_CALL_IN)
            break;
    }
    *search->cursor = *guess;
    return true;
}

static addr_t thread_word(const struct search *search, uint64_t offset)
{
    return j9_word(search->j9, search->running->thread, offset);
}

static bool is_near(addr_t start, addr_t pc, unsigned size)
{
    return start && pc - start < size;
}

/*
 * A method calls snippets of its own code that have no frame: one at its end leads to the
 * interpreter, and one just before an interface call leads to the callee.
 */
static bool in_snippet(struct j9 *j9, const struct jit_body *body, addr_t pc, addr_t sp)
{
    enum { SNIPPET_SIZE = 128 };
    addr_t return_address = j9_word(j9, sp, 0);
    addr_t callee = direct_callee(j9->vm.target, return_address);
    return sp % CALL_ALIGNMENT && jit_body_at(j9, return_address - 1) == body &&
           is_near(callee, pc, SNIPPET_SIZE) &&
           (callee > return_address || (callee > body->entry && pc < return_address));
}

/* A compiled frame that has made a call, perhaps one for which the compiler makes no map. */
static bool try_caller(const struct search *search, addr_t pc, addr_t sp, addr_t pc_slot)
{
    struct java_cursor guess = *search->cursor;
    stand_at_compiled(&guess, pc, sp);
    guess.pc_slot = pc_slot;
    guess.inexact = !is_interpreter_return(search->j9, pc);
    if (accept(search, &guess))
        return true;
    guess.base = sp; /* a prologue's call to grow the stack */
    const struct jit_body *body = jit_body_at(search->j9, pc - 1);
    return body && !in_snippet(search->j9, body, pc, sp) && accept(search, &guess);
}

static bool try_return_address(const struct search *search, addr_t slot)
{
    return try_caller(search, j9_word(search->j9, slot, 0), slot + WORD_SIZE, slot);
}

/* The glue that links a call pushes the arguments, over a return address into compiled code. */
static bool try_under_pushes(const struct search *search, addr_t sp)
{
    for (addr_t pushed = 1; pushed <= PUSHED_FOR_RECOMPILATION; pushed++) {
        addr_t slot = sp + pushed * WORD_SIZE;
        if (!is_interpreter_return(search->j9, j9_word(search->j9, slot, 0)) &&
            try_return_address(search, slot))
            return true;
    }
    return false;
}

/* Glue pops the return address, and keeps it in the thread. */
static bool try_popped(const struct search *search, uint64_t field, addr_t sp)
{
    return try_caller(search, thread_word(search, field), sp, 0);
}

static bool try_interrupted(const struct search *search, addr_t sp, addr_t base)
{
    const struct running *running = search->running;
    struct java_cursor guess = *search->cursor;
    stand_at_compiled(&guess, register_get(running->registers, search->j9->vm.cpu->pc), sp);
    guess.base = base;
    guess.registers = *running->registers;
    guess.interrupted = running->interrupted;
    guess.inexact = true;
    return accept(search, &guess);
}

static bool try_i2j(const struct search *search)
{
    struct java_cursor guess = *search->cursor;
    stand_at_i2j(search->j9, &guess);
    return accept(search, &guess);
}

static bool holds_operands(struct j9 *j9, const struct java_cursor *cursor, addr_t sp)
{
    const struct j9_method *method = j9_method_at(j9, cursor->literals);
    if (!method)
        return false;
    addr_t base = cursor->arguments - (addr_t)method->frame_slots * WORD_SIZE;
    addr_t bottom =
        frame_record(base, base == cursor->j2i ? j9->layout.j2i_frame_size : j9->layout.frame_size);
    return bottom - sp <= (addr_t)(method->java.max_stack + OPERAND_SLACK) * WORD_SIZE;
}

static bool is_special(const struct j9 *j9, addr_t pc)
{
    return pc <= j9->layout.pc_last_special || is_call_in_pc(j9, pc);
}

/* Compiled code saves only its sp, so the rest is current only if it agrees with that. */
static bool try_saved(const struct search *search)
{
    const struct java_cursor *saved = search->cursor;
    if (is_call_in_pc(search->j9, saved->pc) &&
        saved->arguments - saved->sp > (addr_t)MAX_ARGUMENT_SLOTS * WORD_SIZE)
        return false;
    return (is_special(search->j9, saved->pc) || holds_operands(search->j9, saved, saved->sp)) &&
           accept(search, saved);
}

/* The thread keeps the return address of the last helper that it entered, even once it has left. */
static addr_t last_helper(const struct search *search)
{
    return called_helper(search->j9, thread_word(search, search->j9->layout.thread_helper_return));
}

static bool try_in_helper(const struct search *search, addr_t pc, addr_t sp)
{
    addr_t helper = last_helper(search);
    return (!helper || is_near(helper, pc, HELPER_SIZE)) &&
           try_popped(search, search->j9->layout.thread_helper_return, sp);
}

static bool is_returning_to_interpreter(const struct j9 *j9, addr_t pc)
{
    LIST_EACH (entry, &j9->now.interpreter_returns)
        if (is_near(*entry, pc, GLUE_SIZE))
            return true;
    return false;
}

static bool in_entry_loop(struct j9 *j9, addr_t pc)
{
    return is_near(j9_word(j9, j9->java_vm, j9->layout.vm_interpreter_entry), pc, ENTRY_LOOP_SIZE);
}

/* The interpreter has just been entered or is about to be left, and has saved all that it has. */
static bool find_at_boundary(const struct search *search)
{
    const struct j9_layout *l = &search->j9->layout;
    addr_t sp = search->cursor->sp;
    uint64_t action = thread_word(search, l->thread_action);
    addr_t i2j_sp = j9_word(search->j9, search->cursor->i2j, l->i2j_sp);
    bool returned = (action == l->action_return || action == l->action_constructor_return) &&
                    i2j_sp - sp <= (addr_t)MAX_ARGUMENT_SLOTS * WORD_SIZE;
    return try_return_address(search, sp) || try_popped(search, l->thread_interpreter_return, sp) ||
           (returned && try_i2j(search)) || try_saved(search);
}

/* Its state is a C++ object in its own frame, which starts with the VM and the thread. */
static bool find_interpreter(const struct search *search, struct interpreter *interpreter)
{
    struct j9 *j9 = search->j9;
    const struct j9_layout *l = &j9->layout;
    const struct running *running = search->running;
    addr_t lowest = running->machine_sp - MAX_INTERPRETER_FRAME;
    if (running->callee)
        lowest = max_u64(lowest, running->callee->sp);
    for (addr_t object = running->machine_sp; object >= lowest && object; object -= WORD_SIZE) {
        *interpreter = (struct interpreter){j9_word(j9, object, l->interpreter_arguments),
                                            j9_word(j9, object, l->interpreter_literals)};
        if (j9_word(j9, object, l->interpreter_vm) == j9->java_vm &&
            j9_word(j9, object, l->interpreter_thread) == running->thread &&
            range_holds(search->cursor->stack, interpreter->arguments))
            return true;
    }
    return false;
}

/*
 * The bytecode pc and sp are variables of the interpreter, in registers that the C++ compiler
 * chose. They last across calls, so they are in preserved registers.
 */
static bool try_interpreting(const struct search *search, struct interpreter interpreter,
                             bool in_transition)
{
    struct j9 *j9 = search->j9;
    const struct frame *callee = search->running->callee;
    const struct j9_method *method = j9_method_at(j9, interpreter.literals);
    if (!method)
        return false;
    struct java_cursor guess = *search->cursor;
    stand_at_interpreted(&guess, interpreter.literals, 0, interpreter.arguments, 0);
    for (unsigned number = 0; number < j9->vm.cpu->register_count; number++) {
        uint64_t value;
        if (!(j9->vm.cpu->callee_saved & register_bit(number)) ||
            !packed_register(&callee->registers, number, &value))
            continue;
        if (value - method->bytecodes < method->java.code_size) {
            guess.inexact |= guess.pc && guess.pc != value;
            guess.pc = value;
        } else if (holds_operands(j9, &guess, value)) {
            guess.sp = value;
        }
    }
    guess.interrupted = callee->interrupted;
    if (!in_transition)
        return guess.pc && guess.sp && accept(search, &guess);

    /* In a call or a return, the pc or the sp may already be those of the other frame. */
    addr_t base = guess.arguments - (addr_t)method->frame_slots * WORD_SIZE;
    guess.inexact = true;
    guess.pc = guess.pc ? guess.pc : UINT64_MAX;
    guess.sp = frame_record(base, j9->layout.frame_size);
    if (accept(search, &guess))
        return true;
    /* On a return to compiled code, the thread forgets the frame before the interpreter does. */
    addr_t record = frame_record(base, j9->layout.j2i_frame_size);
    guess.j2i = base;
    return j9_word(j9, record, j9->layout.j2i_frame_previous) == search->cursor->j2i &&
           accept(search, &guess);
}

/* Compiled code has called the interpreter, which is building the frame. */
static bool try_entering(const struct search *search, struct interpreter interpreter)
{
    struct java_cursor guess = *search->cursor;
    stand_at_interpreted(&guess, 0, UINT64_MAX, guess.j2i, guess.j2i);
    return try_return_address(search, search->cursor->sp) ||
           (j9_word(search->j9, guess.j2i, 0) == interpreter.arguments && accept(search, &guess));
}

/* A native method that the interpreter runs itself. Its arguments lie right above its frame. */
static bool try_native_method(const struct search *search, struct interpreter interpreter)
{
    struct j9 *j9 = search->j9;
    for (uint32_t slots = 0; slots < MAX_ARGUMENT_SLOTS; slots++) {
        addr_t record = frame_record(interpreter.arguments - (addr_t)slots * WORD_SIZE,
                                     j9->layout.method_frame_size);
        const struct j9_method *method =
            j9_method_at(j9, j9_word(j9, record, j9->layout.method_frame_method));
        struct java_cursor guess = *search->cursor;
        stand_at_interpreted(&guess, 0, j9->layout.pc_native, interpreter.arguments, record);
        if (method && method->argument_slots == slots && accept(search, &guess))
            return true;
    }
    return false;
}

static bool find_in_interpreter(const struct search *search)
{
    const struct java_cursor *saved = search->cursor;
    const struct frame *callee = search->running->callee;
    struct interpreter interpreter;
    if (!callee || !find_interpreter(search, &interpreter))
        return find_at_boundary(search);
    if (try_interpreting(search, interpreter, false))
        return true;
    bool is_saved = interpreter.arguments == saved->arguments;
    if (is_saved && is_special(search->j9, saved->pc) && try_saved(search))
        return true;
    if (is_saved && interpreter.literals == saved->literals && find_at_boundary(search))
        return true;
    if (!j9_method_at(search->j9, interpreter.literals) && try_native_method(search, interpreter))
        return true;
    /* What it calls may push and pop frames, or move the stack, and keeps the thread up to date. */
    return (!callee->interrupted && try_saved(search)) || try_entering(search, interpreter) ||
           try_interpreting(search, interpreter, true);
}

/* A helper moves the thread's sp to a frame of its own before it sets the pc that says so. */
static bool try_helper_frame(const struct search *search)
{
    struct j9 *j9 = search->j9;
    const struct j9_layout *l = &j9->layout;
    struct java_cursor guess = *search->cursor;
    if (guess.pc == l->pc_resolve && accept(search, &guess))
        return true;
    addr_t end = guess.sp + l->resolve_frame_size;
    stand_at_interpreted(&guess, 0, l->pc_resolve, end - WORD_SIZE, guess.sp);
    return j9_word(j9, end - WORD_SIZE, 0) - end < WORD_SIZE && accept(search, &guess);
}

static bool find_on_c_stack(const struct search *search, addr_t pc)
{
    struct j9 *j9 = search->j9;
    const struct java_cursor *saved = search->cursor;
    if (in_entry_loop(j9, pc))
        return find_in_interpreter(search);
    if (jit_body_at(j9, pc))
        return (saved->pc == j9->layout.pc_compiled_jni && accept(search, saved)) ||
               try_interrupted(search, saved->sp, 0);
    if (is_returning_to_interpreter(j9, pc))
        return try_i2j(search);
    if (try_helper_frame(search) || try_in_helper(search, pc, saved->sp))
        return true;
    /* Under a helper that glue called, what the interpreter left is older than the glue's caller.
     */
    if (is_near(last_helper(search), pc, HELPER_SIZE) &&
        !jit_in_code_cache(j9, thread_word(search, j9->layout.thread_helper_return)))
        return try_return_address(search, saved->sp) || try_under_pushes(search, saved->sp);
    return find_at_boundary(search) || try_under_pushes(search, saved->sp);
}

struct return_search {
    const struct search *search;
    const struct jit_body *body;
    addr_t sp;
};

/* A path may run on past a call that never returns, so it must end with a size that makes sense. */
static enum trace_verdict visit_return(void *visitor, enum trace_event event,
                                       const struct trace *trace)
{
    const struct return_search *in = visitor;
    addr_t base = register_get(trace_registers(trace), in->search->j9->vm.cpu->sp) - WORD_SIZE;
    addr_t pushed = base - in->sp - in->body->frame_size;
    bool sensible = base == in->sp || pushed <= (addr_t)MAX_PUSHED_FOR_JNI * WORD_SIZE;
    return event == TRACE_RETURN && sensible && try_interrupted(in->search, in->sp, base)
               ? TRACE_DONE
               : TRACE_GO_ON;
}

/*
 * Following the code to a return is right anywhere. Failing that, the frame is whole if sp is
 * aligned as it is for a call. Old return addresses lie all over a frame, so the order matters.
 */
static bool find_in_body(const struct search *search, const struct jit_body *body, addr_t sp)
{
    struct range code = {body->warm.start, max_u64(body->warm.end, body->cold.end)};
    struct return_search in = {search, body, sp};
    if (trace_target(&search->j9->vm, search->running->registers, code, visit_return, &in) ||
        (sp % CALL_ALIGNMENT && try_interrupted(search, sp, sp)))
        return true;
    for (addr_t pushed = 0; pushed <= MAX_PUSHED_FOR_JNI; pushed++)
        if (try_interrupted(search, sp, sp + pushed * WORD_SIZE + body->frame_size))
            return true;
    return false;
}

static bool find_on_java_stack(const struct search *search, addr_t pc, addr_t sp)
{
    struct j9 *j9 = search->j9;
    const struct j9_layout *l = &j9->layout;
    const struct jit_body *body = jit_body_at(j9, pc);
    if (body && !in_snippet(j9, body, pc, sp))
        return find_in_body(search, body, sp);
    if (is_returning_to_interpreter(j9, pc))
        return try_i2j(search);
    /* Once it is popped, the return address of a caller that has no frame yet is at the top. */
    addr_t helper = last_helper(search);
    if (pc != helper && is_near(helper, pc, HELPER_PROLOGUE_SIZE) && try_in_helper(search, pc, sp))
        return true;
    bool leaving =
        in_entry_loop(j9, pc) || is_near(thread_word(search, l->thread_jump_target), pc, GLUE_SIZE);
    return try_return_address(search, sp) ||
           (leaving ? try_popped(search, l->thread_interpreter_return, sp)
                    : try_in_helper(search, pc, sp)) ||
           try_under_pushes(search, sp);
}

bool find_top_frame(struct j9 *j9, const struct running *running, struct java_cursor *cursor)
{
    if (!running->registers)
        return try_saved(&(struct search){j9, running, cursor});
    struct java_cursor top = *cursor;
    struct search search = {j9, running, &top};
    addr_t pc = register_get(running->registers, j9->vm.cpu->pc);
    addr_t sp = register_get(running->registers, j9->vm.cpu->sp);
    bool found = range_holds(top.stack, sp) ? find_on_java_stack(&search, pc, sp)
                                            : find_on_c_stack(&search, pc);
    /*
     * What an earlier call left behind passes for frames if their sizes lead to a real one. No
     * other guess is tried then: this one may have been right, and the next would leave out its
     * frames.
     */
    if (!found || (top.pc != pc && !calls_agree(j9, &top, STEPS_TO_TRUST)))
        return false;
    *cursor = top;
    return true;
}

/* The lowest address above which the stack is known to be in use. */
static addr_t search_start(const struct search *search)
{
    const struct running *running = search->running;
    addr_t sp = running->registers ? register_get(running->registers, search->j9->vm.cpu->sp) : 0;
    struct interpreter interpreter;
    if (range_holds(search->cursor->stack, sp))
        return sp;
    return find_interpreter(search, &interpreter) ? interpreter.arguments : search->cursor->sp;
}

bool find_any_frame(struct j9 *j9, const struct running *running, struct java_cursor *cursor)
{
    const struct j9_layout *l = &j9->layout;
    struct search search = {j9, running, cursor};
    addr_t start = align_up(search_start(&search), WORD_SIZE);
    for (addr_t slot = start; range_holds(cursor->stack, slot) && slot - start < MAX_SEARCH;
         slot += WORD_SIZE) {
        struct java_cursor guess = *cursor;
        stand_at_interpreted(&guess, j9_word(j9, slot, l->frame_literals),
                             j9_word(j9, slot, l->frame_pc), j9_word(j9, slot, l->frame_arguments),
                             slot + l->frame_size);
        guess.floor = slot;
        if ((guess.pc > l->pc_last_special && accept(&search, &guess)) ||
            try_return_address(&search, slot))
            return true;
    }
    return false;
}

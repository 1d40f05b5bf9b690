#include "openj9/stack/java_stack.h"

#include "openj9/cpu/linkage.h"

enum { SLOT_TAGS = 3, INVOKE_SIZE = 3 };

/* Before the call that it makes, or after. */
static bool is_at_call(addr_t call, addr_t pc)
{
    return call && (pc == call || pc == call + INVOKE_SIZE);
}

bool is_call_in_pc(const struct j9 *j9, addr_t pc)
{
    return is_at_call(j9->now.call_in_pc, pc);
}

bool is_interpreter_return(const struct j9 *j9, addr_t pc)
{
    LIST_EACH (entry, &j9->now.interpreter_returns)
        if (*entry == pc)
            return true;
    return false;
}

static addr_t untagged(addr_t slot)
{
    return slot & ~(addr_t)SLOT_TAGS;
}

void stand_at_interpreted(struct java_cursor *cursor, addr_t literals, addr_t pc, addr_t arguments,
                          addr_t sp)
{
    cursor->compiled = false;
    cursor->literals = literals;
    cursor->pc = pc;
    cursor->arguments = untagged(arguments);
    cursor->sp = untagged(sp);
    cursor->registers.known = 0;
}

void stand_at_compiled(struct java_cursor *cursor, addr_t pc, addr_t sp)
{
    cursor->compiled = true;
    cursor->pc = pc;
    cursor->sp = untagged(sp);
    cursor->pc_slot = cursor->base = 0;
}

void stand_at_i2j(struct j9 *j9, struct java_cursor *cursor)
{
    const struct j9_layout *l = &j9->layout;
    addr_t record = cursor->i2j;
    stand_at_interpreted(cursor, j9_word(j9, record, l->i2j_literals),
                         j9_word(j9, record, l->i2j_pc), j9_word(j9, record, l->i2j_arguments),
                         j9_word(j9, record, l->i2j_sp));
}

static void return_to_compiled(struct j9 *j9, struct java_cursor *cursor, addr_t pc_slot, addr_t sp)
{
    stand_at_compiled(cursor, j9_word(j9, pc_slot, 0), sp);
    cursor->pc_slot = pc_slot;
}

/* Bases only go up, and no walk passes over a frame that compiled code is known to have called. */
static bool reach(struct java_cursor *cursor, addr_t base)
{
    if (base <= cursor->floor || base % WORD_SIZE || !range_holds(cursor->stack, base) ||
        (cursor->j2i && base > cursor->j2i))
        return false;
    cursor->floor = base;
    cursor->interrupted = cursor->inexact = false;
    return true;
}

static void return_to_interpreted(struct j9 *j9, struct java_cursor *cursor, addr_t base)
{
    const struct j9_layout *l = &j9->layout;
    addr_t record = frame_record(base, l->frame_size);
    stand_at_interpreted(cursor, j9_word(j9, record, l->frame_literals),
                         j9_word(j9, record, l->frame_pc), j9_word(j9, record, l->frame_arguments),
                         max_u64(cursor->arguments, base) + WORD_SIZE);
}

static void leave_j2i_frame(struct j9 *j9, struct java_cursor *cursor, addr_t base)
{
    const struct j9_layout *l = &j9->layout;
    addr_t record = frame_record(base, l->j2i_frame_size);
    cursor->i2j = record + l->j2i_frame_i2j;
    cursor->j2i = j9_word(j9, record, l->j2i_frame_previous);
    return_to_compiled(j9, cursor, record + l->j2i_frame_return, j9_word(j9, base, 0));
    load_j2i_registers(j9->vm.target, record + l->j2i_frame_registers, &cursor->registers);
}

static bool is_invisible(struct j9 *j9, addr_t base)
{
    return has_flag(j9_word(j9, base, 0), j9->layout.frame_invisible);
}

static enum java_step step_interpreted(struct j9 *j9, struct java_cursor *cursor,
                                       struct java_frame *frame)
{
    /* Before Java 17, compiled code called a method handle through a frame with no method. */
    if (!cursor->literals && cursor->arguments == cursor->j2i && reach(cursor, cursor->j2i)) {
        leave_j2i_frame(j9, cursor, cursor->j2i);
        return JAVA_STEP_HIDDEN;
    }
    const struct j9_method *method = j9_method_at(j9, cursor->literals);
    if (!method)
        return JAVA_STEP_BROKEN;
    bool placeholder = is_at_call(j9->now.placeholder_pc, cursor->pc);
    uint64_t offset = cursor->pc - method->bytecodes;
    frame->kind = FRAME_INTERPRETED;
    frame->method = method;
    frame->bci = offset < method->java.code_size ? j9_standard_bci(j9, method, offset) : NO_BCI;
    frame->arguments = cursor->arguments;
    frame->base = cursor->arguments - (addr_t)method->frame_slots * WORD_SIZE;
    if ((frame->bci == NO_BCI && !placeholder && !cursor->inexact) || !reach(cursor, frame->base))
        return JAVA_STEP_BROKEN;
    if (frame->base == cursor->j2i)
        leave_j2i_frame(j9, cursor, frame->base);
    else
        return_to_interpreted(j9, cursor, frame->base);
    frame->called_by_compiled = cursor->compiled;
    return is_invisible(j9, frame->base) ? JAVA_STEP_HIDDEN : JAVA_STEP_FRAME;
}

static uint64_t words_pushed_for(const struct j9_layout *l, uint64_t kind)
{
    if (kind == l->resolve_data)
        return PUSHED_FOR_DATA;
    if (kind == l->resolve_static || kind == l->resolve_special)
        return PUSHED_FOR_STATIC_CALL;
    if (kind == l->resolve_virtual || kind == l->resolve_interface || kind == l->resolve_lookup)
        return PUSHED_FOR_VIRTUAL_CALL;
    return kind == l->resolve_recompilation ? PUSHED_FOR_RECOMPILATION : 0;
}

/* The frame of a helper that compiled code called. */
static enum java_step step_resolve(struct j9 *j9, struct java_cursor *cursor)
{
    const struct j9_layout *l = &j9->layout;
    addr_t record = cursor->sp + cursor->literals;
    addr_t base = record + l->resolve_frame_size - WORD_SIZE;
    uint64_t flags = j9_word(j9, record, l->resolve_frame_flags), kind = flags & l->resolve_kind;
    if (!has_flag(flags, l->from_resolve) || !reach(cursor, base))
        return JAVA_STEP_BROKEN;
    return_to_compiled(j9, cursor, record + l->resolve_frame_return,
                       j9_word(j9, base, 0) + words_pushed_for(l, kind) * WORD_SIZE);
    if (kind != l->resolve_data)
        load_helper_registers(j9->vm.target, cursor->helper_area, &cursor->registers);
    /* A prologue checks the stack before it builds the frame. */
    if (kind == l->resolve_overflow)
        cursor->base = cursor->sp;
    /* Here the address is that of a handler's first instruction. */
    cursor->interrupted = kind == l->resolve_catch;
    return JAVA_STEP_HIDDEN;
}

/* In a frame of the VM's own, a compiled caller's return address takes the place of a method. */
static void leave_special_frame(struct j9 *j9, struct java_cursor *cursor, addr_t base,
                                uint64_t flags)
{
    const struct j9_layout *l = &j9->layout;
    addr_t pc_slot = frame_record(base, l->frame_size) + l->frame_literals;
    if (has_flag(flags, l->from_compiled_jni)) {
        return_to_compiled(j9, cursor, pc_slot, base + WORD_SIZE);
    } else if (has_flag(flags, l->from_compiled)) {
        return_to_compiled(j9, cursor, pc_slot, j9_word(j9, base, 0));
        load_helper_registers(j9->vm.target, cursor->helper_area, &cursor->registers);
    } else {
        return_to_interpreted(j9, cursor, base);
    }
}

/* Its `literals` count the bytes that were pushed on top of its record. */
static enum java_step step_special(struct j9 *j9, struct java_cursor *cursor,
                                   struct java_frame *frame)
{
    const struct j9_layout *l = &j9->layout;
    uint64_t kind = cursor->pc;
    bool has_method = kind == l->pc_method || kind == l->pc_native || kind == l->pc_jni ||
                      kind == l->pc_compiled_jni;
    uint64_t size = has_method                  ? l->method_frame_size
                    : kind == l->pc_generic     ? l->special_frame_size
                    : kind == l->pc_method_type ? l->method_type_frame_size
                                                : ABSENT;
    addr_t record = cursor->sp + cursor->literals;
    frame->base = record + size - WORD_SIZE;
    addr_t address = has_method ? j9_word(j9, record, l->method_frame_method) : 0;
    frame->method = j9_method_at(j9, address);
    if (size == ABSENT || (address && !frame->method) || !reach(cursor, frame->base))
        return JAVA_STEP_BROKEN;

    uint64_t flags =
        j9_word(j9, frame_record(frame->base, l->special_frame_size), l->special_frame_flags);
    frame->kind = FRAME_NATIVE_METHOD;
    /* When the stack grows under a JNI method, the references that it was given stay behind. */
    if (kind != l->pc_compiled_jni && !has_flag(flags, l->jni_redirected))
        frame->arguments = cursor->arguments;
    leave_special_frame(j9, cursor, frame->base, flags);
    frame->called_by_compiled = cursor->compiled;
    /* Any other method here is one that the VM is preparing to call. */
    bool shown = frame->method && frame->method->java.access & ACCESS_NATIVE &&
                 !is_invisible(j9, frame->base);
    return shown ? JAVA_STEP_FRAME : JAVA_STEP_HIDDEN;
}

/* A frame that is to be decompiled returns to the VM, which has kept the real address. */
static bool undo_decompilation(struct j9 *j9, struct java_cursor *cursor)
{
    const struct j9_layout *l = &j9->layout;
    addr_t record = cursor->decompilation;
    if (!record || j9_word(j9, record, l->decompilation_pc_address) != cursor->pc_slot)
        return false;
    cursor->pc = j9_word(j9, record, l->decompilation_pc);
    cursor->decompilation = j9_word(j9, record, l->decompilation_next);
    return true;
}

static enum java_step step_compiled(struct j9 *j9, struct java_cursor *cursor,
                                    struct java_frame *frame)
{
    if (is_interpreter_return(j9, cursor->pc)) {
        stand_at_i2j(j9, cursor);
        return JAVA_STEP_HIDDEN;
    }
    frame->decompiled = undo_decompilation(j9, cursor);
    struct jit_body *body = jit_body_at(j9, cursor->pc - !cursor->interrupted);
    if (!body)
        return JAVA_STEP_BROKEN;
    frame->kind = body->method->java.access & ACCESS_NATIVE ? FRAME_NATIVE_METHOD : FRAME_COMPILED;
    frame->method = body->method;
    frame->body = body;
    frame->pc = cursor->pc;
    frame->base = cursor->base ? cursor->base : cursor->sp + body->frame_size;
    frame->unbuilt = frame->base - cursor->sp < body->frame_size;
    frame->registers = cursor->registers;
    if (!reach(cursor, frame->base))
        return JAVA_STEP_BROKEN;
    bool saved = !frame->unbuilt && !frame->interrupted;
    restore_compiled_registers(j9->vm.target, saved ? frame->base - body->save_area : 0,
                               body->saved_registers, &cursor->registers);
    return_to_compiled(j9, cursor, frame->base, frame->base + WORD_SIZE);
    return JAVA_STEP_FRAME;
}

enum java_step java_stack_step(struct j9 *j9, struct java_cursor *cursor, struct java_frame *frame)
{
    *frame = (struct java_frame){.bci = NO_BCI,
                                 .sp = cursor->sp,
                                 .interrupted = cursor->interrupted,
                                 .inexact = cursor->inexact};
    if (cursor->compiled)
        return step_compiled(j9, cursor, frame);
    if (is_call_in_pc(j9, cursor->pc)) {
        if (!reach(cursor, cursor->arguments))
            return JAVA_STEP_BROKEN;
        return_to_interpreted(j9, cursor, cursor->arguments);
        return JAVA_STEP_CALL_IN;
    }
    if (cursor->pc > j9->layout.pc_last_special)
        return step_interpreted(j9, cursor, frame);
    if (!cursor->pc)
        return cursor->stack.end - cursor->sp <= WORD_SIZE ? JAVA_STEP_END : JAVA_STEP_BROKEN;
    return cursor->pc == j9->layout.pc_resolve ? step_resolve(j9, cursor)
                                               : step_special(j9, cursor, frame);
}

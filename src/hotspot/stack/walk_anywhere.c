/*
 * Steps over a frame that was stopped at any instruction, or in a call that has no oop map. The
 * code is traced forward until it shows where the return address is, and that is then checked.
 */
#include "hotspot/stack/walk.h"

#include "vm/tracing.h"

struct search {
    struct walker *walker;
    const struct cpu *cpu;
    const struct port *port;
    unsigned sender_sp; /* the register */
    const struct blob *blob;
    bool in_bytecode, in_call_stub;
    addr_t start_fp;
    enum { NOTHING, BY_TAIL_JUMP, CALLER, SAME_FRAME } found;
    struct registers caller;
};

/* Java code preserves no register but fp. */
static register_mask frame_registers(const struct cpu *cpu)
{
    return register_bit(cpu->pc) | register_bit(cpu->sp) | register_bit(cpu->fp);
}

static bool propose(struct search *search, const struct trace *trace, addr_t pc, addr_t sp)
{
    if (!is_java_return(search->walker->hs, pc))
        return false;
    search->caller = *trace_registers(trace);
    search->caller.known &= frame_registers(search->cpu);
    register_set(&search->caller, search->cpu->pc, pc);
    register_set(&search->caller, search->cpu->sp, sp);
    return true;
}

/* `end` is just above the saved fp and the return address. */
static bool propose_frame(struct search *search, const struct trace *trace, addr_t end, addr_t sp)
{
    uint64_t pc, fp;
    if (!trace_load(trace, word_at(end, RETURN_ADDRESS_SLOT), &pc) ||
        !propose(search, trace, trace_unsigned(trace, pc), sp))
        return false;
    register_forget(&search->caller, search->cpu->fp);
    if (trace_load(trace, word_at(end, SAVED_FP_SLOT), &fp))
        register_set(&search->caller, search->cpu->fp, fp);
    return true;
}

/* A jump to an exception handler has the return address in a register, just popped off the stack.
 */
static bool propose_throw(struct search *search, const struct trace *trace, addr_t sp)
{
    enum { MOST_WORDS_POPPED = 2 };
    addr_t pc = register_get(trace_registers(trace), search->port->thrower);
    for (int word = 1; pc && word <= MOST_WORDS_POPPED; word++) {
        uint64_t popped;
        if (trace_load(trace, word_at(sp, -word), &popped) && popped == pc)
            return propose(search, trace, pc, sp);
    }
    return false;
}

/* A stub that jumps into the midst of a compiled method goes on in that method's frame. */
static bool propose_handler(struct search *search, const struct trace *trace, addr_t pc)
{
    const struct blob *blob = blob_at(search->walker->hs, pc);
    if (search->blob->kind != BLOB_STUB || !blob || blob->kind != BLOB_METHOD || pc <= blob->entry)
        return false;
    search->caller = *trace_registers(trace);
    search->caller.known &= frame_registers(search->cpu);
    return true;
}

/* An adapter has made room for the interpreter's arguments, and passes the old sp along. */
static addr_t sp_of_caller(struct search *search, const struct trace *trace, addr_t pc, addr_t sp)
{
    const struct site *caller = site_at(search->walker->hs, pc);
    addr_t old_sp = register_get(trace_registers(trace), search->sender_sp);
    return caller && caller->blob->method && old_sp > sp ? old_sp : sp + search->cpu->call_pushes;
}

/* A jump that leaves the frame behind throws, returns, or passes the call on to another callee. */
static bool propose_jump(struct search *search, const struct trace *trace, enum trace_event event)
{
    const struct registers *registers = trace_registers(trace);
    enum blob_kind kind = search->blob->kind;
    addr_t sp = register_get(registers, search->cpu->sp),
           pc = register_get(registers, search->cpu->pc);
    bool indirect = event == TRACE_INDIRECT_JUMP;
    if (indirect && kind != BLOB_ADAPTER && kind != BLOB_DISPATCH && !search->in_call_stub) {
        /* The interpreter's entry points are no return addresses, unless it is returning itself. */
        bool may_return =
            kind == BLOB_INTERPRETER || !range_holds(search->walker->hs->now.interpreter, pc);
        if (propose_throw(search, trace, sp) || (may_return && propose(search, trace, pc, sp)) ||
            propose_handler(search, trace, pc))
            return true;
    }
    pc = traced_return_address(&search->walker->hs->vm, trace);
    return propose(search, trace, pc,
                   kind == BLOB_ADAPTER && indirect ? sp_of_caller(search, trace, pc, sp)
                                                    : sp + search->cpu->call_pushes);
}

/* What `ret` pops is the caller, be it Java, another stub, or C code that keeps its registers. */
static bool propose_return(struct search *search, const struct trace *trace)
{
    struct hotspot *hs = search->walker->hs;
    const struct registers *registers = trace_registers(trace);
    addr_t pc = register_get(registers, search->cpu->pc),
           sp = register_get(registers, search->cpu->sp);
    bool is_leaf = !search->blob->method && !search->blob->frame_size;
    if (!(is_leaf && range_holds(hs->now.interpreter, pc)) && propose(search, trace, pc, sp))
        return true;
    if (!follows_call(&hs->vm, pc) && !in_code_cache(hs, pc))
        return false;
    search->caller = *registers;
    search->caller.known &= frame_registers(search->cpu) | (is_leaf ? hs->vm.cpu->callee_saved : 0);
    return true;
}

static enum trace_verdict found(struct search *search, bool proposed)
{
    if (proposed)
        search->found = CALLER;
    return proposed ? TRACE_DONE : TRACE_GO_ON;
}

static enum trace_verdict visit_code(void *visitor, enum trace_event event,
                                     const struct trace *trace)
{
    struct search *search = visitor;
    const struct blob *blob = search->blob;
    const struct registers *registers = trace_registers(trace);
    if (!register_known(registers, search->cpu->sp))
        return TRACE_GO_ON;
    if (event == TRACE_RETURN)
        return found(search, propose_return(search, trace));
    /* The frame is whole at a safepoint, and at a switch. */
    bool whole =
        event == TRACE_NEXT
            ? blob->frame_size &&
                  oop_map_at(search->walker->hs, blob, register_get(registers, search->cpu->pc))
            : blob->kind == BLOB_METHOD && event != TRACE_JUMP_OUT && !search->in_call_stub;
    addr_t end = register_get(registers, search->cpu->sp) + blob->frame_size;
    if (whole)
        return found(search, propose_frame(search, trace, end, end));
    /* Another path may be more certain, so the search goes on. */
    if (event != TRACE_NEXT && search->found == NOTHING && propose_jump(search, trace, event))
        search->found = BY_TAIL_JUMP;
    return TRACE_GO_ON;
}

/* In the interpreter, the question is only whether fp is the frame's yet, or still. */
static enum trace_verdict visit_interpreter(void *visitor, enum trace_event event,
                                            const struct trace *trace)
{
    struct search *search = visitor;
    const struct registers *registers = trace_registers(trace);
    addr_t fp = register_get(registers, search->cpu->fp),
           sp = register_get(registers, search->cpu->sp);
    uint64_t saved_fp, caller_sp = register_get(registers, search->sender_sp);
    addr_t caller_slot = word_at(fp, search->walker->hs->layout.slots.sender_sp);
    bool builds_frame = fp != search->start_fp &&
                        (search->port->reserves_operands ? fp > sp : fp == sp) &&
                        trace_load(trace, fp, &saved_fp) && saved_fp == search->start_fp;
    bool finishes_frame = search->port->reserves_operands && !search->in_bytecode &&
                          trace_has_stored(trace, caller_slot) &&
                          trace_load(trace, caller_slot, &caller_sp);
    if (builds_frame || finishes_frame)
        return found(search, propose_frame(search, trace, word_at(fp, -SAVED_FP_SLOT), caller_sp));
    if (fp != search->start_fp || event == TRACE_TABLE_JUMP) {
        search->found = SAME_FRAME;
        return TRACE_DONE;
    }
    if (event == TRACE_NEXT || !register_known(registers, search->cpu->sp))
        return TRACE_GO_ON;
    bool proposed = event == TRACE_RETURN
                        ? propose(search, trace, register_get(registers, search->cpu->pc), sp)
                        : search->found == NOTHING && propose_jump(search, trace, event);
    if (proposed)
        search->found = BY_TAIL_JUMP;
    return TRACE_GO_ON;
}

static enum vm_step move(struct search *search)
{
    struct walk *walk = search->walker->walk;
    addr_t sp = register_get(&walk->registers, search->cpu->sp);
    /* Code that has popped its return address, or an adapter, may be a little above its caller. */
    bool goes_down = register_get(&search->caller, search->cpu->sp) >= sp || walk->interrupted;
    if (search->found == NOTHING || !goes_down) {
        walk_incomplete(walk, "the caller of the code at " ADDR_FORMAT " (%s) cannot be found",
                        register_get(&walk->registers, search->cpu->pc), search->blob->name);
        return VM_STEP_STUCK;
    }
    addr_t pc = register_get(&search->caller, search->cpu->pc);
    const struct site *site = site_at(search->walker->hs, pc);
    walk->registers = search->caller;
    walk->interrupted = false;
    search->walker->at_call =
        site && search->blob->kind != site->blob->kind &&
        (site->blob->kind == BLOB_UPCALL || site->blob->kind == BLOB_CONTINUATION);
    return VM_STEP_MOVED;
}

/* As propose_frame, for a frame that is in memory already. */
static void take_stored_frame(struct search *search, struct reader *reader, addr_t end, addr_t sp)
{
    addr_t pc = read_return_address(search->walker->hs, reader, word_at(end, RETURN_ADDRESS_SLOT));
    search->caller.known = 0;
    register_set(&search->caller, search->cpu->pc, pc);
    register_set(&search->caller, search->cpu->sp, sp);
    addr_t fp;
    if (target_read(reader->target, word_at(end, SAVED_FP_SLOT), &fp, sizeof fp))
        register_set(&search->caller, search->cpu->fp, fp);
    search->found = !reader->failed && is_java_return(search->walker->hs, pc) ? CALLER : NOTHING;
}

/* fp is the new frame's, but its fixed slots are still being pushed, the caller's sp first. */
static bool propose_unfinished_frame(struct search *search)
{
    struct hotspot *hs = search->walker->hs;
    const struct registers *registers = &search->walker->walk->registers;
    addr_t fp = search->start_fp, sp = register_get(registers, search->cpu->sp);
    if (search->port->reserves_operands || sp <= word_at(fp, hs->layout.slots.monitor_top))
        return false;
    struct reader reader = hotspot_reader(hs);
    addr_t slot = word_at(fp, hs->layout.slots.sender_sp);
    take_stored_frame(search, &reader, word_at(fp, -SAVED_FP_SLOT),
                      sp <= slot ? read_pointer(&reader, slot)
                                 : register_get(registers, search->sender_sp));
    return true;
}

static enum vm_step step_in_interpreter(struct search *search)
{
    struct walker *walker = search->walker;
    struct hotspot *hs = walker->hs;
    const struct registers *registers = &walker->walk->registers;
    const struct codelet *codelet = codelet_at(hs, register_get(registers, search->cpu->pc));
    bool in_bytecode = search->in_bytecode = codelet && codelet->bytecode >= 0;
    trace_target(&hs->vm, registers, hs->now.interpreter, visit_interpreter, search);
    /* A bytecode that calls, or leaves for an interpreted caller, has a whole frame at fp. */
    bool stays = search->found == NOTHING || search->found == SAME_FRAME ||
                 (in_bytecode &&
                  range_holds(hs->now.interpreter, register_get(&search->caller, search->cpu->pc)));
    if (stays && (in_bytecode || !propose_unfinished_frame(search))) {
        bool own_frame = search->found != BY_TAIL_JUMP;
        return step_interpreted(
            walker, in_bytecode && own_frame ? register_get(registers, search->port->bcp) : 0);
    }
    walker_add_stub(walker, search->blob);
    return move(search);
}

static void add_method_frames(struct search *search, addr_t pc)
{
    struct walker *walker = search->walker;
    const struct blob *blob = search->blob;
    struct site near = {.blob = blob};
    /* A recorded position covers the instructions that lead up to it. */
    if (blob->kind == BLOB_METHOD && pc < blob->stubs)
        near = site_near(walker->hs, blob, walker->walk->interrupted ? pc + 1 : pc);
    walker_add_compiled(walker, &near, false, register_get(&search->caller, search->cpu->sp));
}

static void propose_whole_frame(struct search *search, addr_t sp)
{
    struct reader reader = hotspot_reader(search->walker->hs);
    addr_t end = sp + search->blob->frame_size;
    take_stored_frame(search, &reader, end, end);
}

static void find_caller(struct search *search, addr_t pc, bool in_handler)
{
    const struct blob *blob = search->blob;
    const struct registers *registers = &search->walker->walk->registers;
    addr_t sp = register_get(registers, search->cpu->sp);
    if (in_handler) {
        /* The handlers after a method's body run in its whole frame, and do not come back. */
        bool pushed_own_address = search->cpu->call_pushes && pc > blob->deopt_handlers[0] &&
                                  blob->deopt_handlers[0] > blob->handlers;
        propose_whole_frame(search, word_at(sp, pushed_own_address));
        return;
    }
    trace_target(&search->walker->hs->vm, registers, blob->code, visit_code, search);
    /* A stub that throws never returns, but fp shows whether its frame is whole. */
    if (search->found == NOTHING && blob->frame_size &&
        search->start_fp == word_at(sp + blob->frame_size, SAVED_FP_SLOT))
        propose_whole_frame(search, sp);
}

/* Among a method's stubs, only a trampoline loads its target. It jumps there next. */
static bool is_trampoline(struct vm *vm, addr_t pc)
{
    struct instruction load;
    return !vm->cpu->call_pushes &&
           ((instruction_at(vm, pc, &load) && load.memory) ||
            (instruction_at(vm, pc - vm->cpu->instruction_alignment, &load) && load.memory));
}

enum vm_step step_anywhere(struct walker *walker, struct site *site)
{
    const struct blob *blob = site->blob;
    const struct registers *registers = &walker->walk->registers;
    const struct cpu *cpu = walker->walk->cpu;
    const struct port *port = port_of(walker->hs);
    struct search search = {.walker = walker,
                            .cpu = cpu,
                            .port = port,
                            .sender_sp = port->sender_sp(walker->hs->layout.release),
                            .blob = blob,
                            .start_fp = register_get(registers, cpu->fp)};
    if (blob->kind == BLOB_INTERPRETER)
        return step_in_interpreter(&search);

    addr_t pc = register_get(registers, cpu->pc);
    bool in_stubs = blob->kind == BLOB_METHOD && pc >= blob->stubs;
    bool in_handler = in_stubs && pc >= blob->handlers;
    search.in_call_stub = in_stubs && !in_handler;
    find_caller(&search, pc, in_handler);

    if (search.in_call_stub) /* its own frame comes next, as the caller */
        walk_add_frame(walker->walk, FRAME_STUB)->stub_name =
            is_trampoline(&walker->hs->vm, pc) ? "trampoline" : "call to the interpreter";
    else if (blob->kind == BLOB_METHOD || blob->kind == BLOB_NATIVE_WRAPPER)
        add_method_frames(&search, pc);
    else
        walker_add_stub(walker, blob);
    return move(&search);
}

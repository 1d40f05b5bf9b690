/*
 * Steps over a frame that was stopped at any instruction, or in a call that has no oop map. The
 * code is traced forward until it shows where the return address is, and that is then checked.
 */
#include "hotspot/stack/walk.h"

#include "cpu/x86_64/x86_64.h"
#include "vm/tracing.h"

struct search {
    struct walker *walker;
    const struct blob *blob;
    addr_t start_fp;
    enum { NOTHING, BY_TAIL_JUMP, CALLER, SAME_FRAME } found;
    struct registers caller;
};

/* Java code preserves no register but rbp. */
static const uint64_t frame_registers = 1 << X86_RIP | 1 << X86_RSP | 1 << X86_RBP;

static bool propose(struct search *search, const struct trace *trace, addr_t pc, addr_t sp)
{
    if (!is_java_return(search->walker->hs, pc))
        return false;
    search->caller = *trace_registers(trace);
    search->caller.known &= frame_registers;
    register_set(&search->caller, X86_RIP, pc);
    register_set(&search->caller, X86_RSP, sp);
    return true;
}

/* `end` is just above the saved fp and the return address. */
static bool propose_frame(struct search *search, const struct trace *trace, addr_t end, addr_t sp)
{
    uint64_t pc, fp;
    if (!trace_load(trace, word_at(end, RETURN_ADDRESS_SLOT), &pc) ||
        !propose(search, trace, pc, sp))
        return false;
    register_forget(&search->caller, X86_RBP);
    if (trace_load(trace, word_at(end, SAVED_FP_SLOT), &fp))
        register_set(&search->caller, X86_RBP, fp);
    return true;
}

/* A jump to an exception handler has the return address in rdx, just popped off the stack. */
static bool propose_throw(struct search *search, const struct trace *trace, addr_t sp)
{
    enum { MOST_WORDS_POPPED = 2 };
    addr_t pc = register_get(trace_registers(trace), X86_RDX);
    for (int word = 1; word <= MOST_WORDS_POPPED; word++) {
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
    search->caller.known &= frame_registers;
    return true;
}

/* An adapter has made room for the interpreter's arguments, and passes the old sp in r13. */
static addr_t sp_of_caller(struct search *search, const struct trace *trace, addr_t pc, addr_t sp)
{
    const struct site *caller = site_at(search->walker->hs, pc);
    addr_t old_sp = register_get(trace_registers(trace), X86_R13);
    return caller && caller->blob->method && old_sp > sp ? old_sp : word_at(sp, 1);
}

/* A jump that leaves the frame behind throws, returns, or passes the call on to another callee. */
static bool propose_jump(struct search *search, const struct trace *trace, enum trace_event event)
{
    const struct registers *registers = trace_registers(trace);
    enum blob_kind kind = search->blob->kind;
    addr_t sp = register_get(registers, X86_RSP), pc = register_get(registers, X86_RIP);
    bool indirect = event == TRACE_INDIRECT_JUMP;
    if (indirect && kind != BLOB_ADAPTER && kind != BLOB_DISPATCH) {
        /* The interpreter's entry points are no return addresses, unless it is returning itself. */
        bool may_return =
            kind == BLOB_INTERPRETER || !range_holds(search->walker->hs->now.interpreter, pc);
        if (propose_throw(search, trace, sp) || (may_return && propose(search, trace, pc, sp)) ||
            propose_handler(search, trace, pc))
            return true;
    }
    return trace_load(trace, sp, &pc) &&
           propose(search, trace, pc,
                   kind == BLOB_ADAPTER && indirect ? sp_of_caller(search, trace, pc, sp)
                                                    : word_at(sp, 1));
}

/* What `ret` pops is the caller, be it Java, another stub, or C code that keeps its registers. */
static bool propose_return(struct search *search, const struct trace *trace)
{
    struct hotspot *hs = search->walker->hs;
    const struct registers *registers = trace_registers(trace);
    addr_t pc = register_get(registers, X86_RIP), sp = register_get(registers, X86_RSP);
    bool is_leaf = !search->blob->method && !search->blob->frame_size;
    if (!(is_leaf && range_holds(hs->now.interpreter, pc)) && propose(search, trace, pc, sp))
        return true;
    if (!follows_call(&hs->vm, pc) && !in_code_cache(hs, pc))
        return false;
    search->caller = *registers;
    search->caller.known &= frame_registers | (is_leaf ? hs->vm.cpu->callee_saved : 0);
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
    if (!register_known(registers, X86_RSP))
        return TRACE_GO_ON;
    if (event == TRACE_RETURN)
        return found(search, propose_return(search, trace));
    /* The frame is whole at a safepoint, and at a switch. */
    bool whole = event == TRACE_NEXT
                     ? blob->frame_size &&
                           oop_map_at(search->walker->hs, blob, register_get(registers, X86_RIP))
                     : blob->kind == BLOB_METHOD && event != TRACE_JUMP_OUT;
    addr_t end = register_get(registers, X86_RSP) + blob->frame_size;
    if (whole)
        return found(search, propose_frame(search, trace, end, end));
    /* Another path may be more certain, so the search goes on. */
    if (event != TRACE_NEXT && search->found == NOTHING && propose_jump(search, trace, event))
        search->found = BY_TAIL_JUMP;
    return TRACE_GO_ON;
}

/* In the interpreter, the question is only whether rbp is the frame's yet, or still. */
static enum trace_verdict visit_interpreter(void *visitor, enum trace_event event,
                                            const struct trace *trace)
{
    struct search *search = visitor;
    const struct registers *registers = trace_registers(trace);
    addr_t fp = register_get(registers, X86_RBP), sp = register_get(registers, X86_RSP);
    uint64_t saved_fp;
    bool builds_frame = fp != search->start_fp && fp == sp && trace_load(trace, fp, &saved_fp) &&
                        saved_fp == search->start_fp;
    if (builds_frame) /* a method's entry has the caller's sp in r13 */
        return found(search, propose_frame(search, trace, word_at(fp, -SAVED_FP_SLOT),
                                           register_get(registers, X86_R13)));
    if (fp != search->start_fp || event == TRACE_TABLE_JUMP) {
        search->found = SAME_FRAME;
        return TRACE_DONE;
    }
    if (event == TRACE_NEXT || !register_known(registers, X86_RSP))
        return TRACE_GO_ON;
    bool proposed = event == TRACE_RETURN
                        ? propose(search, trace, register_get(registers, X86_RIP), sp)
                        : search->found == NOTHING && propose_jump(search, trace, event);
    if (proposed)
        search->found = BY_TAIL_JUMP;
    return TRACE_GO_ON;
}

static enum vm_step move(struct search *search)
{
    struct walk *walk = search->walker->walk;
    addr_t sp = register_get(&walk->registers, X86_RSP);
    /* Code that has popped its return address, or an adapter, may be a little above its caller. */
    bool goes_down = register_get(&search->caller, X86_RSP) >= sp || walk->interrupted;
    if (search->found == NOTHING || !goes_down) {
        walk_incomplete(walk, "the caller of the code at " ADDR_FORMAT " (%s) cannot be found",
                        register_get(&walk->registers, X86_RIP), search->blob->name);
        return VM_STEP_STUCK;
    }
    addr_t pc = register_get(&search->caller, X86_RIP);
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
    addr_t pc = read_pointer(reader, word_at(end, RETURN_ADDRESS_SLOT));
    search->caller.known = 0;
    register_set(&search->caller, X86_RIP, pc);
    register_set(&search->caller, X86_RSP, sp);
    addr_t fp;
    if (target_read(reader->target, word_at(end, SAVED_FP_SLOT), &fp, sizeof fp))
        register_set(&search->caller, X86_RBP, fp);
    search->found = !reader->failed && is_java_return(search->walker->hs, pc) ? CALLER : NOTHING;
}

/* rbp is the new frame's, but its fixed slots are still being pushed, the caller's sp first. */
static bool propose_unfinished_frame(struct search *search)
{
    struct hotspot *hs = search->walker->hs;
    const struct registers *registers = &search->walker->walk->registers;
    addr_t fp = search->start_fp, sp = register_get(registers, X86_RSP);
    if (sp <= word_at(fp, hs->layout.slots.monitor_top))
        return false;
    struct reader reader = hotspot_reader(hs);
    addr_t slot = word_at(fp, hs->layout.slots.sender_sp);
    take_stored_frame(search, &reader, word_at(fp, -SAVED_FP_SLOT),
                      sp <= slot ? read_pointer(&reader, slot) : register_get(registers, X86_R13));
    return true;
}

static enum vm_step step_in_interpreter(struct search *search)
{
    struct walker *walker = search->walker;
    struct hotspot *hs = walker->hs;
    const struct registers *registers = &walker->walk->registers;
    const struct codelet *codelet = codelet_at(hs, register_get(registers, X86_RIP));
    trace_target(&hs->vm, registers, hs->now.interpreter, visit_interpreter, search);
    bool in_bytecode = codelet && codelet->bytecode >= 0;
    /* A bytecode that calls, or leaves for an interpreted caller, has a whole frame at rbp. */
    bool stays =
        search->found == NOTHING || search->found == SAME_FRAME ||
        (in_bytecode && range_holds(hs->now.interpreter, register_get(&search->caller, X86_RIP)));
    if (stays && (in_bytecode || !propose_unfinished_frame(search))) {
        bool own_frame = search->found != BY_TAIL_JUMP;
        return step_interpreted(walker,
                                in_bytecode && own_frame ? register_get(registers, X86_R13) : 0);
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
    if (blob->kind == BLOB_METHOD && pc >= blob->body && pc < blob->stubs)
        near = site_near(walker->hs, blob, walker->walk->interrupted ? pc + 1 : pc);
    walker_add_compiled(walker, &near, false, register_get(&search->caller, X86_RSP));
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
    addr_t sp = register_get(registers, X86_RSP);
    if (in_handler) {
        /* The handlers after a method's body run in its whole frame, and do not come back. */
        bool pushed_own_address =
            pc > blob->deopt_handlers[0] && blob->deopt_handlers[0] > blob->handlers;
        propose_whole_frame(search, word_at(sp, pushed_own_address));
        return;
    }
    trace_target(&search->walker->hs->vm, registers, blob->code, visit_code, search);
    /* A stub that throws never returns, but rbp shows whether its frame is whole. */
    if (search->found == NOTHING && blob->frame_size &&
        search->start_fp == word_at(sp + blob->frame_size, SAVED_FP_SLOT))
        propose_whole_frame(search, sp);
}

enum vm_step step_anywhere(struct walker *walker, struct site *site)
{
    const struct blob *blob = site->blob;
    const struct registers *registers = &walker->walk->registers;
    struct search search = {
        .walker = walker, .blob = blob, .start_fp = register_get(registers, X86_RBP)};
    if (blob->kind == BLOB_INTERPRETER)
        return step_in_interpreter(&search);

    addr_t pc = register_get(registers, X86_RIP);
    bool in_stubs = blob->kind == BLOB_METHOD && pc >= blob->stubs;
    bool in_handler = in_stubs && pc >= blob->handlers;
    find_caller(&search, pc, in_handler);

    if (in_stubs && !in_handler) /* its own frame comes next, as the caller */
        walk_add_frame(walker->walk, FRAME_STUB)->stub_name = "call to the interpreter";
    else if (blob->kind == BLOB_METHOD || blob->kind == BLOB_NATIVE_WRAPPER)
        add_method_frames(&search, pc);
    else
        walker_add_stub(walker, blob);
    return move(&search);
}

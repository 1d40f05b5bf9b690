/* Steps over whole frames: those that are stopped in a call. */
#include "hotspot/stack/walk.h"

#include "base/limits.h"
#include "hotspot/code/code_names.h"
#include "hotspot/metadata/methods.h"

/* The most that a live target is asked for at once; deeper stacks follow page by page. */
enum { STACK_PREFETCH_SIZE = 256 << 10 };

static addr_t sp_of(const struct walker *walker)
{
    return register_get(&walker->walk->registers, walker->walk->cpu->sp);
}

static addr_t fp_of(const struct walker *walker)
{
    return register_get(&walker->walk->registers, walker->walk->cpu->fp);
}

static addr_t pc_of(const struct walker *walker)
{
    return register_get(&walker->walk->registers, walker->walk->cpu->pc);
}

void walker_move(struct walker *walker, addr_t pc, addr_t sp, addr_t fp)
{
    struct registers *registers = &walker->walk->registers;
    registers->known = 0;
    register_set(registers, walker->walk->cpu->pc, pc);
    register_set(registers, walker->walk->cpu->sp, sp);
    register_set(registers, walker->walk->cpu->fp, fp);
    walker->walk->interrupted = false;
    walker->at_call = true;
}

/* Compiled code keeps its own values in fp, so a redacted capture lacks most of these slots. */
void walker_move_by_link(struct walker *walker, addr_t pc, addr_t sp, addr_t link)
{
    struct reader reader = hotspot_reader(walker->hs);
    addr_t fp = read_pointer(&reader, link);
    bool relative = walker->chunk && range_holds(walker->hs->now.interpreter, pc);
    walker_move(walker, pc, sp, relative ? word_at(link, (int64_t)fp) : fp);
    if (reader.failed)
        register_forget(&walker->walk->registers, walker->walk->cpu->fp);
}

static enum vm_step stuck(struct walker *walker, const char *what, addr_t address)
{
    walk_incomplete(walker->walk, "%s at " ADDR_FORMAT, what, address);
    return VM_STEP_STUCK;
}

/* `link` is the slot of the caller's fp, which the return address follows. */
static enum vm_step move_to_caller(struct walker *walker, addr_t link, addr_t sp)
{
    struct reader reader = hotspot_reader(walker->hs);
    addr_t pc = read_return_address(walker->hs, &reader, word_at(link, 1));
    if (reader.failed)
        return stuck(walker, "the stack cannot be read", reader.failed_at);
    if (sp <= sp_of(walker))
        return stuck(walker, "the stack is damaged: it leads upwards", link);
    walker_move_by_link(walker, pc, sp, link);
    return VM_STEP_MOVED;
}

static struct frame_context context_here(const struct walker *walker)
{
    return (struct frame_context){
        .colour = walker->chunk ? 0 : (uint16_t)zgc_frame_colour(&walker->colours, sp_of(walker)),
        .form = walker->chunk ? walker->form : REFERENCE_PLAIN,
        .dead_slots_may_be_zeroed = walker->has_deoptimized};
}

static struct frame *add_java_frame(struct walker *walker, enum frame_kind kind,
                                    const struct java_method *method, int32_t bci)
{
    bool is_native = method->access & ACCESS_NATIVE;
    struct frame *frame = walk_add_frame(walker->walk, is_native ? FRAME_NATIVE_METHOD : kind);
    frame->method = method;
    frame->bci = is_native ? NO_BCI : bci;
    return frame;
}

struct frame *walker_add_stub(struct walker *walker, const struct blob *blob)
{
    struct frame *frame = walk_add_frame(walker->walk, FRAME_STUB);
    frame->stub_name = stub_name(walker->hs, blob, frame_lookup_pc(frame));
    return frame;
}

/* All that is above the entry into a continuation ran in the virtual thread that is mounted. */
static void mark_virtual_frames(struct walk *walk)
{
    for (size_t i = 0; walk->thread && walk->thread->mounted && i < walk->frames.count; i++)
        walk->frames.items[i].in_virtual_thread = true;
}

void walker_add_compiled(struct walker *walker, struct site *site, bool exact, addr_t end)
{
    const struct blob *blob = site->blob;
    struct frame_context context = context_here(walker);
    context.site = exact ? site : NULL;
    if (blob->kind == BLOB_NATIVE_WRAPPER && is_continuation_entry(blob->method))
        mark_virtual_frames(walker->walk);
    int32_t first_bci = blob->osr_bci == NO_BCI ? 0 : blob->osr_bci;
    size_t count = max_u64(site->scopes.count, 1);
    for (size_t level = 0; level < count; level++) {
        const struct scope *scope = site->scopes.count ? &site->scopes.items[level] : NULL;
        struct frame *frame =
            add_java_frame(walker, level + 1 < count ? FRAME_INLINED : FRAME_COMPILED,
                           scope ? scope->method : blob->method, scope ? scope->bci : first_bci);
        frame->end = end;
        frame->tier = blob->tier;
        frame->osr = blob->osr_bci != NO_BCI && level + 1 == count;
        frame->approximate = blob->kind == BLOB_METHOD && !(exact && scope);
        context.level = (uint16_t)level;
        frame_set_context(frame, &context);
    }
}

enum vm_step step_interpreted(struct walker *walker, addr_t bcp)
{
    struct hotspot *hs = walker->hs;
    const struct interpreter_slots *slots = &hs->layout.slots;
    struct reader reader = hotspot_reader(hs);
    addr_t fp = fp_of(walker);
    const struct java_method *method =
        hotspot_method_at(&hs->vm, read_pointer(&reader, word_at(fp, slots->method)));
    if (!method || fp < sp_of(walker))
        return stuck(walker, "no interpreted frame can be read", fp);
    addr_t code = method_of(method)->code;
    if (bcp - code >= method->code_size)
        bcp = read_pointer(&reader, word_at(fp, slots->bcp));
    if (bcp < method->code_size && hs->now.heap.in_pause)
        bcp += code; /* JDK 8 turns the pointer into an index during a full collection */
    addr_t locals_end = word_at(read_frame_pointer(&reader, fp, slots->locals), 1);
    addr_t caller_sp = read_frame_pointer(&reader, fp, slots->sender_sp);
    if (reader.failed)
        return stuck(walker, "the stack cannot be read", reader.failed_at);
    if (bcp - code >= method->code_size && !(method->access & ACCESS_NATIVE))
        return stuck(walker, "an interpreted frame is damaged", fp);

    struct frame *frame = add_java_frame(walker, FRAME_INTERPRETED, method, (int32_t)(bcp - code));
    struct frame_context context = context_here(walker);
    context.fp = fp;
    frame_set_context(frame, &context);
    frame->end = max_u64(locals_end, word_at(fp, -SAVED_FP_SLOT));
    if (walker->chunk && locals_end >= walker->chunk_bottom)
        return leave_chunk(walker);
    /* An interpreted caller's sp is below the room for its operands, which this frame is in. */
    if (port_of(hs)->reserves_operands)
        caller_sp = max_u64(caller_sp, word_at(fp, -SAVED_FP_SLOT));
    return move_to_caller(walker, fp, caller_sp);
}

/* A stub that may be called between any two instructions saves all of its caller's registers. */
static void restore_saved_registers(struct walker *walker, struct site *site, addr_t sp)
{
    LIST_EACH (slot, site_slots(walker->hs, site)) {
        uint64_t value;
        if (slot->saved_register >= 0 && (unsigned)slot->saved_register != walker->walk->cpu->sp &&
            target_read(walker->hs->vm.target, sp + slot->offset, &value, sizeof value))
            register_set(&walker->walk->registers, (unsigned)slot->saved_register, value);
    }
}

static enum vm_step step_fixed_frame(struct walker *walker, struct site *site)
{
    const struct blob *blob = site->blob;
    addr_t sp = sp_of(walker), end = sp + blob->frame_size;
    if (blob->kind == BLOB_METHOD && !site->scopes.count)
        return stuck(walker, "the debug information of a compiled frame is damaged", site->pc);
    if (blob->method) {
        walker_add_compiled(walker, site, true, end);
    } else {
        struct frame *frame = walker_add_stub(walker, blob);
        frame->end = end;
        frame_set_context(frame, &(struct frame_context){.site = site});
    }
    if (walker->chunk && end >= word_at(walker->chunk_bottom, SAVED_FP_SLOT))
        return leave_chunk(walker);
    enum vm_step step = move_to_caller(walker, word_at(end, SAVED_FP_SLOT), end);
    if (step == VM_STEP_MOVED && !blob->method)
        restore_saved_registers(walker, site, sp);
    return step;
}

bool is_deopt_handler(const struct blob *blob, addr_t pc)
{
    return pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1];
}

/* The frame returns into a handler, and keeps the pc that it would have returned to. */
static enum vm_step step_deoptimized(struct walker *walker, const struct blob *blob)
{
    struct walk *walk = walker->walk;
    struct reader reader = hotspot_reader(walker->hs);
    addr_t pc =
        read_return_address(walker->hs, &reader, sp_of(walker) + (addr_t)blob->original_pc_offset);
    struct site *site = site_at(walker->hs, pc);
    if (!site || site->blob != blob || !site->oop_map)
        return stuck(walker, "a deoptimized frame has lost its pc", sp_of(walker));
    register_set(&walk->registers, walk->cpu->pc, pc);
    walk->interrupted = false;
    size_t first = walk->frames.count;
    enum vm_step step = step_fixed_frame(walker, site);
    for (size_t i = first; i < walk->frames.count; i++)
        walk->frames.items[i].deoptimized = true;
    return step;
}

bool step_deoptimizing(struct walker *walker, const struct blob *blob)
{
    const struct layout *layout = &walker->hs->layout;
    const struct vm_thread *thread = walker->walk->thread;
    struct reader reader = hotspot_reader(walker->hs);
    if (!ALL_PRESENT(layout->deopt_caller, layout->frame_size, layout->deopt_size,
                     layout->deopt_element_size, layout->deopt_element_bci))
        return false;
    addr_t array = thread ? read_field(&reader, thread->address, layout->thread_deoptimizing) : 0;
    uint64_t count = read_field(&reader, array, layout->deopt_frame_count);
    /* A frame record begins with sp and pc. */
    addr_t caller = array + layout->deopt_caller.value;
    addr_t link = caller + layout->port->frame_record_fp(layout->release, layout->frame_size.value);
    addr_t pc = read_return_address(walker->hs, &reader, word_at(caller, 1));
    addr_t sp = read_pointer(&reader, word_at(link, 1));
    if (reader.failed || count > MAX_INLINE_DEPTH || sp < sp_of(walker) ||
        !is_java_return(walker->hs, pc))
        return false;

    walker_add_stub(walker, blob);
    uint64_t size = layout->deopt_element_size.value;
    for (addr_t element = array + layout->deopt_size.value - size; count;
         count--, element += size) {
        const struct java_method *method = hotspot_method_at(
            &walker->hs->vm, read_field(&reader, element, layout->deopt_element_method));
        int64_t bci = read_signed_field(&reader, element, layout->deopt_element_bci);
        if (method)
            add_java_frame(walker, FRAME_INTERPRETED, method, bci < 0 ? 0 : (int32_t)bci)
                ->deoptimized = true;
        else
            walk_incomplete(walker->walk, "a frame that is being deoptimized cannot be read");
    }
    walker_move_by_link(walker, pc, sp, link);
    return true;
}

static struct anchor read_anchor(struct hotspot *hs, addr_t address)
{
    struct reader reader = hotspot_reader(hs);
    struct anchor anchor = {.sp = read_field(&reader, address, hs->layout.anchor_sp),
                            .fp = read_field(&reader, address, hs->layout.anchor_fp),
                            .pc = read_field(&reader, address, hs->layout.anchor_pc)};
    if (anchor.sp && !anchor.pc)
        anchor.pc = read_return_address(hs, &reader, word_at(anchor.sp, RETURN_ADDRESS_SLOT));
    return anchor;
}

/* The call stub is how C code calls Java. It holds the anchor of the Java frames further down. */
static enum vm_step step_call_stub(struct walker *walker)
{
    const struct layout *layout = &walker->hs->layout;
    struct reader reader = hotspot_reader(walker->hs);
    addr_t fp = fp_of(walker);
    struct frame *frame = walk_add_frame(walker->walk, FRAME_STUB);
    frame->stub_name = "call_stub";
    frame->end = word_at(fp, -SAVED_FP_SLOT);
    addr_t wrapper = read_pointer(&reader, word_at(fp, (int64_t)layout->call_wrapper_slot.value));
    walker->anchor = read_anchor(walker->hs, wrapper + layout->call_wrapper_anchor.value);
    enum vm_step step = move_to_caller(walker, fp, frame->end);
    const struct saved_by_call_stub *saved = layout->port->call_stub_saves;
    for (size_t i = 0; i < layout->port->call_stub_save_count && step == VM_STEP_MOVED; i++) {
        uint64_t value;
        if (target_read(reader.target, word_at(fp, saved[i].slot), &value, sizeof value))
            register_set(&walker->walk->registers, saved[i].number, value);
    }
    walker->at_call = false;
    return step;
}

static void read_upcall_anchor(struct walker *walker, const struct blob *blob)
{
    struct reader reader = hotspot_reader(walker->hs);
    const struct layout *layout = &walker->hs->layout;
    addr_t at = blob->address;
    /* Before it was exported, it was the last word of the stub's header. */
    uint64_t offset =
        layout->upcall_frame_data.present
            ? read_field(&reader, at, layout->upcall_frame_data)
            : read_u32(&reader, word_at(read_place(&reader, at, layout->blob_header_size, at), -1));
    walker->anchor = read_anchor(walker->hs, sp_of(walker) + offset);
}

bool is_java_return(struct hotspot *hs, addr_t pc)
{
    if (range_holds(hs->now.interpreter, pc) || (pc && pc == hs->now.call_stub_return))
        return true;
    const struct site *site = site_at(hs, pc);
    if (!site)
        return false;
    return (site->blob->method && (site->oop_map || is_deopt_handler(site->blob, pc))) ||
           site->blob->kind == BLOB_UPCALL || site->blob->kind == BLOB_CONTINUATION;
}

/*
 * Coming from C code, an anchor in this blob says that the frame is whole. Calls that cannot stop
 * for a collection set none, and C code also calls stubs that have nothing to do with the anchor.
 */
static struct site *take_anchor(struct walker *walker, struct site *site)
{
    struct anchor anchor = walker->anchor;
    struct site *anchored = anchor.sp >= sp_of(walker) ? site_at(walker->hs, anchor.pc) : NULL;
    if (walker->walk->interrupted || !anchored || anchored->blob != site->blob)
        return site;
    walker->anchor.sp = 0;
    if (site->blob->kind == BLOB_DEOPTIMIZER && anchor.fp)
        return site; /* it has aligned sp, so its frame is not of the usual size */
    register_set(&walker->walk->registers, walker->walk->cpu->sp, anchor.sp);
    if (anchor.fp)
        register_set(&walker->walk->registers, walker->walk->cpu->fp, anchor.fp);
    walker->at_call = true;
    return site->oop_map ? site : anchored;
}

enum vm_step hotspot_walk_step(struct vm *vm, struct walk *walk)
{
    struct hotspot *hs = hotspot_of(vm);
    struct walker *walker = walk->vm_state;
    addr_t pc = pc_of(walker);
    if (walker->at_call && range_holds(hs->now.interpreter, pc))
        return step_interpreted(walker, 0);
    if (pc && pc == hs->now.call_stub_return)
        return step_call_stub(walker);
    if (!walker->at_call && !in_code_cache(hs, pc))
        return VM_STEP_NOT_MINE;
    struct site *site = site_at(hs, pc);
    if (!site && blob_is_unreadable(hs, pc))
        return stuck(walker, "the VM's record cannot be read for the generated code", pc);
    /* C code may still call an upcall stub that has been freed, and its instructions stay. */
    walk->in_freed_code = !site && !walker->at_call;
    if (walk->in_freed_code)
        return VM_STEP_NOT_MINE;
    if (!site)
        return stuck(walker, "there is no generated code", pc);

    const struct blob *blob = site->blob;
    if (blob->kind == BLOB_METHOD && is_deopt_handler(blob, pc))
        return step_deoptimized(walker, blob);
    if (blob->kind == BLOB_DEOPTIMIZER && step_deoptimizing(walker, blob))
        return VM_STEP_MOVED;
    if (walker->at_call && blob->kind == BLOB_CONTINUATION)
        return step_return_barrier(walker);
    if (blob->kind == BLOB_CONTINUATION)
        walk_incomplete(walk, "a virtual thread's frames were being moved to the stack");
    if (walker->at_call && blob->kind == BLOB_UPCALL) {
        read_upcall_anchor(walker, blob);
        return step_anywhere(walker, site);
    }
    if (!walker->at_call)
        site = take_anchor(walker, site);
    if (walker->at_call && blob->kind == BLOB_INTERPRETER)
        return step_interpreted(walker, 0);
    if (site->oop_map && blob->frame_size && !walk->interrupted &&
        (walker->at_call || blob->kind != BLOB_DEOPTIMIZER))
        return step_fixed_frame(walker, site);
    return step_anywhere(walker, site);
}

void hotspot_walk_begin(struct vm *vm, struct walk *walk)
{
    struct hotspot *hs = hotspot_of(vm);
    struct walker *walker = walk->vm_state = ARENA_NEW(walk->scratch, struct walker);
    *walker = (struct walker){.hs = hs, .walk = walk, .has_deoptimized = hs->now.compiles};
    const struct vm_thread *thread = walk->thread;
    if (!thread || !thread->address)
        return;
    walker->anchor = read_anchor(hs, thread->address + hs->layout.thread_anchor.value);
    walker->colours = zgc_stack_colours(hs, thread->address);
    /* A thread keeps its last deoptimization's record. A virtual one may have had other carriers.
     */
    struct reader reader = hotspot_reader(hs);
    if (!thread->mounted &&
        !read_field(&reader, thread->address, hs->layout.thread_last_deoptimized) && !reader.failed)
        walker->has_deoptimized = false;
    addr_t sp = sp_of(walker);
    if (range_holds(thread->stack, sp))
        target_prefetch(vm->target,
                        (struct range){sp, min_u64(thread->stack.end, sp + STACK_PREFETCH_SIZE)});
}

/* Wrong unwind data can lead native frames up past the anchor. Those are no frames at all. */
static bool take_back_overshoot(struct walk *walk, addr_t anchor_sp)
{
    const struct frame *frames = walk->frames.items;
    size_t count = walk->frames.count;
    while (count && frames[count - 1].kind == FRAME_NATIVE && !frames[count - 1].interrupted &&
           frames[count - 1].sp >= anchor_sp)
        count--;
    if (!count || frames[count - 1].kind != FRAME_NATIVE || frames[count - 1].sp >= anchor_sp)
        return false;
    walk->frames.count = count;
    walk->frames.items[count - 1].end = 0;
    return true;
}

bool hotspot_walk_resume(UNUSED struct vm *vm, struct walk *walk)
{
    struct walker *walker = walk->vm_state;
    if (walk->thread && !walk->thread->address)
        return !walk->frames.count && !walker->chunk &&
               enter_frozen_frames(walker, walk->thread->object);
    struct anchor anchor = walker->anchor;
    walker->anchor.sp = 0;
    bool passed = walk->thread && range_holds(walk->thread->stack, sp_of(walker)) &&
                  anchor.sp < sp_of(walker);
    if (!anchor.sp || (passed && !take_back_overshoot(walk, anchor.sp)))
        return false;
    walker->chunk = 0;
    walker_move(walker, anchor.pc, anchor.sp, anchor.fp);
    if (!anchor.fp) /* compiled code records none */
        register_forget(&walk->registers, walk->cpu->fp);
    return true;
}

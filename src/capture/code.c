/* Keeps the code that frames are in, and what it takes to explain the words in their slots. */
#include "analysis/machine_code.h"
#include "analysis/whatis.h"
#include "capture/plan.h"

enum {
    CODE_MARGIN = 256, /* around a pc; and before generated code, where its header is */
    MAX_FUNCTION_SIZE = 1 << 22,
    SEARCH_MARGIN = 256,
};

static bool is_in_heap(void *vm, addr_t address)
{
    return ((struct vm *)vm)->ops->in_heap(vm, address);
}

/*
 * The search for the object around an address may pass over megabytes that hold none. Left out,
 * they hold none either, so only the search's two ends are kept.
 */
static addr_t find_object(struct plan *plan, addr_t address)
{
    struct vm *vm = plan->vm;
    plan->read.ignores = is_in_heap;
    plan->read.context = vm;
    addr_t object = vm->ops->object_around(vm, address);
    plan->read.ignores = NULL;
    target_record(vm->target, &plan->read);
    keep_range(plan, (struct range){address - SEARCH_MARGIN, address + WORD_SIZE});
    return object;
}

void keep_meaning(struct plan *plan, uint64_t word)
{
    static const thread_list no_threads;
    struct vm *vm = plan->vm;
    if (vm->ops->in_heap(vm, word) && !vm->ops->class_of(vm, word)) {
        addr_t object = find_object(plan, word);
        if (object)
            explain_address(vm, &no_threads, object);
        else
            explain_address(vm, &no_threads, vm->ops->decode_reference(vm, word));
    } else if (explain_word(vm, &no_threads, word).module) {
        want_name(plan, word);
    }
}

static void keep_blob(struct plan *plan, const struct code_blob *blob)
{
    if (!plan_add(plan, &plan->blobs, blob->ranges[0].start))
        return;
    keep_record(plan, blob->ranges[0].start - CODE_MARGIN, CODE_MARGIN);
    struct listing listing = list_blob(plan->vm, blob);
    LIST_EACH (line, &listing.lines)
        LIST_EACH (note, &line->notes)
            if (!note->name)
                want_name(plan, note->address);
}

static void keep_function(struct plan *plan, const struct frame *frame)
{
    struct native *native = plan->vm->native;
    addr_t pc = frame_lookup_pc(frame);
    struct range function;
    if (native_function_at(native, pc, &function) &&
        function.end - function.start <= MAX_FUNCTION_SIZE)
        keep_range(plan, function);
    if (want_name(plan, pc)) {
        plan_add(plan, &plan->modules_in_use, native_module_at(native, pc)->range.start);
        LIST_ADD(&plan->arena, &plan->native_frames, frame);
    }
}

void keep_code(struct plan *plan, const struct frame *frame)
{
    struct vm *vm = plan->vm;
    /* Turned over, so that no pc is taken for the start of a blob. */
    if (!frame->pc || !plan_add(plan, &plan->blobs, ~frame_lookup_pc(frame)))
        return;
    keep_range(plan, (struct range){frame->pc - CODE_MARGIN, frame->pc + CODE_MARGIN});
    const struct code_blob *blob = vm->ops->code_at(vm, frame_lookup_pc(frame));
    if (blob)
        keep_blob(plan, blob);
    else
        keep_function(plan, frame);
}

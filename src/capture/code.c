/* Keeps the code that frames are in, and what it takes to explain the words in their slots. */
#include "analysis/code/machine_code.h"
#include "analysis/memory/whatis.h"
#include "capture/plan.h"

enum {
    CODE_MARGIN = 256, /* around a pc; and before generated code, where its header is */
    MAX_FUNCTION_SIZE = 1 << 22,
    SEARCH_CHUNK = 64 << 10,
    MAX_SEARCH = 1 << 20, /* back from an address, for the start of its object */
};

static const thread_list no_threads;

static bool is_in_heap(void *vm, addr_t address)
{
    return ((struct vm *)vm)->ops->objects.in_heap(vm, address);
}

/* An object's class is in one of its first two words. */
static addr_t header_with_class_in(struct vm *vm, addr_t word)
{
    for (addr_t start = word; start >= word - WORD_SIZE; start -= WORD_SIZE)
        if (vm->ops->objects.class_of(vm, start))
            return start;
    return 0;
}

/*
 * Searches back from `address` for the nearest object. object_around alone would test every word;
 * this copies chunks and skips zeros, which often fill most of the distance.
 */
static addr_t last_object(struct vm *vm, addr_t floor, addr_t address)
{
    uint64_t words[SEARCH_CHUNK / WORD_SIZE];
    size_t chunk = TARGET_PAGE_SIZE;
    for (addr_t end = address + WORD_SIZE, start; end > floor; end = start, chunk = SEARCH_CHUNK) {
        start = max_u64(floor, (end - 1) & ~(chunk - 1));
        bool copied = target_copy(vm->target, start, words, end - start) == end - start;
        for (size_t i = (end - start) / WORD_SIZE; i-- > 0;) {
            addr_t word = start + i * WORD_SIZE;
            if (copied && !words[i])
                continue;
            if (!vm->ops->objects.in_heap(vm, word) ||
                !target_read(vm->target, word, words + i, WORD_SIZE))
                return 0;
            /* From here object_around has little to search, and it rejects false headers. */
            addr_t header = header_with_class_in(vm, word);
            if (header)
                return vm->ops->objects.object_around(vm, header);
        }
    }
    return 0;
}

/*
 * The search's heap reads are not recorded. A reader repeating it finds no object in missing
 * memory, so only the object at which it ends has to be kept.
 */
static void keep_last_object(struct plan *plan, addr_t floor, addr_t address)
{
    struct vm *vm = plan->vm;
    plan->read.ignores = is_in_heap;
    plan->read.context = vm;
    addr_t object = last_object(vm, floor, address);
    plan->read.ignores = NULL;
    target_record(vm->target, &plan->read);
    if (object)
        explain_address(vm, &no_threads, object);
}

/* Many plain numbers look like heap addresses, so take care to search no range twice. */
void keep_interior_objects(struct plan *plan)
{
    ranges_join(&plan->interior, 0);
    addr_t searched = 0;
    LIST_EACH (range, &plan->interior) {
        for (addr_t address = range->start; address < range->end; address += WORD_SIZE) {
            keep_last_object(plan, max_u64(searched, address - min_u64(address, MAX_SEARCH)),
                             address);
            searched = address + WORD_SIZE;
        }
    }
}

void keep_meaning(struct plan *plan, uint64_t word)
{
    struct vm *vm = plan->vm;
    if (vm->ops->objects.in_heap(vm, word) && !vm->ops->objects.class_of(vm, word)) {
        addr_t address = word - word % WORD_SIZE,
               encoded = vm->ops->objects.decode_reference(vm, word);
        LIST_ADD(&plan->arena, &plan->interior, (struct range){address, address + WORD_SIZE});
        if (vm->ops->objects.class_of(vm, encoded))
            explain_address(vm, &no_threads, encoded);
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

static bool name_frame(struct plan *plan, const struct frame *frame)
{
    const struct module *module = native_module_at(plan->vm->native, frame_lookup_pc(frame));
    if (module) {
        plan_add(plan, &plan->modules_in_use, module->range.start);
        want_site(plan, frame, false);
    }
    return want_name(plan, frame_lookup_pc(frame));
}

static void keep_function(struct plan *plan, const struct frame *frame)
{
    struct native *native = plan->vm->native;
    addr_t pc = frame_lookup_pc(frame);
    struct range function;
    if (native_function_at(native, pc, &function) &&
        function.end - function.start <= MAX_FUNCTION_SIZE)
        keep_range(plan, function);
    if (name_frame(plan, frame))
        LIST_ADD(&plan->arena, &plan->native_frames,
                 (struct frame){.pc = frame->pc, .interrupted = frame->interrupted});
}

void keep_code(struct plan *plan, const struct frame *frame)
{
    struct vm *vm = plan->vm;
    if (!frame->pc || !plan_add(plan, &plan->pcs, frame_lookup_pc(frame)))
        return;
    keep_range(plan, (struct range){frame->pc - CODE_MARGIN, frame->pc + CODE_MARGIN});
    const struct code_blob *blob = vm->ops->code.code_at(vm, frame_lookup_pc(frame));
    if (blob)
        keep_blob(plan, blob);
    else
        keep_function(plan, frame);
}

void keep_native_frames(struct plan *plan, const struct crash *crash)
{
    LIST_EACH (thread, &plan->threads)
        LIST_EACH (frame, &thread->frames)
            if (!frame->method && plan_add(plan, &plan->pcs, frame_lookup_pc(frame)))
                name_frame(plan, frame);
    bool faulted = crash->kind == CRASH_FAULT || crash->kind == CRASH_STACK_OVERFLOW;
    if (faulted && crash_frame(crash))
        keep_function(plan, crash_frame(crash));
}

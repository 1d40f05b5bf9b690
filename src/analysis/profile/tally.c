#include "analysis/profile/tally.h"

#include "base/text.h"

#include <stdlib.h>

/* False for a frame that says nothing: a hidden method, or a stub that others have called. */
static bool describe(struct vm *vm, const struct frame *frame, bool innermost,
                     struct hot_frame *hot)
{
    const struct java_method *method = frame->method;
    if (method) {
        *hot = (struct hot_frame){HOT_JAVA, method->holder->name, method->name,
                                  method->holder->source_file};
        return !method->hidden;
    }
    if (frame->kind == FRAME_STUB) {
        *hot = (struct hot_frame){.kind = HOT_STUB, .name = frame->stub_name};
        return innermost;
    }
    addr_t pc = frame->kind == FRAME_SIGNAL ? frame->pc : frame_lookup_pc(frame);
    const struct module *module = native_module_at(vm->native, pc);
    struct native_symbol symbol = {0};
    native_symbol_at(vm->native, pc, &symbol);
    *hot = (struct hot_frame){
        .kind = HOT_NATIVE, .name = symbol.name, .file = module ? module->name : NULL};
    return true;
}

static const char *copy(struct arena *arena, const char *text)
{
    return text ? arena_string(arena, text) : NULL;
}

static const struct hot_frame *intern(struct tally *tally, struct hot_frame frame)
{
    uint64_t key = hash_text(hash_text(hash_text(frame.kind, frame.class ?: ""), frame.name ?: ""),
                             frame.file ?: "");
    const struct hot_frame *known = map_get(&tally->frames, key);
    if (known)
        return known;
    struct arena *arena = tally->arena;
    frame = (struct hot_frame){frame.kind, copy(arena, frame.class), copy(arena, frame.name),
                               copy(arena, frame.file)};
    map_put(arena, &tally->frames, key, known = arena_copy(arena, &frame, sizeof frame));
    return known;
}

void count_sample(struct tally *tally, struct vm *vm, struct hot_thread *thread,
                  const frame_list *frames, bool incomplete)
{
    SCRATCH_ARENA(scratch);
    struct hot_stack sample = {.incomplete = incomplete};
    LIST_EACH (frame, frames) {
        struct hot_frame hot;
        if (describe(vm, frame, frame == frames->items, &hot))
            LIST_ADD(&scratch, &sample.frames, intern(tally, hot));
    }
    size_t size = sample.frames.count * sizeof(const struct hot_frame *);
    uint64_t key =
        hash_bytes((uintptr_t)thread + incomplete, (const char *)sample.frames.items, size);
    struct hot_stack *stack = map_get(&tally->stacks, key);
    if (!stack) {
        sample.frames.items = size ? arena_copy(tally->arena, sample.frames.items, size) : NULL;
        sample.frames.capacity = sample.frames.count;
        stack = arena_copy(tally->arena, &sample, sizeof sample);
        map_put(tally->arena, &tally->stacks, key, stack);
        LIST_ADD(tally->arena, &thread->stacks, stack);
    }
    stack->samples++;
    thread->samples++;
}

static int compare_stacks(const void *left, const void *right)
{
    const struct hot_stack *const *a = left, *const *b = right;
    return ((*a)->samples < (*b)->samples) - ((*a)->samples > (*b)->samples);
}

static int compare_threads(const void *left, const void *right)
{
    const struct hot_thread *const *a = left, *const *b = right;
    return ((*a)->cpu_seconds < (*b)->cpu_seconds) - ((*a)->cpu_seconds > (*b)->cpu_seconds);
}

void sort_profile(struct profile *profile)
{
    LIST_EACH (thread, &profile->threads)
        if ((*thread)->stacks.count)
            qsort((*thread)->stacks.items, (*thread)->stacks.count, sizeof(struct hot_stack *),
                  compare_stacks);
    if (profile->threads.count)
        qsort(profile->threads.items, profile->threads.count, sizeof(struct hot_thread *),
              compare_threads);
}

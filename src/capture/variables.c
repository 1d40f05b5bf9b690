/*
 * Keeps C variables. Their debug information is not read until the pause has ended, so each word
 * of a frame is taken for a pointer or a JNI value, and a little is kept of what it may lead to.
 */
#include "analysis/values/jni.h"
#include "analysis/values/values.h"
#include "base/runtime_code.h"
#include "capture/plan.h"
#include "vm/objects.h"

enum { POINTEE_SIZE = 256, POINTER_DEPTH = 2, FRAME_SLOTS = 1024, MAX_POINTEES = 4096 };

struct keeper {
    struct plan *plan;
    const struct thread *thread;
    struct map seen[POINTER_DEPTH];
};

void want_site(struct plan *plan, const struct frame *frame, bool with_variables)
{
    addr_t pc = frame_lookup_pc(frame);
    size_t *index = map_get(&plan->site_numbers, pc);
    if (!index) {
        index = arena_copy(&plan->arena, &plan->sites.count, sizeof *index);
        map_put(&plan->arena, &plan->site_numbers, pc, index);
        LIST_ADD(&plan->arena, &plan->sites, (struct wanted_site){.address = pc});
    }
    plan->sites.items[*index].with_variables |= with_variables;
}

static bool keep_jni_value(struct keeper *keeper, uint64_t word)
{
    struct vm *vm = keeper->plan->vm;
    uint32_t offset;
    struct jni_reference reference =
        find_jni_handle(vm, word, keeper->thread, &(thread_list){0}).reference;
    if (reference.kind && !reference.deleted)
        keep_root(keeper->plan, reference.object);
    return reference.kind || vm->ops->jni.method(vm, word) || vm->ops->jni.field(vm, word, &offset);
}

static void keep_pointee(struct keeper *keeper, uint64_t word, unsigned depth)
{
    struct plan *plan = keeper->plan;
    struct vm *vm = plan->vm;
    const struct mapping *mapping = target_mapping_at(vm->target, word);
    if (!mapping || !mapping->readable || vm->ops->objects.in_heap(vm, word) ||
        keeper->seen[depth].count == MAX_POINTEES || !plan_add(plan, &keeper->seen[depth], word) ||
        keep_jni_value(keeper, word))
        return;
    want_name(plan, word);
    struct range pointee = {word, min_u64(word + POINTEE_SIZE, mapping->range.end)};
    keep_range(plan, pointee);
    if (depth + 1 == POINTER_DEPTH || mapping->executable || word % WORD_SIZE)
        return;
    for (addr_t at = word; at < pointee.end && target_read(vm->target, at, &word, sizeof word);
         at += WORD_SIZE)
        keep_pointee(keeper, word, depth + 1);
}

static void keep_frame(struct keeper *keeper, const struct frame *frame)
{
    enum { RED_ZONE = 128 };
    struct vm *vm = keeper->plan->vm;
    uint64_t word;
    for (unsigned number = 0; number < vm->cpu->first_vector; number++)
        if (packed_register(&frame->registers, number, &word))
            keep_pointee(keeper, word, 0);
    addr_t end = min_u64(frame->end, frame->sp + (addr_t)FRAME_SLOTS * WORD_SIZE);
    for (addr_t at = frame->sp - (frame->interrupted ? RED_ZONE : 0);
         at < end && target_read(vm->target, at, &word, sizeof word); at += WORD_SIZE)
        keep_pointee(keeper, word, 0);
}

static void keep_thread(struct keeper *keeper, const struct thread *thread, size_t first, bool all)
{
    struct plan *plan = keeper->plan;
    struct native *native = plan->vm->native;
    addr_t thrown = pending_exception(plan->vm, thread);
    if (thrown) {
        throwable_text(plan->vm, thrown);
        keep_root(plan, live_reference(thrown));
    }
    keeper->thread = thread;
    for (size_t i = first; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        struct module *module =
            frame->kind == FRAME_NATIVE ? native_module_at(native, frame_lookup_pc(frame)) : NULL;
        if (!module || (!all && is_platform_library(module->name)))
            continue;
        want_site(plan, frame, true);
        keep_frame(keeper, frame);
    }
}

void keep_variables(struct plan *plan, const struct crash *crash)
{
    struct keeper keeper = {.plan = plan};
    if (plan->vm->lost)
        return;
    if (crash->thread)
        keep_thread(&keeper, crash->thread, crash->first_frame, true);
    LIST_EACH (thread, &plan->threads)
        keep_thread(&keeper, thread, 0, false);
}

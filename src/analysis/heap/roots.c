#include "analysis/heap/roots.h"

#include "analysis/values/scope.h"
#include "base/text.h"

enum { MAX_GUESSED_SLOTS = 4096 };

struct root_search {
    struct vm *vm;
    struct heap_roots *found;
    struct heap_root place; /* of the roots that are added next */
    struct arena *scratch;
    struct map seen; /* in this frame: objects, and scalar-replaced ones */
    bool lost_some;
};

static bool is_new(struct root_search *in, uint64_t key)
{
    bool known = map_get(&in->seen, key);
    map_put(in->scratch, &in->seen, key, in);
    return !known;
}

static void add_root(struct root_search *in, enum root_kind kind, addr_t object)
{
    /* OpenJ9's compiler puts some objects in frames, whose maps then cover their fields. */
    if (!object || !in->vm->ops->objects.in_heap(in->vm, object))
        return;
    struct heap_root root = in->place;
    root.kind = kind;
    root.object = object;
    LIST_ADD(&in->vm->arena, &in->found->roots, root);
}

static void add_value(struct root_search *in, enum root_kind kind, const struct java_value *value)
{
    const struct virtual_object *replaced = value->virtual_object;
    if (replaced && is_new(in, (uintptr_t)replaced)) {
        LIST_EACH (member, &replaced->members)
            add_value(in, kind, &member->value);
    } else if (value->type == JAVA_REFERENCE && value->status == VALUE_LIVE &&
               is_new(in, value->bits)) {
        add_root(in, kind, value->bits);
    }
}

static void add_locals(struct root_search *in, enum root_kind kind, const struct frame *frame)
{
    const struct scope *scope = frame_scope(in->vm, frame);
    for (uint32_t slot = 0; slot < frame->method->max_locals; slot++) {
        struct java_value value = frame_slot_value(in->vm, frame, scope, slot, JAVA_REFERENCE);
        LIST_EACH (variable, &scope->variables)
            if (variable->slot == slot && !variable->displaced)
                in->place.local = variable->name;
        add_value(in, kind, &value);
        in->place.local = NULL;
        /* Nothing says which of a native method's parameters are references. */
        in->lost_some |= value.status == VALUE_UNREADABLE && frame->kind != FRAME_NATIVE_METHOD;
    }
}

/* A compiler can keep two compressed references in one word. */
static void add_guess(struct root_search *in, uint64_t word)
{
    struct vm *vm = in->vm;
    const addr_t meanings[] = {vm->ops->objects.guess_object(vm, word, false),
                               vm->ops->objects.guess_object(vm, word, true),
                               vm->ops->objects.guess_object(vm, (uint32_t)word, true),
                               vm->ops->objects.guess_object(vm, word >> 32, true)};
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i] && is_new(in, meanings[i]))
            add_root(in, ROOT_FRAME, meanings[i]);
}

/* A stub that running code has called keeps that code's registers. */
static bool was_running(const struct thread *thread, const struct frame *frame)
{
    bool is_last = frame + 1 == thread->frames.items + thread->frames.count;
    if (frame->kind == FRAME_STUB && !is_last && frame[1].approximate)
        return true;
    return frame->kind != FRAME_INLINED && (frame->approximate || frame->interrupted);
}

/* No map describes a frame that was running, so whatever leads to an object counts. */
static void add_guesses(struct root_search *in, const struct frame *frame)
{
    in->found->in_flux = true;
    uint64_t word;
    for (unsigned number = 0; number < in->vm->cpu->register_count; number++)
        if (packed_register(&frame->registers, number, &word))
            add_guess(in, word);
    addr_t end = min_u64(frame->end, frame->sp + (addr_t)MAX_GUESSED_SLOTS * WORD_SIZE);
    for (addr_t slot = frame->sp; slot < end; slot += WORD_SIZE)
        if (target_read(in->vm->target, slot, &word, sizeof word))
            add_guess(in, word);
}

/* Once a callee has its frame the arguments are its own, and the collector may not update these. */
static uint32_t operands_in_use(struct vm *vm, const struct frame *frame, bool has_callee)
{
    const struct scope *scope = frame->method ? frame_scope(vm, frame) : NULL;
    if (!scope || !scope->point)
        return 0;
    return scope->call && has_callee ? scope->call->first_operand : scope->point->depth;
}

static void add_frame(struct root_search *in, const struct frame *frame, bool has_callee)
{
    struct vm *vm = in->vm;
    bool native = !frame->method || frame->kind == FRAME_NATIVE_METHOD;
    enum root_kind kind = native ? ROOT_JNI_LOCAL : ROOT_FRAME;
    value_list values = {0};
    frame_lock_list locks = {0};
    vm->ops->heap.frame_references(vm, frame, operands_in_use(vm, frame, has_callee), &values);
    if (frame->method) {
        add_locals(in, kind, frame);
        vm->ops->stacks.frame_locks(vm, frame, &locks);
    }
    LIST_EACH (value, &values)
        add_value(in, kind, value);
    LIST_EACH (lock, &locks) {
        add_value(in, kind, &lock->object);
        if (!lock->eliminated && lock->object.status == VALUE_LIVE)
            add_root(in, ROOT_MONITOR, lock->object.bits);
    }
}

/* The JVM's own dump has no registers, but a thread that it had stopped has all its Java frames. */
static bool has_all_java_frames(const struct vm *vm, const struct thread *thread)
{
    return !thread->stopped_because || (vm->forked_dump && !thread->os_thread &&
                                        !(thread->frames.count && thread->frames.items->outdated));
}

static void add_thread(struct root_search *in, const struct thread *thread)
{
    add_root(in, ROOT_THREAD, thread->object);
    in->lost_some = !has_all_java_frames(in->vm, thread);
    in->place.frame = 0;
    LIST_EACH (frame, &thread->frames) {
        if (frame->kind == FRAME_NATIVE || frame->kind == FRAME_SIGNAL)
            continue;
        SCRATCH_ARENA(scratch);
        in->scratch = &scratch;
        in->seen = (struct map){0};
        in->place.method = frame->method;
        add_frame(in, frame, frame > thread->frames.items && frame[-1].method);
        if (was_running(thread, frame))
            add_guesses(in, frame);
        /* A thread that waits does so in a native method, or is blocked. This one may allocate. */
        in->found->in_flux |= !in->place.frame && frame->method &&
                              frame->kind != FRAME_NATIVE_METHOD && thread->state &&
                              equals(thread->state, "RUNNABLE");
        in->place.frame += frame->method != NULL;
    }
    in->scratch = NULL;
    if (in->lost_some) {
        in->found->whole = false;
        warn_partial(
            in->vm->warnings,
            "the stack of \"%s\" cannot be read whole, so some of its roots may be missing",
            thread->name);
    }
}

static void add_vm_roots(struct root_search *in, const struct map *threads_by_record)
{
    vm_root_list roots = {0};
    if (!in->vm->ops->heap.roots(in->vm, &roots)) {
        in->found->whole = false;
        warn_partial(in->vm->warnings, "the JVM's own lists of references cannot be read whole, "
                                       "so some roots are missing");
    }
    LIST_EACH (root, &roots) {
        const struct thread *thread = map_get(threads_by_record, root->thread);
        in->place = (struct heap_root){
            .thread = thread ? (uint32_t)(thread - in->found->threads.items) : NO_INDEX,
            .frame = NO_INDEX};
        add_root(in, root->kind, root->object);
    }
}

const struct heap_roots *find_roots(struct vm *vm)
{
    SCRATCH_ARENA(scratch);
    struct heap_roots *found = ARENA_NEW(&vm->arena, struct heap_roots);
    struct root_search in = {.vm = vm, .found = found};
    struct map threads_by_record = {0};
    found->whole = true;
    found->threads = collect_threads(vm, true);
    LIST_EACH (thread, &found->threads) {
        if (!thread->java)
            continue;
        in.place = (struct heap_root){.thread = (uint32_t)(thread - found->threads.items),
                                      .frame = NO_INDEX};
        add_thread(&in, thread);
        /* A mounted virtual thread follows its carrier, and has the native method. */
        if (thread->vm_thread->address)
            map_put(&scratch, &threads_by_record, thread->vm_thread->address, thread);
    }
    add_vm_roots(&in, &threads_by_record);

    const class_list *classes = vm_classes(vm);
    found->whole &= !vm->caches.lacks_classes;
    found->classes = ARENA_ARRAY(&vm->arena, struct class_objects, classes->count);
    for (size_t i = 0; i < classes->count; i++)
        vm->ops->heap.class_objects(vm, classes->items[i], &found->classes[i]);
    return found;
}

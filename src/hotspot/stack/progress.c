#include "hotspot/stack/progress.h"

#include "base/text.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/gc/references.h"
#include "hotspot/metadata/classes.h"
#include "hotspot/stack/threads.h"
#include "java/opcodes.h"
#include "target/redaction.h"
#include "vm/members.h"

#include <fnmatch.h>

/* A thread that sleeps keeps the request until it wakes. */
static bool is_asked_to_stop(struct hotspot *hs, addr_t record)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    if (layout->thread_poll_word.present)
        return read_field(&reader, record, layout->thread_poll_word) & layout->poll_bit;
    /* gdb's cores leave out a page that cannot be read. */
    addr_t page = read_static(&reader, layout->polling_page);
    const struct mapping *mapping = target_mapping_at(hs->vm.target, page);
    return page && !(mapping && mapping->readable);
}

static bool are_all_asked_to_stop(struct hotspot *hs)
{
    if (!hs->now.requests_read) {
        hs->now.requests_read = hs->now.all_asked_to_stop = true;
        LIST_EACH (thread, java_threads(hs))
            hs->now.all_asked_to_stop &= is_asked_to_stop(hs, thread->address);
    }
    return hs->now.all_asked_to_stop;
}

static bool is_native_allocator(const struct java_method *method)
{
    const char *class = method->holder->name;
    return (equals(class, "java.lang.Runtime") && equals(method->name, "gc")) ||
           (equals(class, "java.lang.Object") && equals(method->name, "clone")) ||
           (equals(class, "java.lang.reflect.Array") && equals(method->name, "newArray"));
}

/*
 * The interpreter may be loading the class that another allocation names, which compiled code never
 * does. Its pc tells the instruction even in a redacted capture, which has no bytecode.
 */
static bool wants_memory(struct vm *vm, const struct frame *frame)
{
    if (frame->kind == FRAME_NATIVE_METHOD)
        return is_native_allocator(frame->method);
    if (frame->kind == FRAME_INTERPRETED) {
        const struct codelet *codelet = codelet_at(hotspot_of(vm), frame_lookup_pc(frame));
        return codelet && codelet->bytecode == OP_NEWARRAY;
    }
    const struct java_code *code =
        target_is_redacted(vm->target) ? NULL : vm_code(vm, frame->method);
    uint8_t opcode = code && (uint32_t)frame->bci < code->size ? code->bytes[frame->bci] : OP_NOP;
    return opcode == OP_NEW || opcode == OP_NEWARRAY || opcode == OP_ANEWARRAY ||
           opcode == OP_MULTIANEWARRAY;
}

static enum thread_place why_blocked(struct hotspot *hs, const frame_list *frames)
{
    const struct frame *frame = frames ? innermost_java_frame(frames) : NULL;
    if (!frame)
        return PLACE_WAITING;
    const char *stub = frame > frames->items ? frame[-1].stub_name : NULL;
    if ((stub && strstr(stub, "new_")) || wants_memory(&hs->vm, frame))
        return PLACE_COLLECTION;
    /* The VM's own services wait in native methods. */
    if (frame->kind == FRAME_NATIVE_METHOD || !are_all_asked_to_stop(hs))
        return PLACE_WAITING;
    return hs->now.heap.in_pause ? PLACE_COLLECTION : PLACE_SAFEPOINT;
}

struct thread_progress hotspot_thread_progress(struct vm *vm, addr_t record,
                                               const frame_list *frames)
{
    enum { MOST_NESTED = 1 << 16 };
    struct hotspot *hs = hotspot_of(vm);
    struct reader reader = hotspot_reader(hs);
    uint64_t state = read_field(&reader, record, hs->layout.thread_state);
    uint64_t depth = read_field(&reader, record, hs->layout.thread_critical_depth);
    struct thread_progress progress = {.in_critical = depth && depth < MOST_NESTED};
    if (state == THREAD_IN_NATIVE) {
        progress.place = PLACE_NATIVE;
    } else if (state == THREAD_BLOCKED) {
        progress.place = why_blocked(hs, frames);
    } else if (state > THREAD_IN_NATIVE && state <= THREAD_BLOCKED + 1) {
        progress.place = PLACE_JAVA;
        progress.late =
            (state == THREAD_IN_JAVA || state == THREAD_IN_VM) && is_asked_to_stop(hs, record);
    }
    return progress;
}

/* The classes that some thread is initializing. */
static const class_list *unfinished_classes(struct hotspot *hs)
{
    if (hs->now.unfinished_read)
        return &hs->now.unfinished;
    hs->now.unfinished_read = true;
    const struct layout *layout = &hs->layout;
    LIST_EACH (class, vm_classes(&hs->vm)) {
        struct reader reader = hotspot_reader(hs);
        if (!(*class)->element_type &&
            read_field(&reader, (*class)->address, layout->klass_state) ==
                read_constant(&reader, layout->klass_initializing) &&
            !reader.failed)
            LIST_ADD(&hs->vm.arena, &hs->now.unfinished, *class);
    }
    return &hs->now.unfinished;
}

/* The field of the Class object that holds the lock goes by another name in each release. */
static bool has_init_lock(struct hotspot *hs, const struct java_class *class, addr_t lock)
{
    addr_t mirror = live_object(class_mirror(hs, class));
    const struct java_class *of_mirrors = object_class(&hs->vm, mirror);
    if (!of_mirrors)
        return false;
    struct members members = members_of(&hs->vm, mirror, of_mirrors, REFERENCE_MEMBERS);
    for (struct java_value value; next_member(&hs->vm, &members, &value);)
        if (value_reference(value) == lock)
            return true;
    return false;
}

/* A word of the thread's record that the tables leave out has the class that it awaits. */
static bool is_named_by_record(struct hotspot *hs, const struct java_class *class, addr_t record)
{
    struct target *target = hs->vm.target;
    for (addr_t at = record; at < record + hs->layout.thread_size.value; at += WORD_SIZE)
        if (target_preview_word(target, at) == class->address)
            return target_confirm(target, at, WORD_SIZE);
    return false;
}

bool hotspot_awaited_class(struct vm *vm, const struct vm_thread *thread,
                           struct awaited_class *awaited)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct java_class *lock_class = object_class(vm, thread->waiting_on);
    bool has_lock = lock_class && lock_class->element_type == JAVA_INT;
    if (!has_lock && (thread->waiting_on || !hs->layout.may_lack_init_lock))
        return false;
    LIST_EACH (class, unfinished_classes(hs)) {
        struct reader reader = hotspot_reader(hs);
        addr_t initializer = read_field(&reader, (*class)->address, hs->layout.klass_initializer);
        if (initializer != thread->address &&
            (has_lock ? has_init_lock(hs, *class, thread->waiting_on)
                      : is_named_by_record(hs, *class, thread->address))) {
            *awaited = (struct awaited_class){*class, initializer};
            return true;
        }
    }
    return false;
}

/* 0 if there is none, with the reader failed if that is not certain. */
static addr_t subclass_named(struct hotspot *hs, struct reader *reader, addr_t klass,
                             const char *name)
{
    enum { MOST_SUBCLASSES = 1 << 12 };
    klass = read_field(reader, klass, hs->layout.klass_subklass);
    for (int i = 0; klass && i < MOST_SUBCLASSES; i++) {
        const struct java_class *class = hotspot_class_at(&hs->vm, klass);
        if (class && equals(class->name, name))
            return klass;
        klass = read_field(reader, klass, hs->layout.klass_next_sibling);
    }
    reader_fail(reader, klass);
    return 0;
}

bool hotspot_may_have_virtual_threads(struct vm *vm)
{
    struct hotspot *hs = hotspot_of(vm);
    const vm_thread_list *threads = java_threads(hs);
    if (!hs->layout.thread_virtual_object.present || !threads->count)
        return false;
    const struct java_class *class = object_class(vm, threads->items[0].object);
    while (class && !equals(class->name, "java.lang.Thread"))
        class = class->super;
    struct reader reader = hotspot_reader(hs);
    addr_t base =
        subclass_named(hs, &reader, class ? class->address : 0, "java.lang.BaseVirtualThread");
    addr_t klass = subclass_named(hs, &reader, base, "java.lang.VirtualThread");
    return read_field(&reader, klass, hs->layout.klass_state) >
               read_constant(&reader, hs->layout.klass_linked) ||
           reader.failed;
}

/* Classes are unloaded only by a collection. Code takes its room from the top, or a free block. */
uint64_t hotspot_code_epoch(struct vm *vm)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    uint64_t epoch =
        read_field(&reader, read_static(&reader, layout->collected_heap), layout->heap_collections);
    LIST_EACH (heap, &hs->now.code_heaps) {
        uint64_t words[] = {
            read_field(&reader, heap->address, layout->compiler.heap_top_segment),
            read_field(&reader, heap->address, layout->compiler.heap_free_list),
            read_field(&reader, heap->address, layout->compiler.heap_free_segments)};
        epoch = hash_bytes(epoch, (const char *)words, sizeof words);
    }
    return epoch;
}

/* The serial collector runs on the VM's own thread, which does little else. */
bool hotspot_is_collecting(UNUSED struct vm *vm, const char *thread_name, bool is_java,
                           UNUSED const frame_list *frames)
{
    static const char *const names[] = {
        "GC Thread#*",  "GC task thread#*", "G1 *",        "Gang worker#*", "Concurrent Mark*",
        "CMS *",        "Shenandoah*",      "[XZ]Worker*", "[XZ]Driver*",   "[XZ]Director",
        "[XZ]Unmapper", "[XZ]Uncommitter*", "ParGC *",     "VM Thread"};
    for (size_t i = 0; !is_java && i < COUNT_OF(names); i++)
        if (fnmatch(names[i], thread_name, 0) == 0)
            return true;
    return false;
}

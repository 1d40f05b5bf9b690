#include "openj9/stack/monitors.h"

#include "base/limits.h"
#include "base/text.h"
#include "java/bytecode.h"
#include "openj9/gc/objects.h"
#include "openj9/stack/threads.h"
#include "vm/objects.h"

enum { MAX_MONITOR_TABLES = 1 << 12, MAX_TABLE_STEPS = 1 << 24 };

/* A node is a J9ObjectMonitor, and ends with the address of the next. */
static bool read_table(struct j9 *j9, addr_t table, size_t *steps)
{
    const struct j9_layout *l = &j9->layout;
    struct reader reader = j9_reader(j9);
    uint32_t count = read_u32(&reader, table + l->table_bucket_count);
    uint64_t link = read_u32(&reader, table + l->table_node_size) - WORD_SIZE;
    addr_t buckets = read_pointer(&reader, table + l->table_buckets);
    for (uint32_t i = 0; i < count && !reader.failed && ++*steps < MAX_TABLE_STEPS; i++) {
        addr_t node = read_pointer(&reader, buckets + (addr_t)i * WORD_SIZE);
        for (; node && ++*steps < MAX_TABLE_STEPS; node = read_pointer(&reader, node + link)) {
            addr_t monitor = read_pointer(&reader, node + l->object_monitor_monitor);
            addr_t object = read_pointer(&reader, monitor + l->monitor_object);
            if (!map_get(&j9->now.table_monitors, object))
                map_put(&j9->vm.arena, &j9->now.table_monitors, object,
                        arena_copy(&j9->vm.arena, &node, sizeof node));
        }
    }
    return !reader.failed && *steps < MAX_TABLE_STEPS;
}

static bool read_tables(struct j9 *j9)
{
    addr_t tables = j9_word(j9, j9->java_vm, j9->layout.vm_monitor_tables);
    uint64_t count = j9_word(j9, j9->java_vm, j9->layout.vm_monitor_table_count);
    size_t steps = 0;
    bool whole = count && count <= MAX_MONITOR_TABLES;
    for (uint64_t i = 0; i < count && whole; i++)
        whole = read_table(j9, j9_word(j9, tables, i * WORD_SIZE), &steps);
    return whole;
}

/* An object that has no lock word, an array for one, borrows one from a table when it needs to. */
static bool read_lock_word(struct j9 *j9, addr_t object, uint64_t *word)
{
    const struct java_class *class = j9_class_of(&j9->vm, object);
    if (!class)
        return false;
    addr_t address = object + j9_class_of_java(class)->lock_offset;
    if (j9_class_of_java(class)->lock_offset == ABSENT) {
        if (!j9->now.table_monitors_read)
            j9->now.table_monitors_whole = read_tables(j9);
        j9->now.table_monitors_read = true;
        const addr_t *monitor = map_get(&j9->now.table_monitors, object);
        *word = 0;
        if (!monitor)
            return j9->now.table_monitors_whole;
        address = *monitor + j9->layout.object_monitor_lock_word;
    }
    struct reader reader = j9_reader(j9);
    *word = read_uint(&reader, address, j9->now.heap.reference_size);
    return !reader.failed;
}

/* A word that is reserved for a thread, or that may come to be, names it even while unlocked. */
static addr_t flat_owner(const struct j9_layout *l, uint64_t word)
{
    bool held = has_flag(word, l->lock_learning)   ? has_flag(word, l->lock_learning_count)
                : has_flag(word, l->lock_reserved) ? has_flag(word, l->lock_count)
                                                   : true;
    return held ? word & ~l->lock_bits : 0;
}

/* A virtual thread that unmounts inflates its monitors, and hands them to its continuation. */
static addr_t unmounted_owner(struct j9 *j9, addr_t object_monitor)
{
    const struct j9_layout *l = &j9->layout;
    addr_t continuation = j9_word(j9, object_monitor, l->object_monitor_continuation);
    if (!continuation || l->continuation_thread == ABSENT)
        return 0;
    return value_reference(
        j9_word_value(j9, continuation + l->continuation_thread, JAVA_REFERENCE));
}

bool j9_monitor_owner(struct vm *vm, addr_t object, addr_t *owner)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    struct reader reader = j9_reader(j9);
    uint64_t word;
    if (!read_lock_word(j9, object, &word))
        return false;
    /* An inflated monitor names the thread by its record in the port layer. */
    bool inflated = has_flag(word, l->lock_inflated);
    addr_t holder = flat_owner(l, word);
    if (inflated) {
        addr_t monitor = read_pointer(&reader, word - l->lock_inflated + l->object_monitor_monitor);
        holder = read_pointer(&reader, monitor + l->monitor_owner);
    }
    *owner = 0;
    if (!holder)
        return !reader.failed;
    LIST_EACH (thread, j9_thread_addresses(j9))
        if (holder == (inflated ? j9_word(j9, *thread, l->thread_os) : *thread))
            *owner = value_reference(j9_word_value(j9, *thread + l->thread_object, JAVA_REFERENCE));
    if (!*owner && inflated)
        *owner = unmounted_owner(j9, word - l->lock_inflated);
    return *owner;
}

/* The object stays in `blocker` after the thread has got it, but the monitor is cleared. */
void j9_unmounted_monitor(struct vm *vm, struct vm_thread *thread)
{
    struct j9 *j9 = j9_of(vm);
    if (j9->layout.continuation_monitor == ABSENT)
        return;
    addr_t continuation = object_reference(vm, thread->object, "cont");
    struct java_value record = object_field(vm, continuation, "vmRef");
    if (!value_is_known(&record) || !j9_word(j9, record.bits, j9->layout.continuation_monitor))
        return;
    addr_t object = object_reference(vm, continuation, "blocker");
    /* One that has been woken is RUNNABLE until it has a carrier, and has yet to enter. */
    bool in_wait = thread->state && ends_with(thread->state, "WAITING");
    *(in_wait ? &thread->waiting_on : &thread->entering) = object;
    thread->monitor_unreadable = !object;
}

/* A record names its frame by distance from the end of the stack, which may move. */
static bool read_records(struct j9 *j9, struct j9_java_stack *stack)
{
    const struct j9_layout *l = &j9->layout;
    struct arena *arena = &j9->vm.arena;
    struct reader reader = j9_reader(j9);
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    for (addr_t record = stack->monitor_records; record;
         record = read_pointer(&reader, record + l->monitor_record_next)) {
        addr_t frame = stack->range.end - read_pointer(&reader, record + l->monitor_record_frame);
        if (reader.failed || map_get(&seen, record) || seen.count == MAX_FRAMES)
            return false;
        map_put(&scratch, &seen, record, j9);
        address_list *slots = map_get(&stack->records_by_frame, frame);
        if (!slots)
            map_put(arena, &stack->records_by_frame, frame, slots = ARENA_NEW(arena, address_list));
        if (slots->count == MAX_FRAME_LOCKS)
            return false;
        LIST_ADD(arena, slots, record + l->monitor_record_object);
    }
    return !reader.failed;
}

bool j9_entered_monitors(struct j9 *j9, struct j9_java_stack *stack, addr_t arguments,
                         address_list *slots)
{
    if (!stack->records_read)
        stack->records_whole = read_records(j9, stack);
    stack->records_read = true;
    const address_list *found = map_get(&stack->records_by_frame, arguments);
    *slots = found ? *found : (address_list){0};
    return stack->records_whole;
}

/* A synchronized block's handler stores the exception, loads the object and lets go of it. */
static bool exits_monitor(const struct java_code *code, uint32_t bci)
{
    enum { MOST_INSTRUCTIONS = 3 };
    struct bytecode decoded;
    for (int i = 0;
         i < MOST_INSTRUCTIONS && bytecode_decode(code->bytes, code->size, bci, &decoded);
         i++, bci += decoded.length)
        if (decoded.opcode == OP_MONITOREXIT)
            return true;
    return false;
}

bool j9_forgot_monitors(struct j9 *j9, const struct frame *frame, size_t recorded)
{
    const struct j9_layout *l = &j9->layout;
    if (!has_flag(j9_word(j9, frame->method->address, l->method_pool), l->pool_tag_loop_entry))
        return false;
    const struct java_code *code = vm_code(&j9->vm, frame->method);
    if (!code)
        return true;
    size_t held = (frame->method->access & ACCESS_SYNCHRONIZED) != 0;
    uint32_t bci = (uint32_t)frame->bci;
    LIST_EACH (handler, &code->handlers)
        held += handler->catches_all && bci >= handler->start_bci && bci < handler->end_bci &&
                exits_monitor(code, handler->handler_bci);
    return recorded < held;
}

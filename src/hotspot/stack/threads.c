#include "hotspot/stack/threads.h"

#include "base/limits.h"
#include "base/text.h"
#include "hotspot/gc/references.h"
#include "vm/objects.h"
#include "vm/tracing.h"

#include <ctype.h>

static const char thread_class[] = "java.lang.Thread";

/* The bits of JVMTI's thread state, in the order in which Thread.getState() tests them. */
static const struct {
    uint32_t bit;
    const char *name;
} states[] = {{0x4, "RUNNABLE"},
              {0x400, "BLOCKED"},
              {0x10, "WAITING"},
              {0x20, "TIMED_WAITING"},
              {0x2, "TERMINATED"}};

static const char *state_of(struct vm *vm, addr_t object)
{
    addr_t holder = value_reference(inherited_field(vm, object, thread_class, "holder"));
    struct java_value status = holder ? object_field(vm, holder, "threadStatus")
                                      : inherited_field(vm, object, thread_class, "threadStatus");
    if (status.status != VALUE_LIVE)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (status.bits & states[i].bit)
            return states[i].name;
    return "NEW";
}

/*
 * While the heap is being compacted no reference can be trusted, but a thread's object proves
 * itself by pointing back to the thread, and its name by being a string.
 */
static void read_object(struct hotspot *hs, struct vm_thread *thread)
{
    struct vm *vm = &hs->vm;
    bool compacting = hs->now.heap.compacting;
    hs->now.heap.compacting = false;
    struct java_value object = read_root(hs, thread->address, hs->layout.thread_object);
    thread->object = live_object(object);
    if (compacting &&
        inherited_field(vm, thread->object, thread_class, "eetop").bits != thread->address)
        thread->object = 0;
    if (thread->object) {
        thread->name = thread_object_name(vm, thread->object);
        thread->state = state_of(vm, thread->object);
    }
    hs->now.heap.compacting = compacting;
    if (!thread->name && (object.bits || object.status != VALUE_LIVE) && !vm->starting)
        warn_partial(vm->warnings, "the names of some threads cannot be read%s",
                     compacting ? ": the collector was compacting the heap" : "");
    addr_t current = live_object(read_root(hs, thread->address, hs->layout.thread_virtual_object));
    thread->mounted = current == thread->object ? 0 : current;
}

static void read_monitors(struct hotspot *hs, struct reader *reader, struct vm_thread *thread)
{
    addr_t entering = read_field(reader, thread->address, hs->layout.thread_entering);
    addr_t waiting_on = read_field(reader, thread->address, hs->layout.thread_waiting_on);
    /* A thread that has been notified is still inside wait(), but is now entering again. */
    if (waiting_on && thread->state && equals(thread->state, "BLOCKED")) {
        entering = waiting_on;
        waiting_on = 0;
    }
    thread->entering = entering ? monitor_object(hs, entering) : 0;
    thread->waiting_on = waiting_on && !entering ? monitor_object(hs, waiting_on) : 0;
    thread->monitor_unreadable =
        (entering || waiting_on) && !thread->entering && !thread->waiting_on;
}

bool hotspot_thread_at(struct vm *vm, addr_t address, struct vm_thread *result)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t base = read_field(&reader, address, layout->thread_stack_base);
    struct vm_thread thread = {
        .address = address,
        .stack = {base - read_field(&reader, address, layout->thread_stack_size), base}};
    addr_t os_thread = read_field(&reader, address, layout->thread_os_thread);
    if (os_thread) {
        thread.tid = (int)read_field(&reader, os_thread, layout->os_thread_id);
        if (layout->os_thread_pthread.present)
            thread.thread_pointer = read_field(&reader, os_thread, layout->os_thread_pthread);
    }
    if (!reader.failed) {
        read_object(hs, &thread);
        read_monitors(hs, &reader, &thread);
    }
    *result = thread;
    return !reader.failed;
}

static void add_thread(struct hotspot *hs, addr_t address)
{
    struct vm_thread thread;
    if (!hotspot_thread_at(&hs->vm, address, &thread))
        warn_partial(hs->vm.warnings,
                     "the JVM's record of the thread at " ADDR_FORMAT " cannot be read", address);
    else
        LIST_ADD(&hs->vm.arena, &hs->now.threads, thread);
}

/* Oldest first. */
static address_list list_threads(struct hotspot *hs, struct arena *arena, struct reader *reader)
{
    const struct layout *layout = &hs->layout;
    address_list threads = {0};
    if (!layout->first_thread.present) {
        addr_t list = read_static(reader, layout->thread_list);
        uint64_t count = list ? read_field(reader, list, layout->thread_list_length) : 0;
        addr_t array = count ? read_field(reader, list, layout->thread_list_threads) : 0;
        if (count > MAX_THREADS) {
            warn_partial(hs->vm.warnings, "the JVM lists %" PRIu64 " threads, over the limit of %d",
                         count, MAX_THREADS);
            return threads;
        }
        for (int64_t i = 0; i < (int64_t)count && !reader->failed; i++)
            LIST_ADD(arena, &threads, read_pointer(reader, word_at(array, i)));
        return threads;
    }
    struct map seen = {0};
    for (addr_t thread = read_static(reader, layout->first_thread); thread;
         thread = read_field(reader, thread, layout->thread_next)) {
        if (map_get(&seen, thread) || threads.count == MAX_THREADS) {
            reader_fail(reader, thread);
            break;
        }
        map_put(arena, &seen, thread, hs);
        LIST_ADD(arena, &threads, thread);
    }
    for (size_t i = 0; i < threads.count / 2; i++) {
        addr_t newer = threads.items[i];
        threads.items[i] = threads.items[threads.count - 1 - i];
        threads.items[threads.count - 1 - i] = newer;
    }
    return threads;
}

const vm_thread_list *java_threads(struct hotspot *hs)
{
    if (hs->now.threads.count || hs->layout_problem)
        return &hs->now.threads;
    SCRATCH_ARENA(scratch);
    struct reader reader = hotspot_reader(hs);
    address_list addresses = list_threads(hs, &scratch, &reader);
    if (reader.failed)
        warn_partial(hs->vm.warnings, "the JVM's list of threads breaks off at " ADDR_FORMAT,
                     reader.failed_at);
    LIST_EACH (address, &addresses)
        if (*address)
            add_thread(hs, *address);
    return &hs->now.threads;
}

void hotspot_threads(struct vm *vm, vm_thread_list *threads)
{
    *threads = *java_threads(hotspot_of(vm));
}

void hotspot_thread_memory(struct vm *vm, addr_t record, struct arena *arena, range_list *ranges)
{
    LIST_ADD(arena, ranges,
             (struct range){record, record + hotspot_of(vm)->layout.thread_size.value});
}

static const char *plausible_name(struct hotspot *hs, addr_t address)
{
    enum { LONGEST_NAME = 64 };
    struct reader reader = hotspot_reader(hs);
    const char *name = read_c_string(&reader, &hs->vm.arena, address);
    size_t length = 0;
    while (isprint((unsigned char)name[length]))
        length++;
    return length > 3 && length < LONGEST_NAME && !name[length] ? name : NULL;
}

struct returned {
    unsigned number; /* of its register */
    addr_t value;
};

static enum trace_verdict take_result(void *visitor, enum trace_event event,
                                      const struct trace *trace)
{
    struct returned *result = visitor;
    if (event != TRACE_RETURN || !register_known(trace_registers(trace), result->number))
        return TRACE_GO_ON;
    result->value = register_get(trace_registers(trace), result->number);
    return TRACE_DONE;
}

/* Some have a virtual method that returns a constant. Another returns a C++ name, with no space. */
static const char *find_constant_name(struct hotspot *hs, addr_t methods)
{
    enum { MOST_METHODS = 48, METHOD_SIZE = 24 };
    struct reader reader = hotspot_reader(hs);
    for (int i = 0; i < MOST_METHODS; i++) {
        addr_t method = read_pointer(&reader, word_at(methods, i));
        struct returned result = {.number = hs->vm.cpu->result};
        if (!range_holds(hs->libjvm->range, method))
            break;
        struct registers start = {0};
        register_set(&start, hs->vm.cpu->pc, method);
        struct range code = {method, method + METHOD_SIZE};
        const char *name = trace_target(&hs->vm, &start, code, take_result, &result)
                               ? plausible_name(hs, result.value)
                               : NULL;
        if (name && strchr(name, ' '))
            return name;
    }
    return "";
}

/* A collector's workers, of which a large machine has dozens, are all of one class. */
static const char *constant_name(struct hotspot *hs, addr_t record)
{
    struct reader reader = hotspot_reader(hs);
    addr_t methods = read_pointer(&reader, record);
    const char *name = map_get(&hs->now.constant_names, methods);
    if (!name) {
        name = find_constant_name(hs, methods);
        map_put(&hs->vm.arena, &hs->now.constant_names, methods, name);
    }
    return *name ? name : NULL;
}

/* By thread pointer too: a core that was taken from outside a container has other tids. */
static bool is_record_of(struct hotspot *hs, addr_t record, const struct os_thread *thread)
{
    struct reader reader = hotspot_reader(hs);
    addr_t os_thread = read_field(&reader, record, hs->layout.thread_os_thread);
    bool same = (int)read_field(&reader, os_thread, hs->layout.os_thread_id) == thread->inner_tid;
    if (!same && thread->thread_pointer && hs->layout.os_thread_pthread.present)
        same = is_thread_pointer_of(hs->vm.cpu, thread->thread_pointer,
                                    read_field(&reader, os_thread, hs->layout.os_thread_pthread));
    return same && !reader.failed;
}

/* Only a thread with no constant name may have the field: in others, other data is there. */
static const char *name_of_record(struct hotspot *hs, addr_t record)
{
    const char *constant = constant_name(hs, record);
    if (constant && !starts_with(constant, "Unknown "))
        return constant;
    /* "Unknown Thread" stands in for an empty field, and "Unknown thread" for there being none. */
    if (constant && equals(constant, "Unknown thread"))
        return NULL;
    struct reader reader = hotspot_reader(hs);
    return plausible_name(hs, read_field(&reader, record, hs->layout.named_thread_name));
}

/* The VM lists none of its own threads, but each one's start routine keeps its record at hand. */
const char *hotspot_name_os_thread(struct vm *vm, const struct os_thread *thread,
                                   const frame_list *frames)
{
    enum { OUTER_FRAMES = 5 };
    for (size_t i = frames->count - min_u64(frames->count, OUTER_FRAMES); i < frames->count; i++) {
        const struct packed_registers *registers = &frames->items[i].registers;
        for (register_mask left = registers->known & vm->cpu->callee_saved; left;
             left &= left - 1) {
            uint64_t value = 0;
            packed_register(registers, first_register(left), &value);
            const char *name = is_record_of(hotspot_of(vm), value, thread)
                                   ? name_of_record(hotspot_of(vm), value)
                                   : NULL;
            if (name)
                return name;
        }
    }
    return NULL;
}

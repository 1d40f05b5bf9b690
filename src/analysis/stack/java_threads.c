#include "analysis/stack/java_threads.h"

#include "analysis/stack/virtual_threads.h"
#include "base/text.h"
#include "vm/objects.h"

#define THREAD "java.lang.Thread"

static const struct cache_key by_record, by_tid, by_object;

static const struct vm_thread *look_up(struct vm *vm, const struct cache_key *index, uint64_t key)
{
    vm = vm->outer ?: vm;
    if (!vm_cache(vm, &by_record)->count) {
        vm_thread_list threads = {0};
        vm->ops->stacks.threads(vm, &threads);
        LIST_EACH (thread, &threads) {
            map_put(&vm->arena, vm_cache(vm, &by_record), thread->address, thread);
            map_put(&vm->arena, vm_cache(vm, &by_tid), (uint64_t)thread->tid, thread);
            map_put(&vm->arena, vm_cache(vm, &by_object), thread->object, thread);
        }
    }
    return key ? map_get(vm_cache(vm, index), key) : NULL;
}

const struct vm_thread *vm_thread_by_record(struct vm *vm, addr_t record)
{
    return look_up(vm, &by_record, record);
}

const struct vm_thread *vm_thread_by_tid(struct vm *vm, int tid)
{
    return look_up(vm, &by_tid, (uint64_t)tid);
}

static bool is_virtual(struct vm *vm, addr_t thread)
{
    return class_extends(object_class(vm, thread), "java.lang.VirtualThread");
}

const char *java_thread_name(struct vm *vm, addr_t thread)
{
    const char *name = thread_object_name(vm, thread);
    if (name && (*name || !is_virtual(vm, thread)))
        return name;
    struct java_value id = inherited_field(vm, thread, THREAD, "tid");
    return value_is_known(&id) ? arena_format(&vm->arena, "#%" PRIu64, id.bits) : "(unnamed)";
}

/* `older` is OpenJ9's name for the field, from when it had a Thread class of its own. */
static struct java_value thread_field(struct vm *vm, addr_t thread, const char *name,
                                      const char *older)
{
    addr_t holder = value_reference(inherited_field(vm, thread, THREAD, "holder"));
    struct java_value value =
        holder ? object_field(vm, holder, name) : inherited_field(vm, thread, THREAD, name);
    return value_is_known(&value) ? value : inherited_field(vm, thread, THREAD, older);
}

bool java_thread_has_ended(struct vm *vm, addr_t thread)
{
    if (look_up(vm, &by_object, thread))
        return false;
    if (is_virtual(vm, thread)) {
        const char *state = virtual_thread_state(vm, thread);
        return state && equals(state, "TERMINATED");
    }
    struct java_value record = inherited_field(vm, thread, THREAD, "eetop");
    if (!value_is_known(&record))
        record = inherited_field(vm, thread, THREAD, "threadRef");
    return value_is_known(&record) && !record.bits;
}

addr_t java_thread_task(struct vm *vm, addr_t thread)
{
    return value_reference(thread_field(vm, thread, "task", "target"))
               ?: value_reference(inherited_field(vm, thread, THREAD, "runnable"));
}

struct thread_settings java_thread_settings(struct vm *vm, addr_t thread)
{
    enum { NORMAL_PRIORITY = 5 };
    struct java_value id = inherited_field(vm, thread, THREAD, "tid");
    struct thread_settings settings = {value_is_known(&id) ? (int64_t)id.bits : 0, NORMAL_PRIORITY,
                                       true, true};
    if (is_virtual(vm, thread))
        return settings;
    struct java_value priority = thread_field(vm, thread, "priority", "priority");
    struct java_value daemon = thread_field(vm, thread, "daemon", "isDaemon");
    settings.priority = value_is_known(&priority) ? (int32_t)priority.bits : 0;
    settings.has_daemon = value_is_known(&daemon);
    settings.daemon = settings.has_daemon && (uint8_t)daemon.bits;
    return settings;
}

#include "analysis/values/jni.h"

#include "target/redaction.h"
#include "vm/objects.h"

enum { MESSAGE_CHARACTERS = 1000 };

static const struct cache_key known_records;

static const vm_thread_list *thread_records(struct vm *vm)
{
    vm_thread_list *records = map_get(vm_cache(vm, &known_records), 0);
    if (!records) {
        records = ARENA_NEW(&vm->arena, vm_thread_list);
        vm->ops->stacks.threads(vm, records);
        map_put(&vm->arena, vm_cache(vm, &known_records), 0, records);
    }
    return records;
}

static bool has_record(const struct thread *thread)
{
    return thread && thread->vm_thread && thread->vm_thread->address;
}

static struct jni_handle find_local(struct vm *vm, uint64_t word, const struct vm_thread *owner,
                                    const frame_list *frames)
{
    return (struct jni_handle){vm->ops->jni.local(vm, word, owner, frames), owner, false};
}

struct jni_handle find_jni_handle(struct vm *vm, uint64_t word, const struct thread *user,
                                  const thread_list *threads)
{
    struct jni_handle found = {0};
    if (vm->lost || !target_mapping_at(vm->target, word))
        return found;
    if (has_record(user))
        found = find_local(vm, word, user->vm_thread, &user->frames);
    if (!found.reference.kind)
        found = (struct jni_handle){.reference = vm->ops->jni.global(vm, word)};
    for (size_t i = 0; threads && i < threads->count && !found.reference.kind; i++)
        if (has_record(&threads->items[i]))
            found = find_local(vm, word, threads->items[i].vm_thread, &threads->items[i].frames);
    const vm_thread_list *records =
        user && !threads && !found.reference.kind ? thread_records(vm) : NULL;
    for (size_t i = 0; records && i < records->count && !found.reference.kind; i++)
        found = find_local(vm, word, &records->items[i], NULL);
    found.is_foreign = found.reference.kind == JNI_LOCAL && found.owner &&
                       (!has_record(user) || user->vm_thread->address != found.owner->address);
    return found;
}

const char *jni_handle_name(struct vm *vm, const struct jni_handle *handle)
{
    static const char *const kinds[] = {[JNI_NOTHING] = "invalid",
                                        [JNI_LOCAL] = "local",
                                        [JNI_GLOBAL] = "global",
                                        [JNI_WEAK] = "weak"};
    const char *name =
        arena_format(&vm->arena, "%s%s reference", handle->reference.deleted ? "deleted " : "",
                     kinds[handle->reference.kind]);
    return handle->is_foreign
               ? arena_format(&vm->arena, "%s of thread \"%s\"", name, handle->owner->name ?: "")
               : name;
}

const struct vm_thread *jni_environment_owner(struct vm *vm, uint64_t word)
{
    if (vm->lost)
        return NULL;
    LIST_EACH (record, thread_records(vm))
        if (vm->ops->jni.environment(vm, record->address) == word)
            return record;
    return NULL;
}

const char *field_title(struct vm *vm, const struct java_field *field)
{
    return arena_format(&vm->arena, "%s%s.%s", field->access & ACCESS_STATIC ? "static " : "",
                        field->holder->name, field->name);
}

addr_t pending_exception(struct vm *vm, const struct thread *thread)
{
    return pending_exception_under(vm, thread, NULL);
}

addr_t pending_exception_under(struct vm *vm, const struct thread *thread, const struct frame *call)
{
    if (!has_record(thread) || is_carrying(thread) || target_is_redacted(vm->target))
        return 0;
    addr_t object = vm->ops->jni.pending_exception(vm, thread->vm_thread->address, call);
    const struct java_class *class = object_class(vm, object);
    return class && class_extends(class, "java.lang.Throwable") ? object : 0;
}

const char *throwable_text(struct vm *vm, addr_t throwable)
{
    struct java_value field =
        inherited_field(vm, throwable, "java.lang.Throwable", "detailMessage");
    const char *message = object_text(vm, value_reference(field), MESSAGE_CHARACTERS);
    return arena_format(&vm->arena, "%s%s%s", object_class(vm, throwable)->name,
                        message ? ": " : "", unless_withheld(vm, message) ?: "");
}

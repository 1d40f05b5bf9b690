/* JNI's references and ids. */
#include "openj9/jni.h"

#include "base/text.h"
#include "openj9/gc/objects.h"
#include "openj9/layout/pool.h"
#include "openj9/metadata/methods.h"
#include "vm/objects.h"

enum { MAX_PUDDLES = 1 << 20, MAX_REFERENCES = 1 << 26, MAX_MEMBERS = 2 << 16 };

static addr_t pool_of(struct j9 *j9, enum jni_kind kind)
{
    const struct j9_layout *l = &j9->layout;
    return j9_word(j9, j9->java_vm,
                   kind == JNI_WEAK ? l->vm_weak_references : l->vm_global_references);
}

/* A local one that is deleted may keep its slot, with null in it. */
static struct jni_reference in_slot(struct j9 *j9, addr_t slot, enum jni_kind kind, bool is_free)
{
    struct java_value object = j9_word_value(j9, slot, JAVA_REFERENCE);
    is_free |= kind != JNI_WEAK && object.status == VALUE_LIVE && !object.bits;
    return (struct jni_reference){kind, is_free, object};
}

static struct jni_reference find_in_pool(struct pool_walk *walk, addr_t pool, addr_t slot,
                                         enum jni_kind kind)
{
    pool_walk_enter(walk, pool);
    enum pool_use use = pool_walk_find(walk, slot);
    return use == POOL_LACKS_IT ? (struct jni_reference){0}
                                : in_slot(walk->j9, slot, kind, use == POOL_FREE);
}

struct jni_reference j9_jni_global(struct vm *vm, uint64_t handle)
{
    struct j9 *j9 = j9_of(vm);
    struct jni_reference found = {0};
    for (enum jni_kind kind = JNI_GLOBAL; kind <= JNI_WEAK && !found.kind; kind++) {
        struct pool_walk walk = {.j9 = j9, .reader = j9_reader(j9), .budget = MAX_PUDDLES};
        found = find_in_pool(&walk, pool_of(j9, kind), handle, kind);
    }
    return found;
}

/* A native method's arguments and its first few references are on the Java stack. */
struct jni_reference j9_jni_local(struct vm *vm, uint64_t handle, const struct vm_thread *thread,
                                  UNUSED const frame_list *frames)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    struct jni_reference found = {0};
    if (range_holds(thread->stack, handle) && handle % WORD_SIZE == 0) {
        found = in_slot(j9, handle, JNI_LOCAL, handle < j9_word(j9, thread->address, l->thread_sp));
        return found.deleted || value_reference(found.object) ? found : (struct jni_reference){0};
    }
    struct pool_walk walk = {.j9 = j9, .reader = j9_reader(j9), .budget = MAX_PUDDLES};
    for (addr_t frame = j9_word(j9, thread->address, l->thread_local_references);
         frame && !found.kind && pool_walk_spend(&walk, frame);
         frame = j9_word(j9, frame, l->references_previous))
        found = find_in_pool(&walk, j9_word(j9, frame, l->references_pool), handle, JNI_LOCAL);
    return found;
}

/* A class has a table of the ids that it has given out, with a place for each of its members. */
static bool has_id(struct j9 *j9, const struct java_class *class, uint64_t id)
{
    struct reader reader = j9_reader(j9);
    method_list methods = {0};
    const field_list *fields = vm_fields(&j9->vm, class);
    j9_methods(&j9->vm, class, &methods);
    addr_t table = j9_word(j9, class->address, j9->layout.class_jni_ids);
    size_t count = min_u64(methods.count + (fields ? fields->count : 0), MAX_MEMBERS);
    for (size_t i = 0; table && i < count; i++)
        if (read_pointer(&reader, table + i * WORD_SIZE) == id)
            return true;
    return false;
}

const struct java_method *j9_jni_method(struct vm *vm, uint64_t id)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_method *method = j9_method_at(j9, j9_word(j9, id, j9->layout.method_id_method));
    return method && has_id(j9, method->java.holder, id) ? &method->java : NULL;
}

/* A field's record begins with its name and its descriptor. */
const struct java_field *j9_jni_field(struct vm *vm, uint64_t id, uint32_t *offset)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_class *class = j9_class_at(j9, j9_word(j9, id, j9->layout.field_id_class));
    const field_list *fields = class ? vm_fields(vm, &class->java) : NULL;
    *offset = 0;
    if (!fields || !has_id(j9, &class->java, id))
        return NULL;
    struct reader reader = j9_reader(j9);
    addr_t record = j9_word(j9, id, j9->layout.field_id_field);
    const char *name = read_name(j9, &reader, record);
    const char *descriptor = read_name(j9, &reader, record + SRP_SIZE);
    LIST_EACH (field, fields)
        if (equals(field->name, name) && equals(field->descriptor, descriptor))
            return field;
    return NULL;
}

addr_t j9_jni_environment(UNUSED struct vm *vm, addr_t record)
{
    return record;
}

addr_t j9_jni_pending_exception(struct vm *vm, addr_t record, UNUSED const struct frame *call)
{
    struct j9 *j9 = j9_of(vm);
    addr_t object = j9_word(j9, record, j9->layout.thread_exception);
    return object ? value_reference(j9_reference(j9, object, (struct value_location){0})) : 0;
}

bool j9_jni_count_references(struct vm *vm, enum jni_kind kind, uint64_t *count)
{
    struct j9 *j9 = j9_of(vm);
    struct pool_walk walk = {.j9 = j9, .reader = j9_reader(j9), .budget = MAX_REFERENCES};
    pool_walk_enter(&walk, pool_of(j9, kind));
    for (*count = 0; pool_walk_next(&walk);)
        ++*count;
    return !walk.reader.failed;
}

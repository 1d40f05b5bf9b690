/* C variables of JNI's types, as what they stand for. */
#include "analysis/code/code_comments.h"
#include "analysis/values/native_values.h"
#include "base/text.h"
#include "vm/objects.h"

enum jni_type jni_type_of(const struct native_type *type)
{
    static const char *const references[] = {"_jobject", "_jclass", "_jstring", "_jthrowable",
                                             "_jarray"};
    if (type->kind != TYPE_POINTER)
        return NO_JNI_TYPE;
    const char *tag = type->target->tag;
    for (size_t i = 0; i < COUNT_OF(references); i++)
        if (equals(tag, references[i]))
            return JNI_OBJECT;
    if (starts_with(tag, "_j") && ends_with(tag, "Array"))
        return JNI_OBJECT;
    if (equals(tag, "JNIEnv_") || (type->target->kind == TYPE_POINTER &&
                                   equals(type->target->target->tag, "JNINativeInterface_")))
        return JNI_ENVIRONMENT;
    return equals(tag, "_jmethodID")  ? JNI_METHOD_ID
           : equals(tag, "_jfieldID") ? JNI_FIELD_ID
                                      : NO_JNI_TYPE;
}

struct jni_handle handle_in(struct native_value value)
{
    uint64_t word;
    return native_integer(&value, &word)
               ? find_jni_handle(value.frame->vm, word, value.frame->thread, NULL)
               : (struct jni_handle){0};
}

static void show_reference(struct shown_value *shown, const struct native_value *value,
                           uint64_t word, struct show_limits limits)
{
    struct vm *vm = value->frame->vm;
    const struct target_facts *facts = target_facts(vm->target);
    uint64_t absent_reads = facts->absent_reads, late_reads = facts->late_reads;
    struct jni_handle handle = handle_in(*value);
    shown->detail = jni_handle_name(vm, &handle);
    if (!handle.reference.kind &&
        (facts->absent_reads != absent_reads || facts->late_reads != late_reads))
        shown->detail = "no reference that can be found";
    if (!handle.reference.kind || handle.reference.deleted)
        return;
    /* Past the usual length, so that no summary is cached of an object that may be moving. */
    limits.characters += !target_is_held(vm->target) && limits.characters == USUAL_CHARACTERS;
    struct shown_value object = show_value_within(vm, NULL, handle.reference.object, limits);
    const char *name = arena_format(&vm->arena, "%s " ADDR_FORMAT, shown->detail, word);
    if (!object.text) {
        shown->detail = arena_format(&vm->arena, "%s, whose object cannot be read", shown->detail);
        return;
    }
    object.detail = object.detail ? arena_format(&vm->arena, "%s, %s", object.detail, name) : name;
    object.name = shown->name;
    object.type = shown->type;
    object.status = shown->status;
    object.location = shown->location;
    object.parameter = shown->parameter;
    *shown = object;
}

static const struct java_field *field_at_offset(struct vm *vm, addr_t object, uint32_t offset)
{
    const struct java_class *class = object_class(vm, object);
    if (class && equals(class->name, "java.lang.Class"))
        class = vm->ops->objects.mirrored_class(vm, object);
    field_pointer_list fields = {0};
    /* Native code hardly ever looks into a String, and nearly always has one. */
    if (class && !is_simple_class(class->name))
        instance_fields(vm, &vm->arena, class, &fields);
    LIST_EACH (field, &fields)
        if ((*field)->offset == offset)
            return *field;
    return NULL;
}

/* Such an id names no class, so this tries those of the frame's references. */
static const char *describe_offset(const struct native_frame *frame, uint32_t offset)
{
    enum { MOST_NAMED = 3 };
    struct vm *vm = frame->vm;
    const struct java_field *named[MOST_NAMED] = {0};
    struct text text = {.arena = &vm->arena};
    text_format(&text, "the field at offset %" PRIu32, offset);
    for (size_t i = 0, count = 0; i < frame->site->functions.count; i++) {
        LIST_EACH (variable, &frame->variables[i]) {
            if (jni_type_of(variable->type) != JNI_OBJECT || count == MOST_NAMED)
                continue;
            struct jni_reference reference = handle_in(*variable).reference;
            const struct java_field *field = field_at_offset(
                vm, reference.deleted ? 0 : value_reference(reference.object), offset);
            if (!field || field == named[0] || field == named[1])
                continue;
            text_format(&text, "%s %s", count ? " or" : ", as is", field_title(vm, field));
            named[count++] = field;
        }
    }
    return text_string(&text);
}

static const char *describe_field(const struct native_frame *frame, uint64_t id)
{
    struct vm *vm = frame->vm;
    uint32_t offset;
    const struct java_field *field = vm->ops->jni.field(vm, id, &offset);
    return field ? field_title(vm, field) : offset ? describe_offset(frame, offset) : NULL;
}

static const char *describe_environment(const struct native_frame *frame, uint64_t word)
{
    struct vm *vm = frame->vm;
    const struct vm_thread *own = frame->thread->vm_thread;
    if (own && vm->ops->jni.environment(vm, own->address) == word)
        return "this thread's";
    const struct vm_thread *owner = jni_environment_owner(vm, word);
    return owner ? arena_format(&vm->arena, "that of another thread, \"%s\"", owner->name ?: "")
                 : "that of no thread";
}

void show_jni_value(struct shown_value *shown, const struct native_value *value, uint64_t word,
                    struct show_limits limits)
{
    struct vm *vm = value->frame->vm;
    const struct java_method *method;
    switch (vm->lost ? NO_JNI_TYPE : jni_type_of(value->type)) {
    case JNI_OBJECT:
        show_reference(shown, value, word, limits);
        break;
    case JNI_METHOD_ID:
        method = vm->ops->jni.method(vm, word);
        shown->detail = method ? method_title(&vm->arena, method) : "no method that can be found";
        break;
    case JNI_FIELD_ID:
        shown->detail = describe_field(value->frame, word) ?: "no field that can be found";
        break;
    case JNI_ENVIRONMENT:
        shown->detail = describe_environment(value->frame, word);
        break;
    case NO_JNI_TYPE:
        break;
    }
}

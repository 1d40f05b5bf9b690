#include "analysis/memory/whatis.h"

#include "analysis/code/code_comments.h"
#include "analysis/values/jni.h"
#include "analysis/values/locals.h"
#include "analysis/values/values.h"
#include "base/text.h"
#include "target/files/data_files.h"
#include "vm/objects.h"

enum { STRING_CHARACTERS = 60 };

static const char *offset_text(struct vm *vm, uint64_t offset)
{
    return offset ? arena_format(&vm->arena, "+" ADDR_FORMAT, offset) : "";
}

static bool explain_code(struct vm *vm, struct explanation *it)
{
    const struct code_blob *blob = vm->ops->code.code_at(vm, it->address);
    if (!blob)
        return false;
    it->kind = blob->method ? ADDRESS_CODE : ADDRESS_STUB;
    it->method = blob->method;
    it->start = blob->ranges[range_holds(blob->ranges[1], it->address)].start;

    struct text text = {.arena = &vm->arena};
    text_format(&text, "%s %s", blob->method ? "compiled code of" : "stub",
                blob_title(&vm->arena, blob));
    if (it->address > it->start)
        text_format(&text, " +" ADDR_FORMAT, it->address - it->start);
    if (blob->method && blob->osr_bci != NO_BCI)
        text_format(&text, ", entered at the loop at bci %d", blob->osr_bci);
    if (blob->state)
        text_format(&text, ", %s", blob->state);
    it->text = text_string(&text);
    return true;
}

static const char *field_at(struct vm *vm, addr_t object, addr_t address)
{
    SCRATCH_ARENA(scratch);
    field_pointer_list fields = {0};
    instance_fields(vm, &scratch, object_class(vm, object), &fields);
    LIST_EACH (field, &fields)
        if (object + (*field)->offset == address)
            return (*field)->name;
    return NULL;
}

static void describe_object(struct vm *vm, struct explanation *it, addr_t object, addr_t address)
{
    struct show_limits limits = {.characters = STRING_CHARACTERS, .without_summary = true};
    struct shown_value identity = show_identity(vm, live_reference(object));
    struct shown_value content = show_value_within(vm, NULL, live_reference(object), limits);
    it->kind = ADDRESS_OBJECT;
    it->start = object;
    it->class = object_class(vm, object);

    struct text text = {.arena = &vm->arena};
    const char *field = field_at(vm, object, address);
    if (field)
        text_format(&text, "field %s of ", field);
    else if (address != object)
        text_format(&text, "%" PRIu64 " bytes into ", address - object);
    text_format(&text, "object %s@" ADDR_FORMAT, it->class->name, object);
    if (content.text && identity.text && !equals(content.text, identity.text))
        text_format(&text, " = %s", content.text);
    if (identity.length != NO_LENGTH)
        text_format(&text, " (length %" PRId64 ")", identity.length);
    if (identity.detail)
        text_format(&text, " (%s)", identity.detail);
    it->text = text_string(&text);
}

static bool explain_heap(struct vm *vm, struct explanation *it)
{
    if (!vm->ops->objects.in_heap(vm, it->address))
        return false;
    addr_t object = vm->ops->objects.object_around(vm, it->address);
    if (object_class(vm, object))
        describe_object(vm, it, object, it->address);
    else
        it->text = "in the Java heap, but in no object that could be found";
    return true;
}

static bool explain_metadata(struct vm *vm, struct explanation *it)
{
    if ((it->method = vm->ops->metadata.method_at(vm, it->address))) {
        it->kind = ADDRESS_METHOD;
        it->text = arena_format(&vm->arena, "method %s", method_title(&vm->arena, it->method));
    } else if ((it->class = vm->ops->metadata.class_at(vm, it->address))) {
        it->kind = ADDRESS_CLASS;
        it->text = arena_format(&vm->arena, "class %s", it->class->name);
    } else {
        return false;
    }
    it->start = it->address;
    return true;
}

static bool same_mapping(struct vm *vm, addr_t a, addr_t b)
{
    const struct mapping *mapping = target_mapping_at(vm->target, a);
    return mapping && range_holds(mapping->range, b);
}

/* Inlined frames have no slots of their own. Neighbouring frames may be on different stacks. */
static const struct frame *frame_around(struct vm *vm, const struct thread *thread, addr_t address)
{
    LIST_EACH (frame, &thread->frames) {
        if (frame->kind == FRAME_INLINED || !frame->sp || address < frame->sp)
            continue;
        bool last = frame + 1 == thread->frames.items + thread->frames.count;
        if (frame->end ? address < frame->end
                       : !last && !frame->gap_follows && address < frame[1].sp &&
                             same_mapping(vm, frame->sp, frame[1].sp))
            return frame;
    }
    return NULL;
}

static const char *slot_use(struct vm *vm, const struct thread *thread, size_t index,
                            addr_t address)
{
    for (size_t i = index + 1; i-- > 0;) {
        if (i != index && thread->frames.items[i].kind != FRAME_INLINED)
            break;
        local_list locals = frame_locals(vm, thread, i);
        LIST_EACH (local, &locals)
            if (local->value.location.kind == LOCATION_MEMORY &&
                local->value.location.address == address && local->value.status != VALUE_ENTRY)
                return arena_format(&vm->arena, i == index ? "local %s" : "inlined local %s",
                                    local->name);
    }
    slot_meaning_list slots = {0};
    vm->ops->stacks.frame_slots(vm, &thread->frames.items[index], &slots);
    LIST_EACH (slot, &slots)
        if (slot->address == address)
            return slot->meaning;
    return NULL;
}

static void describe_stack(struct vm *vm, struct explanation *it, const struct thread *thread,
                           const struct frame *frame)
{
    it->kind = ADDRESS_STACK;
    it->thread = thread;
    it->frame = frame;
    struct text text = {.arena = &vm->arena};
    text_format(&text, "stack of thread \"%s\"", thread->name);
    size_t index = frame ? (size_t)(frame - thread->frames.items) : 0;
    if (frame)
        text_format(&text, ", frame #%zu", index);
    if (frame && frame->method) {
        it->method = frame->method;
        text_format(&text, " %s", method_title(&vm->arena, frame->method));
        const char *use = slot_use(vm, thread, index, it->address);
        if (use)
            text_format(&text, ": %s", use);
    }
    it->text = text_string(&text);
}

static bool explain_frame(struct vm *vm, const thread_list *threads, struct explanation *it)
{
    LIST_EACH (thread, threads) {
        const struct frame *frame = frame_around(vm, thread, it->address);
        if (frame) {
            describe_stack(vm, it, thread, frame);
            return true;
        }
    }
    return false;
}

/* The parts of a thread that no frame covers. The VM's bounds go before the kernel's mappings. */
static bool explain_thread(struct vm *vm, const thread_list *threads, struct explanation *it)
{
    const struct thread *nearby = NULL;
    LIST_EACH (thread, threads) {
        if (thread->is_virtual)
            continue;
        bool is_environment =
            thread->vm_thread &&
            vm->ops->jni.environment(vm, thread->vm_thread->address) == it->address;
        if (thread->vm_thread && thread->vm_thread->address == it->address) {
            it->kind = ADDRESS_NATIVE;
            it->thread = thread;
            it->text = arena_format(&vm->arena, "the VM's record of thread \"%s\"", thread->name);
            return true;
        }
        if (is_environment) {
            it->kind = ADDRESS_NATIVE;
            it->thread = thread;
            it->text = arena_format(&vm->arena, "the JNIEnv of thread \"%s\"", thread->name);
            return true;
        }
        if (thread->vm_thread && range_holds(thread->vm_thread->stack, it->address)) {
            describe_stack(vm, it, thread, NULL);
            return true;
        }
        /* Only what is in use: the kernel merges a stack's mapping with its neighbours. */
        if (thread->frames.count && thread->frames.items[0].sp <= it->address &&
            it->address <= thread->frames.items[thread->frames.count - 1].sp &&
            same_mapping(vm, thread->frames.items[0].sp, it->address))
            nearby = thread;
    }
    if (nearby)
        describe_stack(vm, it, nearby, NULL);
    return nearby != NULL;
}

static bool explain_jni_reference(struct vm *vm, const thread_list *threads, struct explanation *it)
{
    struct jni_handle handle = find_jni_handle(vm, it->address, NULL, threads);
    addr_t object = handle.reference.deleted ? 0 : value_reference(handle.reference.object);
    if (!handle.reference.kind)
        return false;
    struct explanation target = {.text = "null, or an object that cannot be read"};
    if (object_class(vm, object))
        describe_object(vm, &target, object, object);
    target.address = it->address;
    target.text = arena_format(&vm->arena, "JNI %s%s%s", jni_handle_name(vm, &handle),
                               handle.reference.deleted ? "" : " to ",
                               handle.reference.deleted ? "" : target.text);
    *it = target;
    it->kind = it->kind ?: ADDRESS_NATIVE;
    return true;
}

static bool explain_jni_id(struct vm *vm, struct explanation *it)
{
    uint32_t offset;
    const struct java_field *field;
    if ((it->method = vm->ops->jni.method(vm, it->address))) {
        it->kind = ADDRESS_METHOD;
        it->start = it->method->address;
        it->text =
            arena_format(&vm->arena, "jmethodID of %s", method_title(&vm->arena, it->method));
    } else if ((field = vm->ops->jni.field(vm, it->address, &offset))) {
        it->kind = ADDRESS_NATIVE;
        it->class = field->holder;
        it->text = arena_format(&vm->arena, "jfieldID of %s", field_title(vm, field));
    }
    return it->kind;
}

static bool explain_module(struct vm *vm, struct explanation *it)
{
    it->module = native_module_at(vm->native, it->address);
    if (!it->module)
        return false;
    it->kind = ADDRESS_NATIVE;
    it->start = it->module->range.start;
    return true;
}

static const char *describe_mapping(struct vm *vm, const struct mapping *mapping, addr_t address)
{
    if (!mapping)
        return "not mapped";
    if (mapping->path)
        return arena_format(&vm->arena, "in the mapped file %s, at offset " ADDR_FORMAT,
                            mapping->path, mapping->file_offset + address - mapping->range.start);
    return arena_format(&vm->arena,
                        "in %sanonymous memory " ADDR_FORMAT "-" ADDR_FORMAT " (%c%c%c)",
                        target_lacks_file_list(vm->target) ? "a mapped file or " : "",
                        mapping->range.start, mapping->range.end, mapping->readable ? 'r' : '-',
                        mapping->writable ? 'w' : '-', mapping->executable ? 'x' : '-');
}

static bool may_be_jni(struct vm *vm)
{
    return !vm->lost && !target_facts(vm->target)->redaction;
}

void add_jni_meaning(struct vm *vm, struct explanation *it)
{
    const struct vm_thread *record = it->thread ? it->thread->vm_thread : NULL;
    if (!record || !may_be_jni(vm))
        return;
    if (it->address == record->address && vm->ops->jni.environment(vm, it->address) == it->address)
        it->text = arena_format(&vm->arena, "%s, and its JNIEnv", it->text);
    /* A native method's arguments are in its own frame or its caller's. */
    const struct frame *frame = it->frame;
    if (frame && frame->kind != FRAME_NATIVE_METHOD &&
        (frame == it->thread->frames.items || frame[-1].kind != FRAME_NATIVE_METHOD))
        return;
    struct jni_reference reference =
        vm->ops->jni.local(vm, it->address, record, &it->thread->frames);
    addr_t object = reference.kind && !reference.deleted ? value_reference(reference.object) : 0;
    struct explanation target;
    if (!object_class(vm, object))
        return;
    describe_object(vm, &target, object, object);
    it->text = arena_format(&vm->arena, "%s; as a JNI reference, %s", it->text, target.text);
}

struct explanation explain_address(struct vm *vm, const thread_list *threads, addr_t address)
{
    struct explanation it = {.address = address};
    const struct mapping *mapping = target_mapping_at(vm->target, address);
    bool known = address && (explain_code(vm, &it) || explain_frame(vm, threads, &it) ||
                             explain_thread(vm, threads, &it) || explain_heap(vm, &it) ||
                             explain_module(vm, &it) || explain_metadata(vm, &it));
    if (!known && mapping && may_be_jni(vm))
        known = explain_jni_reference(vm, threads, &it) || explain_jni_id(vm, &it);
    if (!known)
        it.text = describe_mapping(vm, mapping, address);
    if (it.method)
        it.class = it.method->holder;
    return it;
}

struct explanation explain_word(struct vm *vm, const thread_list *threads, uint64_t word)
{
    struct explanation it = explain_address(vm, threads, word);
    addr_t object =
        word && it.kind == ADDRESS_UNKNOWN ? vm->ops->objects.decode_reference(vm, word) : 0;
    if (object_class(vm, object)) {
        describe_object(vm, &it, object, object);
        it.text = arena_format(&vm->arena, "if an encoded reference, %s", it.text);
    }
    return it;
}

static const char *describe_native(struct vm *vm, const struct explanation *it)
{
    struct text text = {.arena = &vm->arena};
    struct native_symbol symbol;
    if (native_symbol_at(vm->native, it->address, &symbol))
        text_format(&text, "%s%s in %s", symbol.name,
                    offset_text(vm, it->address - symbol.range.start), it->module->name);
    else
        text_format(&text, "%s%s", it->module->name, offset_text(vm, it->address - it->start));
    struct source_line source;
    if (native_line_at(vm->native, it->address, &source))
        text_format(&text, ", %s:%d", source.file, source.line);
    return text_string(&text);
}

const char *explanation_text(struct vm *vm, const struct explanation *explanation)
{
    if (explanation->module)
        return describe_native(vm, explanation);
    const struct frame *frame = explanation->frame;
    if (!frame || frame->method)
        return explanation->text;
    struct native_symbol symbol = {.name = frame->stub_name};
    if (!symbol.name && !native_symbol_at(vm->native, frame_lookup_pc(frame), &symbol))
        return explanation->text;
    return arena_format(&vm->arena, "%s %s", explanation->text, symbol.name);
}

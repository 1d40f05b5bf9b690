#include "analysis/self_check.h"

#include "analysis/stack/unwind.h"
#include "base/text.h"
#include "java/bytecode.h"
#include "java/descriptor.h"
#include "vm/heap_walk.h"
#include "vm/objects.h"

#include <stdio.h>

enum {
    FEWEST_THREADS = 3, /* that have objects, once the class library is up */
    MOST_THREADS = 16,
    MOST_GROUPS = 64,
    MOST_METHODS = 48, /* of each class */
    MOST_COMPILED = 4,
};

#define STRING_SERIAL_VERSION INT64_C(-6849794470754667710)

enum well_known { OBJECT, STRING, THREAD, WELL_KNOWN_COUNT };
static const char *const well_known_names[] = {"java.lang.Object", "java.lang.String",
                                               "java.lang.Thread"};

struct examination {
    struct vm *vm;
    vm_thread_list threads;
    const struct java_class *classes[WELL_KNOWN_COUNT];
    unsigned compiled_left;
    /* Why the last check failed. What was not read at all may merely be absent. */
    const char *problem;
    bool was_misread;
};

static bool unreadable(struct examination *exam, const char *what, const char *of)
{
    exam->problem = arena_format(&exam->vm->arena, "%s %s cannot be read", what, of);
    exam->was_misread = false;
    return false;
}

static bool misread(struct examination *exam, const char *what, const char *of)
{
    exam->problem = arena_format(&exam->vm->arena, "%s %s is misread", what, of);
    exam->was_misread = true;
    return false;
}

static const char *full_name(struct vm *vm, const struct java_method *method)
{
    return arena_format(&vm->arena, "%s.%s", method->holder->name, method->name);
}

static void note_lineage(struct examination *exam, addr_t object)
{
    for (const struct java_class *class = object_class(exam->vm, object); class;
         class = class->super)
        for (size_t i = 0; i < WELL_KNOWN_COUNT; i++)
            if (equals(class->name, well_known_names[i]))
                exam->classes[i] = class;
}

/* A thread's object leads to all three, without the cost of listing every class. */
static bool check_classes(struct examination *exam)
{
    struct vm *vm = exam->vm;
    for (size_t i = 0; i < exam->threads.count && !exam->classes[STRING]; i++) {
        addr_t object = exam->threads.items[i].object;
        note_lineage(exam, object);
        note_lineage(
            exam, value_reference(inherited_field(vm, object, well_known_names[THREAD], "name")));
    }
    for (size_t i = 0; i < WELL_KNOWN_COUNT; i++) {
        const char *name = well_known_names[i];
        const struct java_class *class = exam->classes[i] ?: vm_find_class(vm, name);
        if (!(exam->classes[i] = class))
            return unreadable(exam, "the class", name);
        const char *file = arena_format(&vm->arena, "%s.java", strrchr(name, '.') + 1);
        if (class->super != (i == OBJECT ? NULL : exam->classes[OBJECT]) || class->element_type ||
            (class->access & (ACCESS_FINAL | ACCESS_INTERFACE)) !=
                (i == STRING ? ACCESS_FINAL : 0) ||
            (class->source_file && !equals(class->source_file, file)))
            return misread(exam, "the class", name);
    }
    return true;
}

static bool is_field_descriptor(const char *descriptor)
{
    const char *end = descriptor_skip(descriptor);
    return end && !*end;
}

static bool check_fields_of(struct examination *exam, const struct java_class *class)
{
    const field_list *fields = vm_fields(exam->vm, class);
    if (!fields)
        return unreadable(exam, "the table of fields of", class->name);
    LIST_EACH (field, fields) {
        bool shares_place = false;
        for (const struct java_field *other = fields->items; other < field; other++)
            shares_place |= other->offset == field->offset &&
                            !((other->access | field->access) & ACCESS_STATIC);
        if (shares_place || !is_field_descriptor(field->descriptor))
            return misread(exam, "the table of fields of", class->name);
    }
    return true;
}

static bool check_fields(struct examination *exam)
{
    return check_fields_of(exam, exam->classes[STRING]) &&
           check_fields_of(exam, exam->classes[THREAD]);
}

static bool check_instructions(struct examination *exam, const struct java_method *method,
                               const struct java_code *code, bool *starts)
{
    struct vm *vm = exam->vm;
    struct bytecode instruction;
    for (uint32_t bci = 0; bci < code->size; bci += instruction.length) {
        if (!bytecode_decode(code->bytes, code->size, bci, &instruction))
            return misread(exam, "the bytecode of", full_name(vm, method));
        starts[bci] = true;
        enum action action = opcode_table[instruction.opcode].action;
        if (action != ACTION_GET && action != ACTION_PUT && action != ACTION_INVOKE)
            continue;
        struct java_constant member;
        if (!vm->ops->metadata.constant(vm, method, bci, &member))
            return unreadable(exam, "a constant of", full_name(vm, method));
        bool is_callee = member.kind == CONSTANT_METHOD || member.kind == CONSTANT_CALL_SITE;
        if (action == ACTION_INVOKE
                ? !is_callee || member.descriptor[0] != '('
                : member.kind != CONSTANT_FIELD || !is_field_descriptor(member.descriptor))
            return misread(exam, "a constant of", full_name(vm, method));
    }
    return true;
}

/* `starts` says where each instruction does. */
static bool check_tables(struct examination *exam, const struct java_method *method,
                         const struct java_code *code, const bool *starts)
{
    struct vm *vm = exam->vm;
    line_list lines = {0};
    if (!vm->ops->metadata.lines(vm, method, &lines))
        return unreadable(exam, "the line table of", full_name(vm, method));
    LIST_EACH (line, &lines)
        if (line->bci >= code->size || !starts[line->bci] || line->line > UINT16_MAX)
            return misread(exam, "the line table of", full_name(vm, method));
    LIST_EACH (handler, &code->handlers)
        if (handler->handler_bci >= code->size || !starts[handler->handler_bci])
            return misread(exam, "the exception table of", full_name(vm, method));
    LIST_EACH (variable, &code->variables)
        if (variable->slot >= method->max_locals || !is_field_descriptor(variable->descriptor))
            return misread(exam, "the variable table of", full_name(vm, method));
    return true;
}

static bool check_compiled_code(struct examination *exam, const struct java_method *method)
{
    struct vm *vm = exam->vm;
    struct method_state state = method_state_unknown();
    if (exam->compiled_left)
        vm->ops->code.method_state(vm, method, &state);
    if (!state.code)
        return true;
    exam->compiled_left--;
    code_position_list positions = {0};
    vm->ops->code.code_positions(vm, state.code, &positions);
    LIST_EACH (position, &positions)
        if (position->levels.count &&
            !equals(position->levels.items[position->levels.count - 1].method->name, method->name))
            return misread(exam, "the compiled code of", full_name(vm, method));
    return true;
}

static bool check_method(struct examination *exam, const struct java_method *method)
{
    struct vm *vm = exam->vm;
    struct java_signature signature;
    bool is_native = method->access & ACCESS_NATIVE;
    if (!descriptor_parse_method(&vm->arena, method->descriptor, &signature) ||
        (!is_native && (!method->code_size || method->max_locals < signature.slots)))
        return misread(exam, "the method", full_name(vm, method));
    if (is_native)
        return true;
    const struct java_code *code = vm_code(vm, method);
    if (!code)
        return unreadable(exam, "the bytecode of", full_name(vm, method));
    bool *starts = ARENA_ARRAY(&vm->arena, bool, code->size);
    return check_instructions(exam, method, code, starts) &&
           check_tables(exam, method, code, starts) && check_compiled_code(exam, method);
}

static bool check_methods(struct examination *exam)
{
    for (size_t i = 0; i < WELL_KNOWN_COUNT; i++) {
        method_list methods = {0};
        if (!exam->vm->ops->metadata.methods(exam->vm, exam->classes[i], &methods) ||
            !methods.count)
            return unreadable(exam, "the table of methods of", well_known_names[i]);
        for (size_t j = 0; j < min_u64(methods.count, MOST_METHODS); j++)
            if (!check_method(exam, methods.items[j]))
                return false;
    }
    return true;
}

static bool check_statics(struct examination *exam)
{
    struct vm *vm = exam->vm;
    const struct java_class *string = exam->classes[STRING];
    const struct java_field *field = class_field(vm, string, "serialVersionUID");
    struct java_value value = {.status = VALUE_UNREADABLE};
    if (field)
        value = vm->ops->objects.field_value(vm, 0, field);
    if (value.status != VALUE_LIVE)
        return unreadable(exam, "the serialVersionUID of", string->name);
    if ((int64_t)value.bits != STRING_SERIAL_VERSION)
        return misread(exam, "the serialVersionUID of", string->name);

    struct class_objects objects = {0};
    vm->ops->heap.class_objects(vm, string, &objects);
    const struct java_class *mirrored = vm->ops->objects.mirrored_class(vm, objects.mirror);
    return mirrored == string ||
           (mirrored ? misread : unreadable)(exam, "the Class object of", string->name);
}

/* This takes references, fields, an array's length and contents, and a string's encoding. */
static bool check_group(struct examination *exam, const struct vm_thread *thread)
{
    struct vm *vm = exam->vm;
    const char *class = well_known_names[THREAD];
    addr_t holder = value_reference(inherited_field(vm, thread->object, class, "holder"));
    addr_t group = holder ? object_reference(vm, holder, "group")
                          : value_reference(inherited_field(vm, thread->object, class, "group"));
    struct java_value parent = inherited_field(vm, group, "java.lang.ThreadGroup", "parent");
    for (int i = 0; i < MOST_GROUPS && value_reference(parent); i++) {
        group = parent.bits;
        parent = inherited_field(vm, group, "java.lang.ThreadGroup", "parent");
    }
    const char *name = object_text(vm, object_reference(vm, group, "name"), sizeof "system");
    if (!name || parent.status != VALUE_LIVE)
        return unreadable(exam, "the name of", "the outermost thread group");
    return equals(name, "system") || misread(exam, "the name of", "the outermost thread group");
}

/* Damage to one thread, or its running on, is no fault of the decoders: any that passes will do. */
static bool check_objects(struct examination *exam)
{
    unreadable(exam, "the object of", "any thread");
    size_t tried = 0;
    LIST_EACH (thread, &exam->threads)
        if (thread->object && tried++ < MOST_THREADS && check_group(exam, thread))
            return true;
    return false;
}

static bool check_frame(struct examination *exam, const struct vm_thread *thread,
                        const struct frame *frame, bool outermost)
{
    struct vm *vm = exam->vm;
    const struct java_code *code = vm_code(vm, frame->method);
    struct bytecode instruction;
    if (!code)
        return unreadable(exam, "the bytecode of", full_name(vm, frame->method));
    if (!bytecode_decode(code->bytes, code->size, (uint32_t)frame->bci, &instruction))
        return misread(exam, "the position of a frame of", full_name(vm, frame->method));
    if (!outermost || frame->kind != FRAME_INTERPRETED || frame->method->access & ACCESS_STATIC ||
        !equals(frame->method->name, "run"))
        return true;
    addr_t receiver = value_reference(vm->ops->stacks.local(vm, frame, 0, JAVA_REFERENCE, false));
    return !receiver || receiver == thread->object ||
           misread(exam, "`this` in a frame of", full_name(vm, frame->method));
}

static bool check_stack(struct examination *exam, const struct vm_thread *thread)
{
    struct vm *vm = exam->vm;
    struct walk walk = {
        .cpu = vm->cpu, .arena = &vm->arena, .scratch = &vm->arena, .thread = thread};
    unwind(vm, &walk);
    bool outermost = true;
    for (size_t i = walk.frames.count; i-- > 0;) {
        const struct frame *frame = &walk.frames.items[i];
        if (!frame->method || frame->kind == FRAME_NATIVE_METHOD)
            continue;
        if (!check_frame(exam, thread, frame, outermost))
            return false;
        outermost = false;
    }
    return !outermost || unreadable(exam, "the Java stack of", "any waiting thread");
}

/* A thread that waits has Java frames, but for a few that the VM starts for itself. */
static bool check_stacks(struct examination *exam)
{
    size_t tried = 0;
    LIST_EACH (thread, &exam->threads)
        if (thread->state && ends_with(thread->state, "WAITING") && tried++ < MOST_THREADS &&
            check_stack(exam, thread))
            return true;
    return tried < 2;
}

static const struct check {
    bool (*run)(struct examination *exam);
    bool reads_objects;
} checks[] = {
    {check_classes, false}, {check_fields, false}, {check_methods, false},
    {check_statics, true},  {check_objects, true}, {check_stacks, true},
};

/* Its threads have no objects yet, or no more. Those that seem to have none may be misread. */
static bool is_starting(struct examination *exam)
{
    struct vm *vm = exam->vm;
    size_t named = 0;
    LIST_EACH (thread, &exam->threads)
        named += thread->name && thread->object;
    if (vm->starting || named >= FEWEST_THREADS)
        return vm->starting;
    if (vm->warnings->partial || heap_is_collecting(vm))
        return false;
    return named || exam->threads.count < FEWEST_THREADS ||
           !vm_find_class(vm, "sun.launcher.LauncherHelper");
}

/* `note` is what failed, or why there is no verdict yet. */
static enum self_check examine(struct vm *vm, const char **note)
{
    const struct target_facts *facts = target_facts(vm->target);
    uint64_t absent_reads = facts->absent_reads;
    struct examination exam = {.vm = vm, .compiled_left = MOST_COMPILED};
    if (facts->redaction) {
        *note = "a redacted capture lacks what it needs";
        return SELF_CHECK_PENDING;
    }
    vm->ops->stacks.threads(vm, &exam.threads);
    if (is_starting(&exam)) {
        *note = "the JVM is starting or ending";
        return SELF_CHECK_PENDING;
    }
    *note = NULL;
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        if (check->run(&exam))
            continue;
        if (!exam.was_misread &&
            (facts->capture || facts->missing_bytes || facts->absent_reads > absent_reads)) {
            *note = "some of the memory that it needs is absent";
        } else if (check->reads_objects && heap_is_collecting(vm)) {
            *note = "the collector was moving objects";
        } else {
            *note = exam.problem;
            return SELF_CHECK_FAILED;
        }
        if (check->run == check_classes)
            break;
    }
    return *note ? SELF_CHECK_PENDING : SELF_CHECK_PASSED;
}

/* The answer must get the warnings of what it reads itself, so nothing of the check stays cached.
 */
static void run_self_check(struct vm *vm)
{
    struct warnings *warnings = vm->warnings, ignored = {0};
    const char *note;
    ON_OUT_OF_MEMORY(arena_clear, &ignored.arena);
    vm->warnings = &ignored;
    vm->self_check = examine(vm, &note);
    snprintf(vm->self_check_note, sizeof vm->self_check_note, "%s", note ?: "");
    vm->warnings = warnings;
    arena_clear(&ignored.arena);
    vm_begin(vm);
}

bool vouch_for_vm(struct vm *vm, struct error *error)
{
    if (vm->lost || (vm->starting && !vm->version) || vm->ops->is_tested(vm))
        return true;
    if (vm->self_check == SELF_CHECK_PENDING)
        run_self_check(vm);
    const char *version = vm->version ?: "of unknown version";
    if (vm->self_check == SELF_CHECK_FAILED)
        return fail(error, ERROR_UNSUPPORTED,
                    "the JVM in %s (%s %s) is of a release that jvmscope was never tested on, and "
                    "fails its self-check: %s; get a newer jvmscope, or report this message",
                    target_facts(vm->target)->name, vm->ops->kind, version, vm->self_check_note);
    vm->untested_warning = arena_format(
        &vm->arena, "jvmscope was never tested on this JVM's release (%s %s); its self-check %s%s",
        vm->ops->kind, version,
        vm->self_check == SELF_CHECK_PASSED ? "passed" : "could not be finished: ",
        vm->self_check_note);
    warn(vm->warnings, "%s", vm->untested_warning);
    return true;
}

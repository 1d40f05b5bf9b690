/* The VM crashed in a JNI function, on something that native code should not have passed to it. */
#include "analysis/values/native_values.h"
#include "base/runtime_code.h"
#include "base/text.h"
#include "findings/causes/cause.h"

enum { SEARCHED_FRAMES = 32, SEARCHED_SLOTS = 256 };

const struct frame *find_jni_caller(struct vm *vm, const struct crash *crash)
{
    const struct frame *first = crash_frame(crash);
    size_t count = first ? crash->thread->frames.count - crash->first_frame : 0;
    bool is_in_vm = false;
    for (size_t i = 0; i < min_u64(count, SEARCHED_FRAMES) && first[i].kind == FRAME_NATIVE; i++) {
        struct module *module = native_module_at(vm->native, frame_lookup_pc(&first[i]));
        if (module && !is_platform_library(module->name))
            return is_in_vm ? &first[i] : NULL;
        is_in_vm |=
            module && (starts_with(module->name, "libjvm.") || starts_with(module->name, "libj9"));
    }
    return NULL;
}

/* A register that is still as the caller left it is the caller's own, and no argument. */
static address_list words_in_registers(struct vm *vm, const struct frame *frame,
                                       const struct frame *caller)
{
    address_list words = {0};
    uint64_t word, callers;
    for (; frame < caller; frame++)
        for (unsigned i = 0; i < vm->cpu->first_vector; i++)
            if (packed_register(&frame->registers, i, &word) && word &&
                !(packed_register(&caller->registers, i, &callers) && callers == word))
                LIST_ADD(&vm->arena, &words, word);
    return words;
}

/* The VM may have taken the tag off the word. */
static void name_variables(struct inquiry *inquiry, struct finding *finding,
                           const struct crash *crash, const struct frame *caller, uint64_t word)
{
    const struct native_frame *frame = read_native_frame(
        inquiry->vm, crash->thread, (size_t)(caller - crash->thread->frames.items));
    uint64_t value;
    for (size_t i = 0; i < frame->site->functions.count; i++)
        LIST_EACH (variable, &frame->variables[i])
            if (jni_type_of(variable->type) && native_integer(variable, &value) &&
                value / WORD_SIZE == word / WORD_SIZE)
                add_evidence(inquiry, finding, "the caller has it in its variable %s",
                             variable->name);
}

static struct finding *explain_environment(struct inquiry *inquiry, const struct crash *crash,
                                           const struct frame *caller, address_list words)
{
    struct vm *vm = inquiry->vm;
    const struct vm_thread *own = crash->thread->vm_thread;
    uint64_t word;
    /* A thread that the VM does not know has no JNIEnv, so any that it has in hand is another's. */
    for (addr_t at = crash_frame(crash)->sp, count = 0;
         !own && at < caller->end && count++ < SEARCHED_SLOTS; at += WORD_SIZE)
        if (target_read(vm->target, at, &word, sizeof word))
            LIST_ADD(&vm->arena, &words, word);
    LIST_EACH (each, &words) {
        const struct vm_thread *owner = jni_environment_owner(vm, *each);
        /* Where a JNIEnv is the thread's record, the VM has others' in hand for its own reasons. */
        if (!owner || (own && (own->address == owner->address || *each == owner->address)))
            continue;
        struct finding *finding =
            add_finding(inquiry, "jni-misuse", PROBLEM, !own,
                        "Native code used the JNIEnv of another thread, \"%s\"", owner->name ?: "");
        name_variables(inquiry, finding, crash, caller, *each);
        add_evidence(inquiry, finding, "a thread gets its own from %s",
                     own ? "GetEnv" : "AttachCurrentThread, which this one has not called");
        return finding;
    }
    return NULL;
}

struct finding *explain_jni_misuse(struct inquiry *inquiry, const struct crash *crash)
{
    struct vm *vm = inquiry->vm;
    bool may_be = !inquiry->log && !vm->lost && !target_facts(vm->target)->redaction;
    const struct frame *caller = may_be ? find_jni_caller(vm, crash) : NULL;
    if (!caller)
        return NULL;
    address_list words = words_in_registers(vm, crash_frame(crash), caller);
    struct finding *finding = explain_environment(inquiry, crash, caller, words);
    for (size_t i = 0; i < words.count && !finding; i++) {
        struct jni_handle handle =
            find_jni_handle(vm, words.items[i], crash->thread, &(thread_list){0});
        if (!handle.reference.deleted)
            continue;
        finding = add_finding(inquiry, "jni-misuse", PROBLEM, false,
                              "Native code passed a %s to the JVM", jni_handle_name(vm, &handle));
        add_evidence(inquiry, finding, "the JNI function had " ADDR_FORMAT " in a register",
                     words.items[i]);
        name_variables(inquiry, finding, crash, caller, words.items[i]);
    }
    if (finding)
        add_evidence(inquiry, finding, "-Xcheck:jni stops at the first such call");
    return finding;
}

#include "openj9/openj9.h"

#include "openj9/code/code.h"
#include "openj9/code/compiler.h"
#include "openj9/cpu/linkage.h"
#include "openj9/gc/heap.h"
#include "openj9/gc/heap_format.h"
#include "openj9/gc/objects.h"
#include "openj9/jni.h"
#include "openj9/layout/ras.h"
#include "openj9/layout/release.h"
#include "openj9/memory/parts.h"
#include "openj9/metadata/backtrace.h"
#include "openj9/metadata/constants.h"
#include "openj9/metadata/fields.h"
#include "openj9/options.h"
#include "openj9/stack/frames.h"
#include "openj9/stack/monitors.h"
#include "openj9/stack/progress.h"
#include "openj9/stack/threads.h"
#include "openj9/stack/walk.h"

#include <stdlib.h>

/* A library's name ends with the VM's version, as in libj9vm29.so. */
#define VM_LIBRARY "libj9vm[0-9]*"
#define CLASS_LIBRARY "libjclse[0-9]*"

enum { MAX_INTERPRETER_RETURNS = 16 };

static void close_vm(struct vm *vm)
{
    free(j9_of(vm));
}

/* Until it loads its class library, a live VM may not have described itself yet. */
static bool find_vm(struct j9 *j9, struct error *error)
{
    struct native *native = j9->vm.native;
    /* The launcher first loads a libjvm.so that passes calls on. HotSpot's has no such export. */
    struct module *library = native_find_module(native, VM_LIBRARY, NULL)
                                 ?: native_find_module(native, "libjvm.so", "post_block");
    const struct target_facts *facts = target_facts(j9->vm.target);
    if (!j9_knows_cpu(facts->cpu))
        return library ? fail(error, ERROR_UNSUPPORTED,
                              "%s has OpenJ9 on %s, where jvmscope reads only HotSpot; use "
                              "jdmpview or jstack from its JDK",
                              facts->name, facts->cpu->name)
                       : fail(error, ERROR_NO_JVM, "%s has no OpenJ9", facts->name);
    /* A truncated core may have lost its list of libraries, and yet hold the VM. */
    if ((library || facts->missing_bytes) && j9_find_vm(j9, library, error))
        return true;
    if (!library && !j9->ras)
        return fail(error, ERROR_NO_JVM, "%s has no OpenJ9", facts->name);
    j9->java_vm = j9->ras = 0;
    j9->vm.lost = facts->missing_bytes;
    return facts->live ? !native_find_module(native, CLASS_LIBRARY, NULL) : j9->vm.lost;
}

static void begin(struct vm *vm)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    struct error error;
    if (!j9->java_vm && !find_vm(j9, &error))
        warn_partial(vm->warnings, "%s", error.message);
    j9->now = (struct j9_moment){.call_in_pc = j9_word(j9, j9->java_vm, l->vm_call_in_pc),
                                 .placeholder_pc = j9_word(j9, j9->java_vm, l->vm_placeholder_pc)};
    vm->starting = !j9_heap_read(j9, &j9->now.heap) && !vm->lost;
    vm->forked_dump = j9_is_forked_dump(j9);
    vm->version = j9_version(j9);
    addr_t returns = j9_word(j9, j9_word(j9, j9->java_vm, l->vm_jit), l->jit_returns);
    for (uint64_t i = 0; returns && i < min_u64(l->return_count, MAX_INTERPRETER_RETURNS); i++)
        LIST_ADD(&vm->arena, &j9->now.interpreter_returns, j9_word(j9, returns, i * WORD_SIZE));
}

static const struct java_class *class_at(struct vm *vm, addr_t address)
{
    const struct j9_class *class = j9_class_at(j9_of(vm), address);
    return class ? &class->java : NULL;
}

static const struct java_method *method_at(struct vm *vm, addr_t address)
{
    const struct j9_method *method = j9_method_at(j9_of(vm), address);
    return method ? &method->java : NULL;
}

static const char *exclusion(struct vm *vm, const struct java_method *method)
{
    char *class = arena_string(&vm->arena, method->holder->name);
    for (char *dot = class; (dot = strchr(dot, '.'));)
        *dot = '/';
    return arena_format(&vm->arena, "-Xjit:exclude={%s.%s%s}", class, method->name,
                        method->descriptor);
}

static const struct vm_ops ops = {
    .kind = "openj9",
    .close = close_vm,
    .begin = begin,
    .is_tested = j9_is_tested,
    .collector = j9_collector,
    .command_line = j9_command_line,
    .flags = j9_flags,
    .fatal_error = j9_fatal_error,
    .expects_fault = j9_expects_fault,
    .stacks.threads = j9_threads,
    .stacks.thread_at = j9_thread_at,
    .stacks.thread_memory = j9_thread_memory,
    .stacks.unmounted_monitor = j9_unmounted_monitor,
    .stacks.walk_begin = j9_walk_begin,
    .stacks.walk_step = j9_walk_step,
    .stacks.walk_resume = j9_walk_resume,
    .stacks.local = j9_local,
    .stacks.frame_locks = j9_frame_locks,
    .stacks.frame_slots = j9_frame_slots,
    .stacks.monitor_owner = j9_monitor_owner,
    .metadata.classes = j9_classes,
    .metadata.class_at = class_at,
    .metadata.method_at = method_at,
    .metadata.fields = j9_fields,
    .metadata.methods = j9_methods,
    .metadata.lines = j9_lines,
    .metadata.code = j9_code,
    .metadata.constant = j9_constant,
    .objects.class_of = j9_class_of,
    .objects.mirrored_class = j9_mirrored_class,
    .objects.field_value = j9_field_value,
    .objects.array_length = j9_array_length,
    .objects.array_element = j9_array_element,
    .objects.array_bytes = j9_array_bytes,
    .objects.in_heap = j9_in_heap,
    .objects.object_around = j9_object_around,
    .objects.decode_reference = j9_decode_reference,
    .objects.backtrace = j9_backtrace,
    .objects.guess_object = j9_guess_object,
    .memory.parts = j9_memory_parts,
    .heap.map_heap = j9_map_heap,
    .heap.shape = j9_shape,
    .heap.measure = j9_measure,
    .heap.resolve = j9_resolve,
    .heap.roots = j9_roots,
    .heap.frame_references = j9_frame_references,
    .heap.class_objects = j9_class_objects,
    .code.compiling = j9_compiling,
    .code.compiler_state = j9_compiler_state,
    .code.method_state = j9_method_state,
    .code.exclusion = exclusion,
    .code.code_at = j9_code_at,
    .code.compiled_versions = j9_compiled_versions,
    .code.code_positions = j9_code_positions,
    .code.parameter_locations = j9_parameter_locations,
    .progress.thread = j9_thread_progress,
    .progress.awaited_class = j9_awaited_class,
    .progress.counters = j9_counters,
    .progress.may_have_virtual_threads = j9_may_have_virtual_threads,
    .progress.code_epoch = j9_code_epoch,
    .progress.is_collecting = j9_is_collecting,
    .jni.global = j9_jni_global,
    .jni.local = j9_jni_local,
    .jni.method = j9_jni_method,
    .jni.field = j9_jni_field,
    .jni.environment = j9_jni_environment,
    .jni.pending_exception = j9_jni_pending_exception,
    .jni.count_references = j9_jni_count_references,
};

struct vm *openj9_open(struct target *target, struct native *native, struct error *error)
{
    struct j9 *j9 = zeroed_memory(sizeof *j9);
    vm_init(&j9->vm, &ops, target, native);
    ON_OUT_OF_MEMORY(vm_close, &j9->vm);
    if (find_vm(j9, error))
        return &j9->vm;
    vm_close(&j9->vm);
    return NULL;
}

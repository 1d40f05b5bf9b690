#include "hotspot/hotspot.h"

#include "hotspot/code/code_names.h"
#include "hotspot/code/compiler.h"
#include "hotspot/code/faults.h"
#include "hotspot/counters.h"
#include "hotspot/events.h"
#include "hotspot/fatal_error.h"
#include "hotspot/flags.h"
#include "hotspot/gc/heap.h"
#include "hotspot/gc/objects.h"
#include "hotspot/jni.h"
#include "hotspot/memory/parts.h"
#include "hotspot/metadata/archives.h"
#include "hotspot/metadata/backtrace.h"
#include "hotspot/metadata/classes.h"
#include "hotspot/metadata/methods.h"
#include "hotspot/stack/progress.h"
#include "hotspot/stack/threads.h"
#include "hotspot/stack/walk.h"

#include <stdlib.h>

static void read_layout(struct hotspot *hs)
{
    arena_clear(&hs->lasting);
    hs->structs = (struct vm_structs){0};
    hs->flags = (struct map){0};
    bool whole = structs_read(&hs->structs, &hs->lasting, hs->vm.target, hs->vm.native, hs->libjvm);
    const char *problem = layout_resolve(&hs->layout, &hs->structs, hs->vm.target, &hs->lasting);
    hs->layout_problem = whole ? problem : "its tables of layouts cannot be read";
    if (!hs->layout_problem)
        flags_index(hs);
}

/* The tables are filled in as libjvm is loaded, well before there is a heap or a thread. */
static bool has_begun(struct hotspot *hs)
{
    struct reader reader = hotspot_reader(hs);
    return read_static(&reader, hs->layout.collected_heap) ||
           read_static(&reader, hs->layout.thread_count);
}

/* The last thread that the VM starts for itself comes after all of its own set-up. */
static bool has_started(struct hotspot *hs)
{
    enum { OWN_THREADS = 4 }; /* main, the reference handler, the finalizer and one more */
    struct reader reader = hotspot_reader(hs);
    return read_static(&reader, hs->layout.thread_count) >= OWN_THREADS || reader.failed;
}

static void begin(struct vm *vm)
{
    struct hotspot *hs = hotspot_of(vm);
    hs->now = (struct hotspot_moment){.signature_bits = target_signature_bits(vm->target)};
    if (hs->layout_problem)
        read_layout(hs);
    struct reader reader = hotspot_reader(hs);
    vm->version = read_c_string(&reader, &vm->arena, read_static(&reader, hs->layout.vm_release));
    if (reader.failed)
        vm->version = NULL;
    if (hs->layout_problem) {
        /* The launcher loads libjvm before it starts a second thread. */
        vm->starting = !vm->lost && target_facts(vm->target)->threads.count == 1;
        if (!vm->starting && !vm->lost)
            warn_partial(vm->warnings, "only native frames can be shown for this HotSpot: %s",
                         hs->layout_problem);
        return;
    }
    vm->starting = !has_started(hs);
    hs->now.compiles = flag_or(hs, "UseCompiler", true);
    heap_begin(hs);
    code_cache_begin(hs);
}

static bool is_tested(struct vm *vm)
{
    const struct hotspot *hs = hotspot_of(vm);
    int release = hs->layout.release;
    if (hs->layout_problem)
        return true; /* no decoder is used */
    if (hs->now.heap.compact_headers && release < 24)
        return false; /* a vendor's backport, in a format of its own */
    return port_of(hs)->is_tested(release);
}

static void close_hotspot(struct vm *vm)
{
    arena_clear(&hotspot_of(vm)->lasting);
    free(vm);
}

static const char *exclusion(struct vm *vm, const struct java_method *method)
{
    return arena_format(&vm->arena, "-XX:CompileCommand=exclude,%s::%s", method->holder->name,
                        method->name);
}

static const struct vm_ops ops = {
    .kind = "hotspot",
    .close = close_hotspot,
    .begin = begin,
    .is_tested = is_tested,
    .collector = hotspot_collector,
    .command_line = hotspot_command_line,
    .flags = hotspot_flags,
    .fatal_error = hotspot_fatal_error,
    .events = hotspot_events,
    .expects_fault = hotspot_expects_fault,
    .stacks.threads = hotspot_threads,
    .stacks.thread_at = hotspot_thread_at,
    .stacks.thread_memory = hotspot_thread_memory,
    .stacks.name_os_thread = hotspot_name_os_thread,
    .stacks.unmounted_monitor = hotspot_unmounted_monitor,
    .stacks.walk_begin = hotspot_walk_begin,
    .stacks.walk_step = hotspot_walk_step,
    .stacks.walk_resume = hotspot_walk_resume,
    .stacks.local = hotspot_local,
    .stacks.frame_locks = hotspot_frame_locks,
    .stacks.frame_slots = hotspot_frame_slots,
    .stacks.monitor_owner = hotspot_monitor_owner,
    .metadata.classes = hotspot_classes,
    .metadata.class_at = hotspot_class_at,
    .metadata.method_at = hotspot_method_at,
    .metadata.fields = hotspot_fields,
    .metadata.methods = hotspot_methods,
    .metadata.lines = hotspot_lines,
    .metadata.code = hotspot_code,
    .metadata.constant = hotspot_constant,
    .objects.class_of = hotspot_class_of,
    .objects.mirrored_class = hotspot_mirrored_class,
    .objects.field_value = hotspot_field_value,
    .objects.array_length = hotspot_array_length,
    .objects.array_element = hotspot_array_element,
    .objects.array_bytes = hotspot_array_bytes,
    .objects.in_heap = hotspot_in_heap,
    .objects.object_around = hotspot_object_around,
    .objects.decode_reference = hotspot_decode_reference,
    .objects.backtrace = hotspot_backtrace,
    .objects.guess_object = hotspot_guess_object,
    .objects.decode_class = hotspot_decode_class,
    .memory.parts = hotspot_memory_parts,
    .heap.map_heap = hotspot_map_heap,
    .heap.shape = hotspot_shape,
    .heap.measure = hotspot_measure,
    .heap.resolve = hotspot_resolve,
    .heap.roots = hotspot_roots,
    .heap.frame_references = hotspot_frame_references,
    .heap.class_objects = hotspot_class_objects,
    .code.compiling = hotspot_compiling,
    .code.compiler_state = hotspot_compiler_state,
    .code.method_state = hotspot_method_state,
    .code.exclusion = exclusion,
    .code.code_at = hotspot_code_at,
    .code.compiled_versions = hotspot_compiled_versions,
    .code.code_positions = hotspot_code_positions,
    .code.parameter_locations = hotspot_parameter_locations,
    .progress.thread = hotspot_thread_progress,
    .progress.awaited_class = hotspot_awaited_class,
    .progress.counters = hotspot_counters,
    .progress.may_have_virtual_threads = hotspot_may_have_virtual_threads,
    .progress.code_epoch = hotspot_code_epoch,
    .progress.is_collecting = hotspot_is_collecting,
    .jni.global = hotspot_jni_global,
    .jni.local = hotspot_jni_local,
    .jni.method = hotspot_jni_method,
    .jni.field = hotspot_jni_field,
    .jni.environment = hotspot_jni_environment,
    .jni.pending_exception = hotspot_jni_pending_exception,
    .jni.count_references = hotspot_jni_count_references,
};

/* By its exports: a program may link the VM in, or load it under another name. */
static struct module *find_libjvm(struct native *native)
{
    static const char tables[] = "gHotSpotVMStructs";
    return native_find_module(native, "libjvm.so*", tables)
               ?: native_find_module(native, "*", tables);
}

struct vm *hotspot_open(struct target *target, struct native *native, struct error *error)
{
    const char *name = target_facts(target)->name;
    bool truncated = target_facts(target)->missing_bytes;
    struct module *libjvm = find_libjvm(native);
    if (!libjvm && truncated)
        libjvm = native_find_module(native, "libjvm.so*", NULL);
    if (!libjvm) {
        fail(error, ERROR_NO_JVM, "%s has no HotSpot", name);
        return NULL;
    }
    struct hotspot *hs = zeroed_memory(sizeof *hs);
    vm_init(&hs->vm, &ops, target, native);
    ON_OUT_OF_MEMORY(vm_close, &hs->vm);
    hs->libjvm = libjvm;
    read_layout(hs);
    archives_identify(hs);
    hs->vm.lost = hs->layout_problem && truncated;
    if (hs->layout_problem && !truncated && has_begun(hs)) {
        fail(error, ERROR_UNSUPPORTED,
             "the HotSpot in %s cannot be read: %s; jvmscope is tested on JDK 8, 11, 17 and 20 to "
             "25, so get a newer jvmscope, or report this JVM's version",
             name, hs->layout_problem);
        vm_close(&hs->vm);
        return NULL;
    }
    return &hs->vm;
}

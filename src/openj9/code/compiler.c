#include "openj9/code/compiler.h"

#include "base/text.h"
#include "openj9/code/code.h"
#include "openj9/code/compiler_queue.h"
#include "openj9/code/jit.h"
#include "openj9/options.h"

#include <signal.h>
#include <stdlib.h>

/* Nothing is mapped this low, so an access there went through null. */
enum { NULL_REGION_SIZE = 64 << 10 };
enum { MAX_CODE_SEGMENTS = 1 << 12 };

bool j9_compiling(struct vm *vm, const struct vm_thread *thread, struct vm_compilation *compilation)
{
    struct j9 *j9 = j9_of(vm);
    addr_t address = j9_word(j9, thread->address, j9->layout.thread_compiling);
    const struct j9_method *method = address ? j9_method_at(j9, address) : NULL;
    if (method)
        *compilation = j9_compilation(method, j9_tier_in_progress(j9, thread->address, method));
    return method;
}

/*
 * Code is put at both ends of a segment. Its first word leads to a record that starts with two
 * numbers as far apart as there is room left, from which a javacore takes the same figure.
 */
static bool add_space(struct j9 *j9, addr_t segment, struct compiler_state *state)
{
    const struct j9_layout *l = &j9->layout;
    struct range range = {j9_word(j9, segment, l->segment_base),
                          j9_word(j9, segment, l->segment_top)};
    addr_t cache = j9_word(j9, range.start, 0);
    struct range gap = {j9_word(j9, cache, 0), j9_word(j9, cache, WORD_SIZE)};
    if (!gap.end || range.end < range.start || range.end > INT64_MAX ||
        gap.end - gap.start > range.end - range.start)
        return false;
    LIST_ADD(&j9->vm.arena, &state->spaces,
             (struct code_space){.name = "JIT code cache",
                                 .range = range,
                                 .used = (int64_t)(range.end - range.start - (gap.end - gap.start)),
                                 .committed = NOT_RECORDED,
                                 .peak = NOT_RECORDED,
                                 .blobs = NOT_RECORDED,
                                 .methods = NOT_RECORDED,
                                 .times_full = NOT_RECORDED});
    return true;
}

static void add_spaces(struct j9 *j9, addr_t config, struct compiler_state *state)
{
    const struct j9_layout *l = &j9->layout;
    addr_t segment = j9_word(j9, j9_word(j9, config, l->jit_code_segments), l->segments_first);
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    while (segment && !map_get(&seen, segment) && seen.count < MAX_CODE_SEGMENTS &&
           add_space(j9, segment, state)) {
        map_put(&scratch, &seen, segment, j9);
        segment = j9_word(j9, segment, l->segment_next);
    }
    if (segment || !state->spaces.count)
        warn_partial(j9->vm.warnings, "the use of the code cache cannot be read");
}

/* The number that the last NAME= in a list of options gives, outside filters and subsets. */
static int64_t number_among(const char *options, const char *name)
{
    int64_t number = NOT_RECORDED;
    int depth = 0;
    for (const char *at = options; *at; at++) {
        if (!depth && (at == options || at[-1] == ',') && starts_with(at, name) &&
            at[strlen(name)] == '=')
            number = strtoll(at + strlen(name) + 1, NULL, 10);
        depth += (*at == '{' || *at == '(') - (*at == '}' || *at == ')');
    }
    return number;
}

/* The last -Xjit replaces earlier ones, unless the VM is told to merge them. */
static void add_thresholds(struct vm *vm, struct compiler_state *state)
{
    static const struct compile_threshold known[] = {
        {.name = "count", .meaning = "calls before a method without loops is compiled"},
        {.name = "bcount", .meaning = "calls before a method with loops is compiled"},
        {.name = "milcount", .meaning = "calls before a method with long loops is compiled"},
        {.name = "scount", .meaning = "calls before code is loaded from the shared cache"},
    };
    flag_list flags = {0};
    j9_flags(vm, &flags);
    struct text all = {.arena = &vm->arena};
    const char *last = "";
    bool merged = false;
    LIST_EACH (flag, &flags) {
        if (equals(flag->name, "Xjit"))
            text_format(&all, "%s,", last = flag->value);
        if (equals(flag->name, "MergeCompilerOptions"))
            merged = equals(flag->value, "true");
    }
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        struct compile_threshold threshold = known[i];
        threshold.value = number_among(merged ? text_string(&all) : last, threshold.name);
        if (threshold.value >= 0)
            LIST_ADD(&vm->arena, &state->thresholds, threshold);
    }
}

void j9_compiler_state(struct vm *vm, struct compiler_state *state)
{
    struct j9 *j9 = j9_of(vm);
    struct reader reader = j9_reader(j9);
    addr_t config = j9->java_vm ? read_pointer(&reader, j9->java_vm + j9->layout.vm_jit) : 0;
    if (reader.failed)
        warn_partial(vm->warnings, "whether the VM has a compiler cannot be read");
    state->enabled = config;
    if (!config)
        return;
    j9_read_queue(j9, state);
    add_spaces(j9, config, state);
    add_thresholds(vm, state);
    LIST_ADD(&vm->arena, &state->notes,
             "OpenJ9 keeps no totals of calls or loops, only a countdown to a method's first "
             "compilation; later ones follow from sampling.");
    LIST_ADD(&vm->arena, &state->notes,
             "Only thresholds given with -Xjit are shown, and only the main queue.");
}

/* One word is the address of the compiled code, or else a tagged count or a marker. */
bool j9_method_state(struct vm *vm, const struct java_method *method, struct method_state *state)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    if (!j9_word(j9, j9->java_vm, l->vm_jit) || method->access & ACCESS_ABSTRACT)
        return true;
    addr_t extra = j9_word(j9, method->address, l->method_extra);
    if (!has_flag(extra, l->extra_interpreted)) {
        /* A native method's word may hold the address of the VM's own code for it. */
        state->code = j9_code_at(vm, extra);
        return state->code ? state->code->method == method : method->access & ACCESS_NATIVE;
    }
    state->queued = extra == l->extra_queued;
    if (extra == l->extra_never)
        LIST_ADD(&vm->arena, &state->refused_by, "JIT");
    else if (extra <= INT32_MAX && !(method->access & ACCESS_NATIVE))
        state->countdown = (int64_t)(extra >> 1);
    return true;
}

/* The VM makes an exception of any fault in compiled code, but it meant only these. */
bool j9_expects_fault(struct vm *vm, const struct os_thread *thread)
{
    const struct os_signal *signal = &thread->signal;
    bool is_null_check =
        signal->number == SIGSEGV && signal->has_address && signal->address < NULL_REGION_SIZE;
    return (is_null_check || signal->number == SIGFPE) &&
           jit_body_at(j9_of(vm), register_get(&thread->registers, vm->cpu->pc));
}

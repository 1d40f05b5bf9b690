/* What decides when a method is compiled: its counters, and the thresholds that they must reach. */
#include "hotspot/code/compiler.h"

#include "base/text.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/code/code_names.h"
#include "hotspot/code/traps.h"
#include "hotspot/flags.h"

static const struct compile_threshold to_c1[] = {
    {"Tier3InvocationThreshold", 0, "calls, to C1", .invocations = true},
    {"Tier3CompileThreshold", 0, "calls and loops, to C1", true, true, false},
    {"Tier3MinInvocationThreshold", 0, "calls that must be among those", .invocations = true},
    {"Tier3BackEdgeThreshold", 0, "loops, to C1 in mid-loop", .backedges = true},
    {.name = "Tier3LoadFeedback", .meaning = "queued methods per C1 thread that double these"},
    {0},
};

static const struct compile_threshold to_c2[] = {
    {"Tier4InvocationThreshold", 0, "profiled calls, to level 4", true, false, true},
    {"Tier4CompileThreshold", 0, "profiled calls and loops, to level 4", true, true, true},
    {"Tier4MinInvocationThreshold", 0, "profiled calls that must be among those", true, false,
     true},
    {"Tier4BackEdgeThreshold", 0, "profiled loops, to level 4 in mid-loop", false, true, true},
    {.name = "Tier4LoadFeedback", .meaning = "queued methods per level 4 thread that double these"},
    {0},
};

static const struct compile_threshold untiered[] = {
    {"CompileThreshold", 0, "calls and loops, to compiled code", true, true, false},
    {.name = "InterpreterProfilePercentage", .meaning = "of that, to start profiling"},
    {.name = "OnStackReplacePercentage", .meaning = "of that, to compile in mid-loop"},
    {0},
};

static void add_flags(struct hotspot *hs, const struct compile_threshold *rows,
                      struct compiler_state *state)
{
    for (; rows->name; rows++) {
        struct compile_threshold threshold = *rows;
        if (read_flag(hs, rows->name, (uint64_t *)&threshold.value))
            LIST_ADD(&hs->vm.arena, &state->thresholds, threshold);
        else if (flag_exists(hs, rows->name))
            warn_partial(hs->vm.warnings, "the flag %s cannot be read", rows->name);
    }
}

/* The VM's tables do not describe the parsed commands, so their text has to do. */
static void note_scaled_methods(struct hotspot *hs, struct compiler_state *state)
{
    struct arena *arena = &hs->vm.arena;
    char *commands = arena_string(arena, flag_text(hs, "CompileCommand"));
    for (const char *command; (command = strsep(&commands, "\n"));)
        if (strcasestr(command, "CompileThresholdScaling"))
            LIST_ADD(arena, &state->notes,
                     arena_format(arena,
                                  "Some methods have other thresholds, by CompileCommand=%s.",
                                  command));
    const char *file = flag_text(hs, "CompileCommandFile");
    if (*file)
        LIST_ADD(arena, &state->notes,
                 arena_format(arena, "The commands in %s may scale a method's thresholds.", file));
}

void add_thresholds(struct hotspot *hs, struct compiler_state *state)
{
    enum { TOP_LEVEL = 4 };
    note_scaled_methods(hs, state);
    bool tiered = flag_or(hs, "TieredCompilation", hs->layout.compiler.always_tiered);
    if (!tiered && !hs->layout.compiler.always_tiered) {
        add_flags(hs, untiered, state);
        LIST_ADD(&hs->vm.arena, &state->notes,
                 "Without tiered compilation, this release halves counters from time to time.");
        return;
    }
    bool has_c1 = false, has_c2 = false, waiting = false;
    LIST_EACH (queue, &state->queues) {
        *(equals(queue->name, "C1") ? &has_c1 : &has_c2) = true;
        waiting |= queue->tasks.count != 0;
    }
    if (has_c1)
        add_flags(hs, to_c1, state);
    if (has_c2 && (!tiered || flag_or(hs, "TieredStopAtLevel", TOP_LEVEL) >= TOP_LEVEL))
        add_flags(hs, to_c2, state);
    if (waiting)
        LIST_ADD(&hs->vm.arena, &state->notes,
                 "Methods are queued, so the VM raises the thresholds by their load feedback.");
}

static int64_t read_count(struct hotspot *hs, struct reader *reader, addr_t record,
                          struct vm_item field, struct method_state *state)
{
    unsigned shift = hs->layout.compiler.counter_shift;
    uint32_t counter = record ? (uint32_t)read_field(reader, record, field) : 0;
    state->saturated |= counter & (UINT32_C(1) << shift >> 1);
    return counter >> shift;
}

/* The interpreter counts in one record, and profiling code in another. */
static void read_counts(struct hotspot *hs, struct reader *reader, addr_t method,
                        struct method_state *state)
{
    const struct layout *layout = &hs->layout;
    const struct compiler_layout *derived = &layout->compiler;
    addr_t counters = read_field(reader, method, layout->method_counters);
    addr_t profile = read_field(reader, method, layout->method_profile);
    if (profile && read_field(reader, profile, layout->profile_method) != method)
        reader_fail(reader, profile);
    if (profile && !reader->failed)
        read_recorded_traps(hs, profile, state);
    /* JDK 27 exports nothing from which to find a profile's counters. */
    if (profile && !ALL_PRESENT(derived->invocations, layout->profile_decompiles))
        return;
    struct method_counts profiled = {read_count(hs, reader, profile, derived->invocations, state),
                                     read_count(hs, reader, profile, derived->backedges, state)};
    struct method_counts total = profiled;
    total.invocations += read_count(hs, reader, counters, layout->counters_invocations, state);
    total.backedges += read_count(hs, reader, counters, layout->counters_backedges, state);
    int64_t deoptimizations = 0;
    if (profile) {
        profiled.invocations -= (int64_t)read_field(reader, profile, derived->invocations_start);
        profiled.backedges -= (int64_t)read_field(reader, profile, derived->backedges_start);
        deoptimizations = (uint32_t)read_field(reader, profile, layout->profile_decompiles);
    }
    if (reader->failed)
        return;
    state->deoptimizations = deoptimizations;
    if (!state->saturated)
        state->total = total;
    if (!state->saturated && profile && profiled.invocations >= 0 && profiled.backedges >= 0)
        state->profiled = profiled;
}

static void read_status(struct hotspot *hs, struct reader *reader, addr_t method,
                        struct method_state *state)
{
    const struct compiler_layout *derived = &hs->layout.compiler;
    uint64_t status = read_field(reader, method, derived->method_status);
    state->queued = status & derived->queued;
    if (status & derived->not_c1)
        LIST_ADD(&hs->vm.arena, &state->refused_by, "C1");
    if (status & (derived->not_c2 | derived->not_c2_osr))
        LIST_ADD(&hs->vm.arena, &state->refused_by,
                 status & derived->not_c2 ? "C2" : "C2 in mid-loop");
}

bool hotspot_method_state(struct vm *vm, const struct java_method *method,
                          struct method_state *state)
{
    struct hotspot *hs = hotspot_of(vm);
    struct reader reader = hotspot_reader(hs);
    addr_t code = read_field(&reader, method->address, hs->layout.method_code);
    const struct blob *blob = code ? blob_at(hs, code) : NULL;
    if (reader.failed || (code && (!blob || blob->method != method)))
        return false;
    state->code = blob ? hotspot_code_at(vm, blob->code.start) : NULL;
    state->level = state->code ? state->code->level : 0;
    state->keeps_traps = true;
    read_status(hs, &reader, method->address, state);
    /* An interpreter that has no compiler to serve does not count. */
    if (hs->now.compiles)
        read_counts(hs, &reader, method->address, state);
    return !reader.failed;
}

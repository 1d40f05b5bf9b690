#include "hotspot/counters.h"

#include "base/text.h"
#include "hotspot/flags.h"

#include <stdio.h>

enum { MAX_COUNTERS = 1 << 14, NAME_SIZE = 80, MAX_GENERATIONS = 2, MAX_SPACES = 3 };

static const struct cache_key counter_entries;

static void index_counters(struct hotspot *hs, struct map *entries)
{
    const struct layout *layout = &hs->layout;
    struct arena *arena = &hs->vm.arena;
    struct reader reader = hotspot_reader(hs);
    addr_t prologue = read_static(&reader, layout->perf_prologue);
    addr_t entry = prologue + read_field(&reader, prologue, layout->perf_first_entry);
    uint64_t count = min_u64(read_field(&reader, prologue, layout->perf_entry_count), MAX_COUNTERS);
    for (; count && !reader.failed; count--) {
        addr_t name = entry + read_field(&reader, entry, layout->perf_entry_name);
        map_put(arena, entries, hash_text(0, read_c_string(&reader, arena, name)),
                arena_copy(arena, &entry, sizeof entry));
        entry += read_field(&reader, entry, layout->perf_entry_length);
    }
}

static addr_t counter_address(struct hotspot *hs, struct reader *reader, const char *name)
{
    struct map *entries = vm_cache(&hs->vm, &counter_entries);
    if (!entries->count)
        index_counters(hs, entries);
    const addr_t *entry = map_get(entries, hash_text(0, name));
    if (!entry)
        reader_fail(reader, 0);
    return entry ? *entry + read_field(reader, *entry, hs->layout.perf_entry_data) : 0;
}

bool read_counter(struct hotspot *hs, const char *name, uint64_t *value)
{
    struct reader reader = hotspot_reader(hs);
    *value = read_u64(&reader, counter_address(hs, &reader, name));
    return !reader.failed;
}

static const char *counter_text(struct hotspot *hs, const char *name)
{
    struct reader reader = hotspot_reader(hs);
    return read_c_string(&reader, &hs->vm.arena, counter_address(hs, &reader, name));
}

static PRINTF_LIKE(2) uint64_t counter(struct hotspot *hs, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *name = arena_vformat(&hs->vm.arena, format, arguments);
    va_end(arguments);
    uint64_t value;
    return read_counter(hs, name, &value) && value <= INT64_MAX ? value : 0;
}

/* The second is the full one, but for ZGC, whose numbers are those of its cycles' short pauses. */
static void read_collectors(struct hotspot *hs, double tick, struct vm_counters *counters)
{
    for (unsigned i = 0; i < MAX_COLLECTORS; i++) {
        char prefix[NAME_SIZE];
        snprintf(prefix, sizeof prefix, "sun.gc.collector.%u", i);
        const char *name = counter_text(hs, arena_format(&hs->vm.arena, "%s.name", prefix));
        if (!*name)
            continue;
        struct collector_counters *collector = &counters->collectors[counters->collector_count++];
        *collector = (struct collector_counters){
            .full = i == 1 && !hs->now.heap.zgc,
            .count = counter(hs, "%s.invocations", prefix),
            .seconds = tick * (double)counter(hs, "%s.time", prefix),
            .last_start = tick * (double)counter(hs, "%s.lastEntryTime", prefix),
            .last_end = tick * (double)counter(hs, "%s.lastExitTime", prefix)};
        snprintf(collector->name, sizeof collector->name, "%s", name);
    }
}

static void read_spaces(struct hotspot *hs, struct vm_counters *counters)
{
    for (unsigned generation = 0; generation < MAX_GENERATIONS; generation++)
        for (unsigned space = 0; space < MAX_SPACES; space++)
            counters->heap_used +=
                counter(hs, "sun.gc.generation.%u.space.%u.used", generation, space);
    counters->heap_limit = flag_or(hs, "MaxHeapSize", 0);
    counters->old_used = counter(hs, "sun.gc.generation.1.space.0.used");
    counters->old_limit = counter(hs, "sun.gc.generation.1.space.0.maxCapacity");
}

const char *hotspot_counters(struct vm *vm, struct vm_counters *counters)
{
    struct hotspot *hs = hotspot_of(vm);
    *counters = (struct vm_counters){0};
    uint64_t frequency = hs->layout_problem ? 0 : counter(hs, "sun.os.hrt.frequency");
    if (!frequency)
        return hs->layout_problem || flag_or(hs, "UsePerfData", true)
                   ? arena_format(&vm->arena, "the JVM's counters are %s",
                                  target_absence(vm->target))
                   : "the JVM keeps no counters, by -XX:-UsePerfData";
    double tick = 1 / (double)frequency;
    uint64_t now = counter(hs, "sun.os.hrt.ticks");
    /* The program's time is brought up to date as each safepoint begins. */
    uint64_t accounted =
        counter(hs, "sun.rt.applicationTime") + counter(hs, "sun.rt.safepointTime");
    counters->started_ms = counter(hs, "sun.rt.createVmBeginTime");
    counters->uptime = tick * (double)now;
    counters->safepoints = counter(hs, "sun.rt.safepoints");
    counters->since_safepoint = now ? tick * (double)(now > accounted ? now - accounted : 1) : 0;
    const char *cause = counter_text(hs, "sun.gc.cause");
    if (equals(cause, "No GC"))
        cause = counter_text(hs, "sun.gc.lastCause");
    counters->explicit_cause = equals(cause, "System.gc()") || starts_with(cause, "JvmtiEnv") ||
                               equals(cause, "Diagnostic Command");
    counters->concurrent = hs->now.heap.zgc || hs->now.heap.collector == COLLECTOR_SHENANDOAH;
    read_collectors(hs, tick, counters);
    read_spaces(hs, counters);
    return NULL;
}

#include "analysis/heap/counters.h"
#include "base/text.h"
#include "findings/detector.h"

/* Causes come before their consequences. */
static const struct {
    const char *area;
    detector *detect;
} detectors[] = {
    {"crash", detect_crash},
    {"waits", detect_deadlocks},
    {"waits", detect_abandoned_locks},
    {"waits", detect_pool_starvation},
    {"waits", detect_carrier_starvation},
    {"safepoint", detect_critical_region},
    {"safepoint", detect_safepoint_stall},
    {"heap", detect_gc_thrash},
    {"waits", detect_contention},
    {"waits", detect_exhausted_resources},
    {"threads", detect_thread_leaks},
    {"native memory", detect_native_memory},
    {"threads", detect_busy_threads},
};

static struct area *area_named(struct inquiry *inquiry, const char *name)
{
    LIST_EACH (area, &inquiry->areas)
        if (equals(area->name, name))
            return area;
    LIST_ADD(&inquiry->vm->arena, &inquiry->areas, (struct area){.name = name});
    return &inquiry->areas.items[inquiry->areas.count - 1];
}

void leave_unchecked(struct inquiry *inquiry, const char *name, const char *reason)
{
    struct area *area = area_named(inquiry, name);
    area->unchecked_because = area->unchecked_because ?: reason;
}

void put_problems_first(struct inquiry *inquiry)
{
    __auto_type unsorted = inquiry->findings;
    inquiry->findings.items = NULL;
    inquiry->findings.count = inquiry->findings.capacity = 0;
    for (int severity = PROBLEM; severity >= NOTE; severity--)
        LIST_EACH (finding, &unsorted)
            if ((int)finding->severity == severity)
                LIST_ADD(&inquiry->vm->arena, &inquiry->findings, *finding);
}

void inquire(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    const char *only = inquiry->only_area ?: "";
    if (!inquiry->log && !equals(only, "waits") && !equals(only, "crash"))
        inquiry->no_counters_because = read_counters(vm, &inquiry->counters);
    for (size_t i = 0; i < COUNT_OF(detectors); i++) {
        if (inquiry->only_area && !equals(inquiry->only_area, detectors[i].area))
            continue;
        const char *problem = detectors[i].detect == detect_crash ? detect_crash(inquiry)
                              : inquiry->log                      ? "an error log does not show it"
                              : vm->lost ? "the JVM's own records are missing"
                                         : detectors[i].detect(inquiry);
        leave_unchecked(inquiry, detectors[i].area, problem);
    }
    put_problems_first(inquiry);
    if (inquiry->watch && !inquiry->watch->is_second)
        inquiry->watch->counters = inquiry->counters;
}

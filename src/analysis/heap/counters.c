#include "analysis/heap/counters.h"

#include "base/clock.h"
#include "target/capture/file.h"

const char *read_counters(struct vm *vm, struct vm_counters *counters)
{
    const char *absence = vm->ops->progress.counters(vm, counters);
    const struct target_facts *facts = target_facts(vm->target);
    const struct capture_record *capture = facts->capture ? &facts->capture->record : NULL;
    uint64_t now = facts->live ? (uint64_t)clock_ms(CLOCK_REALTIME) : 0;
    if (capture && capture->flags & CAPTURE_OF_PROCESS && !counters->uptime)
        now = capture->time * 1000;
    if (counters->started_ms && now > counters->started_ms)
        counters->uptime = (double)(now - counters->started_ms) / 1000;
    return absence;
}

double seconds_collecting(const struct vm_counters *counters)
{
    double seconds = 0;
    for (size_t i = 0; i < counters->collector_count; i++) {
        const struct collector_counters *collector = &counters->collectors[i];
        seconds += collector->seconds;
        if (collector->last_start > collector->last_end && counters->uptime > collector->last_start)
            seconds += counters->uptime - collector->last_start;
    }
    return seconds;
}

uint64_t count_collections(const struct vm_counters *counters, bool only_full)
{
    uint64_t count = 0;
    for (size_t i = 0; i < counters->collector_count; i++)
        if (counters->collectors[i].full || !only_full)
            count += counters->collectors[i].count;
    return count;
}

double heap_fullness(const struct vm_counters *counters)
{
    double whole =
        counters->heap_limit ? (double)counters->heap_used / (double)counters->heap_limit : 0;
    double old = counters->old_limit ? (double)counters->old_used / (double)counters->old_limit : 0;
    return whole > old ? whole : old;
}

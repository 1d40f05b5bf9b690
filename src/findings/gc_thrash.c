/* A JVM that does little but collect. A heap that is merely full, or busy, is healthy. */
#include "analysis/heap/counters.h"
#include "findings/detector.h"

#define THRASHING_SHARE 0.7 /* of the time */
#define FULL_HEAP 0.7       /* a generational heap keeps some of its room free at all times */
#define BRIMFUL_HEAP 0.9
#define RECENT_SECONDS 2.0

enum { SEVERAL = 5, MANY = 10 };

static const struct collector_counters *full_collector(const struct vm_counters *counters)
{
    for (size_t i = 0; i < counters->collector_count; i++)
        if (counters->collectors[i].full)
            return &counters->collectors[i];
    return NULL;
}

static bool has_just_collected(const struct vm_counters *counters, bool only_full)
{
    for (size_t i = 0; i < counters->collector_count; i++) {
        const struct collector_counters *collector = &counters->collectors[i];
        if (collector->count && (collector->full || !only_full) &&
            (collector->last_start > collector->last_end ||
             counters->uptime - collector->last_end < RECENT_SECONDS))
            return true;
    }
    return false;
}

static struct finding *report(struct inquiry *inquiry, bool certain)
{
    const struct vm_counters *counters = &inquiry->counters;
    bool is_full = heap_fullness(counters) >= FULL_HEAP;
    inquiry->thrashes_when_full = is_full && !counters->explicit_cause;
    struct finding *finding = add_finding(
        inquiry, "gc-thrash", PROBLEM, certain, "The JVM does little but collect%s",
        is_full                    ? ": its heap is nearly full"
        : counters->explicit_cause ? ": something keeps asking it to, as System.gc() does"
                                   : "");
    thread_pointer_list waiting = threads_waiting(inquiry, WAIT_GC);
    add_threads(inquiry, finding, &waiting);
    add_evidence(inquiry, finding, "%" PRIu64 " MB are in use, of at most %" PRIu64,
                 counters->heap_used >> 20, counters->heap_limit >> 20);
    add_next(inquiry, finding, is_full ? "retained" : "stack", is_full ? "" : "--group");
    return finding;
}

static bool compare_looks(struct inquiry *inquiry)
{
    const struct vm_counters *before = &inquiry->watch->counters, *now = &inquiry->counters;
    double seconds = now->uptime - before->uptime;
    double share = (seconds_collecting(now) - seconds_collecting(before)) / seconds;
    uint64_t all = count_collections(now, false) - count_collections(before, false);
    uint64_t full = count_collections(now, true) - count_collections(before, true);
    bool repeats = full >= MANY ||
                   (full >= 2 && (heap_fullness(now) >= FULL_HEAP || now->explicit_cause)) ||
                   (all >= SEVERAL && heap_fullness(now) >= BRIMFUL_HEAP);
    if (seconds <= 0 || share < THRASHING_SHARE || !repeats)
        return false;
    add_evidence(inquiry, report(inquiry, true),
                 "%" PRIu64 " collections, %" PRIu64
                 " of them full, took %.0f%% of the last %.1f s",
                 all, full, share > 1 ? 100 : 100 * share, seconds);
    return true;
}

/* One moment has only the last gap between two full collections, and their usual length. */
static bool judge_last_gap(struct inquiry *inquiry)
{
    const struct vm_counters *counters = &inquiry->counters;
    const struct collector_counters *full = full_collector(counters);
    if (!full || full->count < SEVERAL || heap_fullness(counters) < FULL_HEAP ||
        counters->explicit_cause)
        return false;
    double usual = full->seconds / (double)full->count;
    bool at_work = full->last_start > full->last_end;
    double gap = (at_work ? full->last_start : counters->uptime) - full->last_end;
    bool mostly = seconds_collecting(counters) > THRASHING_SHARE * full->last_end;
    /* The last collection may have ended the trouble, which only time shows. */
    bool has_recovered =
        inquiry->watch && inquiry->watch->is_second && usual < THRASHING_SHARE * (usual + gap);
    if (at_work ? gap > usual : !mostly || gap > RECENT_SECONDS || has_recovered)
        return false;
    struct finding *finding = report(inquiry, false);
    add_evidence(inquiry, finding,
                 "%" PRIu64 " full collections have taken %.1f s of the first %.1f s", full->count,
                 full->seconds, full->last_end);
    if (at_work)
        add_evidence(inquiry, finding,
                     "one is under way, %.0f ms after the last; each takes about %.0f ms",
                     gap * 1000, usual * 1000);
    return true;
}

/* A concurrent collector hardly stops the program. It makes those that allocate wait instead. */
static void judge_stalled_allocations(struct inquiry *inquiry)
{
    const struct vm_counters *counters = &inquiry->counters;
    thread_pointer_list waiting = threads_waiting(inquiry, WAIT_GC);
    const struct collector_counters *full = full_collector(counters);
    if (!waiting.count || (full && full->count) || heap_fullness(counters) < BRIMFUL_HEAP ||
        count_collections(counters, false) < MANY || !counters->concurrent ||
        has_lasted(inquiry, "allocations", 0, 0) == PASSED)
        return;
    add_waits_evidence(inquiry, report(inquiry, false), &waiting);
}

const char *detect_gc_thrash(struct inquiry *inquiry)
{
    const struct vm_counters *counters = &inquiry->counters;
    struct watch *watch = inquiry->watch;
    if (inquiry->no_counters_because)
        return inquiry->no_counters_because;
    if (!counters->collector_count)
        return "the JVM does not count this collector's work";
    LIST_EACH (finding, &inquiry->findings)
        if (finding->severity == PROBLEM && strcmp(finding->id, "jni-critical") == 0)
            return NULL;
    if (watch && !watch->is_second)
        watch->wanted |=
            (heap_fullness(counters) >= FULL_HEAP && has_just_collected(counters, false)) ||
            (count_collections(counters, true) >= SEVERAL && has_just_collected(counters, true));
    /* Collections that take longer than the watch cannot be counted by it. */
    bool counted = watch && watch->is_second && full_collector(counters) &&
                   full_collector(counters)->seconds * 2 < (double)full_collector(counters)->count;
    if (!(watch && watch->is_second && compare_looks(inquiry)) &&
        (counted || !judge_last_gap(inquiry)))
        judge_stalled_allocations(inquiry);
    return NULL;
}

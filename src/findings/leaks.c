/* One moment cannot tell a leak from a heap that is too small, so neither finding is certain. */
#include "findings/leaks.h"

#include "analysis/heap/counters.h"
#include "analysis/heap/graph/loaders.h"
#include "base/text.h"
#include "findings/causes/java_memory.h"
#include "findings/detector.h"

#define NEARLY_FULL_SHARE 0.9
#define HOLDER_SHARE 0.25  /* of the heap's limit */
#define REPEATED_SHARE 0.3 /* of the loaded classes */

enum {
    LISTED = 3,
    WORTH_LISTING = 10 /* a part of the largest */,
    FEW_COPIES = 3,
    MANY_COPIES = 10,
    USUAL_CLASS_SPACE = 1 << 30,
    LARGE_CLASS_SPACE = 32 << 20, /* some 40,000 classes */
};

static const struct finding *problem_named(const struct inquiry *inquiry, const char *id)
{
    LIST_EACH (finding, &inquiry->findings)
        if (finding->severity == PROBLEM && equals(finding->id, id))
            return finding;
    return NULL;
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static enum shortage shortage_of(double fullness, bool has_died, bool thrashes)
{
    return has_died || thrashes ? EXHAUSTED : fullness >= NEARLY_FULL_SHARE ? NEARLY_FULL : ENOUGH;
}

struct pressure measure_pressure(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    const struct vm_counters *counters = &inquiry->counters;
    struct heap_map map = {0};
    if (!target_facts(vm->target)->sparse)
        vm->ops->heap.map_heap(vm, &map);
    add_dumped_memory_error(inquiry);
    const char *lack = inquiry->lacking_memory ?: "";
    bool lacks_heap = starts_with(lack, "Java heap space") || starts_with(lack, "GC overhead");
    bool lacks_metadata = starts_with(lack, "Metaspace") || starts_with(lack, "Compressed class");
    double metadata = share(map.metadata_used, map.metadata_limit);
    return (struct pressure){
        .heap = shortage_of(heap_fullness(counters), lacks_heap, inquiry->thrashes_when_full),
        .metadata = shortage_of(metadata, lacks_metadata,
                                metadata >= NEARLY_FULL_SHARE && !counters->explicit_cause &&
                                    problem_named(inquiry, "gc-thrash")),
        .heap_limit = counters->heap_limit ?: map.limit,
        .metadata_used = map.metadata_used,
        .metadata_limit = map.metadata_limit};
}

static double megabytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

/* Moves the newest finding up, to before the first that it explains, or else the first note. */
static void put_before_consequences(struct inquiry *inquiry)
{
    struct finding *items = inquiry->findings.items, newest = items[inquiry->findings.count - 1];
    size_t place = 0, last = inquiry->findings.count - 1;
    while (place < last && items[place].severity == PROBLEM &&
           !equals(items[place].id, "java-out-of-memory") && !equals(items[place].id, "gc-thrash"))
        place++;
    if (newest.severity == PROBLEM) {
        memmove(&items[place + 1], &items[place], (last - place) * sizeof *items);
        items[place] = newest;
    }
}

static void add_contents(struct inquiry *inquiry, struct finding *finding,
                         const struct holder *holder)
{
    struct text text = {.arena = &inquiry->vm->arena};
    for (size_t i = 0; i < min_u64(holder->holds.count, LISTED); i++) {
        const struct held_class *held = &holder->holds.items[i];
        text_format(&text, "%s%" PRIu64 " of %s (%.1f MB)", i ? ", " : "", held->amount.count,
                    held->class_name, megabytes(held->amount.bytes));
    }
    add_evidence(inquiry, finding, "%s a %s; %s %s",
                 holder->own.count > 1 ? "the largest is" : "it is", holder->object.class_name,
                 holder->own.count > 1 ? "they hold" : "it holds", text_string(&text));
}

static void judge_heap(struct inquiry *inquiry, const struct pressure *pressure,
                       const struct retention *retention)
{
    const struct holder *holder = retention->holders.items;
    if (!retention->holders.count ||
        share(holder->retained.bytes, pressure->heap_limit) < HOLDER_SHARE)
        return;
    bool is_problem = pressure->heap == EXHAUSTED;
    struct finding *finding = add_finding(
        inquiry, "heap-leak", is_problem ? PROBLEM : NOTE, !is_problem,
        "%s %.1f MB of the heap are held by %s",
        is_problem ? "Leak:" : "Large holder:", megabytes(holder->retained.bytes), holder->name);
    add_contents(inquiry, finding, holder);
    add_evidence(inquiry, finding, "that is %.0f%% of all that is reachable, in a heap of %.0f MB",
                 100 * share(holder->retained.bytes, retention->reachable.bytes),
                 megabytes(pressure->heap_limit));
    for (size_t i = 1; i < min_u64(retention->holders.count, LISTED); i++)
        if (holder[i].retained.bytes >= holder->retained.bytes / WORTH_LISTING)
            add_evidence(inquiry, finding, "%.1f MB more are held by %s",
                         megabytes(holder[i].retained.bytes), holder[i].name);
    add_evidence(inquiry, finding, "%s",
                 is_problem ? "if the program needs all of that, the heap is too small instead"
                            : "a cache may be meant to hold that much; a leak goes on growing");
    add_next(inquiry, finding, "retained", "--depth 2");
    put_before_consequences(inquiry);
}

static void judge_loaders(struct inquiry *inquiry, const struct pressure *pressure,
                          struct heap_graph *graph)
{
    bool is_exhausted = pressure->metadata == EXHAUSTED;
    struct repeated_loaders found =
        find_repeated_loaders(graph, is_exhausted ? FEW_COPIES : MANY_COPIES);
    if (!found.paths.paths.count || share(found.classes, graph->class_count) < REPEATED_SHARE)
        return;
    const struct path *paths = found.paths.paths.items;
    struct finding *finding =
        add_finding(inquiry, "class-loader-leak", is_exhausted ? PROBLEM : NOTE, !is_exhausted,
                    "%s %" PRIu64 " class loaders with the same classes are held by %s%s",
                    is_exhausted ? "Leak:" : "Many copies:", paths->count,
                    equals(paths->root_kind, "static") ? "" : "paths such as ", paths->name);
    add_evidence(
        inquiry, finding,
        "%" PRIu64 " such loaders have %" PRIu64 " of the %u classes, and %" PRIu64 " copies of %s",
        found.paths.count, found.classes, graph->class_count - 1, found.copies, found.class_name);
    for (size_t i = 1; i < found.paths.paths.count; i++)
        add_evidence(inquiry, finding, "%" PRIu64 " of them: held by %s", paths[i].count,
                     paths[i].name);
    /* The figures may be of the class space alone, which misleads unless that is what is short. */
    if (pressure->metadata_limit && pressure->metadata != ENOUGH)
        add_evidence(inquiry, finding, "classes take %.0f MB, of at most %.0f",
                     megabytes(pressure->metadata_used), megabytes(pressure->metadata_limit));
    add_next(inquiry, finding, "paths",
             arena_format(&inquiry->vm->arena, ADDR_FORMAT,
                          paths->steps.items[paths->steps.count - 1].address));
    put_before_consequences(inquiry);
}

void note_repeated_classes(struct inquiry *inquiry)
{
    SCRATCH_ARENA(scratch);
    const class_list *classes = vm_classes(inquiry->vm);
    struct map copies = {0};
    uint64_t repeated = 0, most = 0;
    const char *commonest = NULL;
    LIST_EACH (class, classes) {
        /* The classes that the JDK generates for itself may share a name. */
        if ((*class)->element_type || is_jdk_class((*class)->name))
            continue;
        uint64_t count = count_copy(&scratch, &copies, (*class)->name);
        repeated += count == MANY_COPIES ? count : count > MANY_COPIES;
        if (count > most) {
            most = count;
            commonest = (*class)->name;
        }
    }
    if (share(repeated, classes->count) < REPEATED_SHARE)
        return;
    struct finding *finding =
        add_finding(inquiry, "class-loader-leak", NOTE, true,
                    "Many copies: %" PRIu64 " of the %zu classes are loaded %d times or more",
                    repeated, classes->count, MANY_COPIES);
    add_evidence(inquiry, finding, "there are %" PRIu64 " copies of %s", most, commonest);
    add_evidence(inquiry, finding,
                 "their loaders have leaked, unless they only await a collection");
    add_next(inquiry, finding, "retained", "");
}

void judge_leaks(struct inquiry *inquiry, const struct pressure *pressure, struct heap_graph *graph,
                 const struct retention *retention)
{
    judge_loaders(inquiry, pressure, graph);
    judge_heap(inquiry, pressure, retention);
}

void inquire_into_leaks(struct inquiry *inquiry, struct graph_request request)
{
    struct vm *vm = inquiry->vm;
    const struct watch *watch = inquiry->watch;
    bool looks_again = watch && watch->wanted && !watch->is_second;
    if (inquiry->log || vm->lost || looks_again || !equals(inquiry->only_area ?: "heap", "heap"))
        return;
    struct pressure pressure = measure_pressure(inquiry);
    if (pressure.heap == ENOUGH && pressure.metadata == ENOUGH) {
        /* By default only the classes' records have a limit, and memory runs out long before it. */
        if (pressure.metadata_limit >= USUAL_CLASS_SPACE &&
            pressure.metadata_used >= LARGE_CLASS_SPACE)
            note_repeated_classes(inquiry);
        return;
    }
    struct heap_graph graph = {0};
    ON_OUT_OF_MEMORY(graph_close, &graph);
    struct error error;
    if (graph_read(&graph, vm, request, &error)) {
        struct retention retention =
            find_holders(&graph, (struct retention_request){.limit = LISTED});
        judge_leaks(inquiry, &pressure, &graph, &retention);
    } else {
        leave_unchecked(inquiry, "heap",
                        arena_format(&vm->arena, "memory is short, but %s", error.message));
    }
    graph_close(&graph);
}

/*
 * A crowd that waits to borrow from a pool of connections or the like. Nobody owns such a wait, and
 * idle consumers look the same but for the names of the methods that they are in.
 */
#include "base/text.h"
#include "findings/detector.h"

enum { STILL_CROWD = 10, LARGE_CROWD = 50, BORROWING_FRAMES = 16, MOST_WALKS = 256 };

struct crowd {
    const struct thread *walked; /* whose the frame is */
    const struct frame *frame;
    thread_pointer_list threads;
};

typedef LIST(struct crowd) crowd_list;

static const struct frame *borrowing_frame(const struct thread *thread)
{
    static const char *const names[] = {"borrow",         "getConnection",  "lease",
                                        "checkout",       "checkOut",       "acquireConnection",
                                        "getPoolEntry",   "prelimCheckout", "getResource",
                                        "takeConnection", "awaitAvailable"};
    size_t seen = 0;
    LIST_EACH (frame, &thread->frames) {
        if (!frame->method || is_jdk_class(frame->method->holder->name))
            continue;
        if (++seen > BORROWING_FRAMES)
            break;
        const char *class = frame->method->holder->name;
        bool lends = strstr(class, "Pool") || strstr(class, "DataSource") ||
                     strstr(frame->method->name, "Connection");
        for (size_t i = 0; lends && i < COUNT_OF(names); i++)
            if (starts_with(frame->method->name, names[i]))
                return frame;
    }
    return NULL;
}

static void join_crowd(struct arena *arena, crowd_list *crowds, const struct thread *walked,
                       const struct frame *frame, const struct thread *thread)
{
    size_t i = 0;
    while (i < crowds->count && crowds->items[i].frame->method != frame->method)
        i++;
    if (i == crowds->count)
        LIST_ADD(arena, crowds, (struct crowd){.walked = walked, .frame = frame});
    LIST_ADD(arena, &crowds->items[i].threads, thread);
}

/* The crowd's fellow workers that are busy with something else most likely have what it wants. */
static void add_likely_holders(struct inquiry *inquiry, struct finding *finding,
                               const struct crowd *crowd)
{
    struct vm *vm = inquiry->vm;
    LIST_EACH (pool, graph_pools(vm, inquiry->graph)) {
        if (!pool_has_worker(pool, crowd->threads.items[0]->object))
            continue;
        crowd_list others = {0};
        LIST_EACH (worker, &pool->workers)
            if (!borrowing_frame(*worker) && telling_frame(*worker) &&
                !find_java_frame(*worker, "ThreadPoolExecutor", "getTask", SIZE_MAX))
                join_crowd(&vm->arena, &others, *worker, telling_frame(*worker), *worker);
        const struct crowd *largest = others.items;
        LIST_EACH (other, &others)
            largest = other->threads.count > largest->threads.count ? other : largest;
        if (!largest) {
            add_evidence(
                inquiry, finding,
                "no other worker of their pool is busy, so some may never have been given back");
            return;
        }
        add_evidence(
            inquiry, finding,
            "%zu other workers of their pool may be the holders, such as:", largest->threads.count);
        add_wait_evidence(inquiry, finding, largest->threads.items[0]);
        add_next_stack(inquiry, finding, largest->threads.items[0]);
    }
}

static void report(struct inquiry *inquiry, const struct crowd *crowd)
{
    struct vm *vm = inquiry->vm;
    enum lasting lasting = have_stood_still(inquiry, &crowd->threads);
    bool is_problem =
        lasting == LASTED || (lasting == SEEN_ONCE && crowd->threads.count >= LARGE_CROWD);
    const struct java_method *method = crowd->frame->method;
    struct finding *finding =
        add_finding(inquiry, "contention", is_problem ? PROBLEM : NOTE, false,
                    "%zu threads wait in %s.%s: that pool seems to be exhausted",
                    crowd->threads.count, method->holder->name, method->name);
    add_threads(inquiry, finding, &crowd->threads);
    const struct frame *caller = caller_of_library(crowd->walked, crowd->frame);
    if (caller)
        add_evidence(inquiry, finding, "\"%s\" asks from %s", crowd->threads.items[0]->name,
                     frame_place(vm, caller));
    add_evidence(inquiry, finding,
                 lasting == LASTED      ? "a second later, nearly all of them still waited"
                 : lasting == SEEN_ONCE ? "one moment does not show for how long they have waited"
                                        : "the queue moves");
    add_likely_holders(inquiry, finding, crowd);
    add_next(inquiry, finding, "stack", "--group");
}

/* Of the unmounted threads that were not walked, one stands for all that wait on the same object.
 */
static bool add_unwalked(struct vm *vm, const struct map *by_object, crowd_list *crowds)
{
    size_t walks = 0;
    for (size_t i = 0; i < by_object->capacity; i++) {
        const thread_pointer_list *alike = by_object->entries[i].value;
        if (!alike || alike->count < STILL_CROWD || ++walks > MOST_WALKS)
            continue;
        const struct thread *walked = with_frames(vm, alike->items[0]);
        const struct frame *frame = borrowing_frame(walked);
        for (size_t n = 0; frame && n < alike->count; n++)
            join_crowd(&vm->arena, crowds, walked, frame, alike->items[n]);
    }
    return walks <= MOST_WALKS;
}

const char *detect_exhausted_resources(struct inquiry *inquiry)
{
    SCRATCH_ARENA(scratch);
    crowd_list crowds = {0};
    struct map unwalked = {0};
    LIST_EACH (thread, inquiry->graph->threads) {
        const struct wait *wait = &node_of(inquiry->graph, thread)->wait;
        if (wait->kind != WAIT_PARK && wait->kind != WAIT_NOTIFY && wait->kind != WAIT_FUTURE)
            continue;
        const struct frame *frame = borrowing_frame(thread);
        if (frame)
            join_crowd(&inquiry->vm->arena, &crowds, thread, frame, thread);
        if (!is_unwalked(thread) || !wait->object)
            continue;
        thread_pointer_list *alike = map_get(&unwalked, wait->object);
        if (!alike)
            map_put(&scratch, &unwalked, wait->object,
                    alike = ARENA_NEW(&scratch, thread_pointer_list));
        LIST_ADD(&scratch, alike, thread);
    }
    bool whole = add_unwalked(inquiry->vm, &unwalked, &crowds);
    LIST_EACH (crowd, &crowds)
        if (crowd->threads.count >= STILL_CROWD)
            report(inquiry, crowd);
    return whole ? NULL : "too many crowds of virtual threads to walk; see `stack --group`";
}

/*
 * A crowd that waits to borrow from a pool of connections or the like. Nobody owns such a wait, and
 * idle consumers look the same but for the names of the methods that they are in.
 */
#include "base/text.h"
#include "findings/detector.h"

enum { STILL_CROWD = 10, LARGE_CROWD = 50, BORROWING_FRAMES = 16, PACKAGE_PARTS = 3 };

struct crowd {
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
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (starts_with(frame->method->name, names[i]))
                return frame;
    }
    return NULL;
}

static void join_crowd(struct arena *arena, crowd_list *crowds, const struct frame *frame,
                       const struct thread *thread)
{
    size_t i = 0;
    while (i < crowds->count && crowds->items[i].frame->method != frame->method)
        i++;
    if (i == crowds->count)
        LIST_ADD(arena, crowds, (struct crowd){.frame = frame});
    LIST_ADD(arena, &crowds->items[i].threads, thread);
}

/* The first frame outside the library that lends. */
static const struct frame *borrower(const struct thread *thread, const struct frame *lending)
{
    const char *name = lending->method->holder->name, *end = name;
    for (int i = 0; i < PACKAGE_PARTS && strchr(end, '.'); i++)
        end = strchr(end, '.') + 1;
    size_t length = end > name ? (size_t)(end - name) : strlen(name) + 1;
    for (const struct frame *frame = lending; frame < thread->frames.items + thread->frames.count;
         frame++)
        if (frame->method && !is_jdk_class(frame->method->holder->name) &&
            strncmp(frame->method->holder->name, name, length) != 0)
            return frame;
    return NULL;
}

static bool has_worker(const struct pool *pool, const struct thread *thread)
{
    LIST_EACH (worker, &pool->workers)
        if (*worker == thread)
            return true;
    return false;
}

/* The crowd's fellow workers that are busy with something else most likely have what it wants. */
static void add_likely_holders(struct inquiry *inquiry, struct finding *finding,
                               const struct crowd *crowd)
{
    struct vm *vm = inquiry->vm;
    LIST_EACH (pool, graph_pools(vm, inquiry->graph)) {
        if (!has_worker(pool, crowd->threads.items[0]))
            continue;
        crowd_list others = {0};
        LIST_EACH (worker, &pool->workers)
            if (!borrowing_frame(*worker) && telling_frame(*worker) &&
                !find_java_frame(*worker, "ThreadPoolExecutor", "getTask", SIZE_MAX))
                join_crowd(&vm->arena, &others, telling_frame(*worker), *worker);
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
    const struct frame *caller = borrower(crowd->threads.items[0], crowd->frame);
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

const char *detect_exhausted_resources(struct inquiry *inquiry)
{
    struct arena *arena = &inquiry->vm->arena;
    crowd_list crowds = {0};
    bool has_unwalked = false;
    LIST_EACH (thread, inquiry->graph->threads) {
        enum wait_kind kind = node_of(inquiry->graph, thread)->wait.kind;
        if (kind != WAIT_PARK && kind != WAIT_NOTIFY && kind != WAIT_FUTURE)
            continue;
        has_unwalked |= is_unwalked(thread);
        const struct frame *frame = borrowing_frame(thread);
        if (frame)
            join_crowd(arena, &crowds, frame, thread);
    }
    LIST_EACH (crowd, &crowds)
        if (crowd->threads.count >= STILL_CROWD)
            report(inquiry, crowd);
    return has_unwalked ? "the many parked virtual threads were not walked; see `stack --group`"
                        : NULL;
}

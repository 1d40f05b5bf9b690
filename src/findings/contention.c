/* A crowd of threads behind one holder. */
#include "analysis/stack/java_threads.h"
#include "findings/detector.h"

/* Fewer make a problem where a second look shows that they do not move. */
enum { NOTED_CROWD = 10, STILL_CROWD = 20, LARGE_CROWD = 50, LONGEST_CHAIN = 4 };

static void add_holders(struct inquiry *inquiry, struct finding *finding,
                        const struct thread *holder)
{
    for (int i = 0; holder && i < LONGEST_CHAIN; i++) {
        add_wait_evidence(inquiry, finding, holder);
        const struct wait *wait = &node_of(inquiry->graph, holder)->wait;
        holder = wait->holder ? map_get(&inquiry->graph->by_object, wait->holder) : NULL;
    }
}

static void report(struct inquiry *inquiry, const struct lock *lock, const struct thread *holder)
{
    struct vm *vm = inquiry->vm;
    const thread_pointer_list *crowd = &lock->waiters;
    const struct thread *first = crowd->items[0];
    enum lasting lasting = crowd->count >= STILL_CROWD ? have_stood_still(inquiry, crowd) : PASSED;
    /* OpenJ9's waiters wake to poll a monitor, but a holder that has not run has kept it. */
    if (crowd->count >= STILL_CROWD && lasting != LASTED)
        lasting = have_stood_still(inquiry, &(thread_pointer_list){&holder, 1, 1});
    uint64_t id = (uint64_t)java_thread_settings(vm, holder->object).id ?: (uint64_t)holder->tid;
    bool moves = lasting != PASSED && has_lasted(inquiry, "holder", id, 0) == PASSED;
    lasting = moves ? PASSED : lasting;
    bool is_problem = lasting == LASTED || (lasting == SEEN_ONCE && crowd->count >= LARGE_CROWD &&
                                            node_of(inquiry->graph, holder)->wait.kind);
    struct finding *finding =
        add_finding(inquiry, "contention", is_problem ? PROBLEM : NOTE,
                    !is_problem || (lasting == LASTED && !first->is_virtual),
                    "%zu threads wait behind \"%s\"", crowd->count, holder->name);
    LIST_ADD(&vm->arena, &finding->threads, holder);
    add_threads(inquiry, finding, crowd);
    add_evidence(inquiry, finding, "they wait for %s; \"%s\" is in %s",
                 wait_description(vm, &node_of(inquiry->graph, first)->wait), first->name,
                 thread_place(vm, first));
    add_holders(inquiry, finding, holder);
    if (moves)
        add_evidence(inquiry, finding,
                     "the line moves, but slowly: another thread led it a second ago");
    if (is_problem)
        add_evidence(inquiry, finding,
                     lasting == LASTED ? "a second later, nearly all of them still waited"
                                       : "one moment does not show for how long they have waited");
    add_next_stack(inquiry, finding, holder);
    add_next(inquiry, finding, "stack", "--group");
}

const char *detect_contention(struct inquiry *inquiry)
{
    LIST_EACH (lock, &inquiry->graph->locks) {
        if (lock->waiters.count < NOTED_CROWD || lock->any_will_do || lock->kind == WAIT_JOIN)
            continue;
        const struct thread *holder = lock->owner
                                          ?: lock->readers.count ? lock->readers.items[0]
                                                                 : NULL;
        if (holder)
            report(inquiry, lock, holder);
    }
    return NULL;
}

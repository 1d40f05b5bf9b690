/* Walks unmounted virtual threads in batches to bound memory, since there can be very many. */
#include "analysis/open_vm.h"
#include "analysis/redacted_vm.h"
#include "analysis/stack/java_threads.h"
#include "analysis/waits/synchronizers.h"
#include "capture/plan.h"
#include "capture/sieve.h"
#include "findings/inquiry.h"

enum { BATCH_FRAMES = 32768 };

struct visit {
    struct plan *plan;
    thread_visitor *visitor;
    void *context;
    struct map shared_locks; /* read-write locks, whose readers may be in any batch */
};

static struct lock_graph visit_threads(struct visit *visit, const thread_list *threads)
{
    struct plan *plan = visit->plan;
    plan->losses.threads += threads->count;
    LIST_EACH (thread, threads) {
        if (thread->object)
            java_thread_settings(plan->vm, thread->object);
        plan->losses.incomplete_stacks += thread->stopped_because != NULL;
        LIST_EACH (frame, &thread->frames)
            plan->losses.java_frames += frame->method != NULL;
    }
    struct lock_graph graph = read_locks(plan->vm, threads);
    LIST_EACH (lock, &graph.locks)
        if (lock->kind == WAIT_CONCURRENT && !lock->owner_name &&
            is_read_write_lock(plan->vm, lock->object))
            plan_add(plan, &visit->shared_locks, lock->object);
    visit->visitor(plan, threads, &graph, visit->context);
    return graph;
}

static void read_as_why(struct plan *plan, struct lock_graph *graph)
{
    /* The crash is read apart, since a redacted capture must not keep all that its search reads. */
    static const char *const areas[] = {"waits", "safepoint", "heap", "threads"};
    for (size_t i = 0; i < COUNT_OF(areas); i++)
        inquire(&(struct inquiry){
            .vm = plan->vm, .graph = graph, .only_area = areas[i], .program = ""});
    bool whole;
    count_unmounted(plan->vm, &plan->threads, &whole);
}

static void read_readers(struct visit *visit, const thread_list *threads)
{
    for (size_t i = 0; i < visit->shared_locks.capacity; i++) {
        const struct map_entry *lock = &visit->shared_locks.entries[i];
        bool holds;
        for (size_t n = 0; lock->value && n < threads->count; n++)
            if (threads->items[n].object)
                holds_read_lock(visit->plan->vm, lock->key, threads->items[n].object, &holds);
    }
}

static void supervise(struct plan *plan)
{
    if (plan->sieve)
        supervise_walks(plan->vm, sieve_walk, plan->sieve);
}

void close_batches(struct plan *plan)
{
    if (!plan->outer_vm)
        return;
    vm_close(plan->vm);
    plan->vm = plan->outer_vm;
    plan->outer_vm = NULL;
}

bool plan_visit_threads(struct plan *plan, thread_visitor *visitor, void *context,
                        struct error *error)
{
    struct visit visit = {plan, visitor, context, {0}};
    thread_list deferred = {0};
    supervise(plan);
    plan->threads = collect_some_threads(
        plan->vm, (struct thread_choice){.unmounted = true, .deferred = &deferred});
    struct lock_graph graph = visit_threads(&visit, &plan->threads);
    if (!deferred.count) {
        read_as_why(plan, &graph);
        return true;
    }

    struct vm *vm = open_vm(plan->vm->target, plan->vm->native, error);
    if (!vm)
        return false;
    vm->warnings = plan->vm->warnings;
    plan->outer_vm = vm->outer = plan->vm;
    plan->vm = vm;
    supervise(plan);
    for (size_t done = 0; done < deferred.count;) {
        vm_begin(vm);
        thread_list batch =
            collect_deferred(vm, deferred.items + done, deferred.count - done, BATCH_FRAMES);
        visit_threads(&visit, &batch);
        done += batch.count;
    }
    /* The graph of all threads is large, and goes with the batches' memory. */
    vm_begin(vm);
    read_as_why(plan, read_graph_quickly(vm));
    close_batches(plan);
    read_readers(&visit, &plan->threads);
    read_readers(&visit, &deferred);
    return true;
}

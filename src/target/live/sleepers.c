#include "target/live/sleepers.h"

#include "base/clock.h"
#include "base/text.h"
#include "target/backend.h"

enum {
    RED_ZONE = 128,           /* below sp, where a function that calls none may keep values */
    MAX_PART_SIZE = 16 << 20, /* of a stack, this many of the innermost bytes */
    COPIES_IN_A_ROW = 4,      /* before a thread that keeps waking is handed to the tracer */
    FEWEST_CATCHES = 3,       /* rounds of tracer_catch that are always allowed */
    PATIENCE_MS = 100,        /* further rounds are allowed for this long */
    TIDS_IN_WARNING = 4,
};

static range_list memory_of(const struct sleepers *sleepers, const struct os_thread *thread)
{
    range_list ranges = {0};
    addr_t sp = register_get(&thread->registers, sleepers->target->facts.cpu->sp);
    const struct mapping *stack = target_mapping_at(sleepers->target, sp);
    if (stack)
        LIST_ADD(sleepers->arena, &ranges,
                 (struct range){sp - min_u64(RED_ZONE, sp - stack->range.start), stack->range.end});
    sleepers->find(sleepers->context, thread, sleepers->arena, &ranges);
    return ranges;
}

static bool copy_sleeper(const struct sleepers *sleepers, const struct os_thread *thread,
                         struct held_memory *held)
{
    size_t before = held->parts.count;
    range_list ranges = memory_of(sleepers, thread);
    LIST_EACH (range, &ranges) {
        size_t size = min_u64(range->end - range->start, MAX_PART_SIZE);
        uint8_t *bytes = arena_alloc(sleepers->arena, size);
        size = target_copy(sleepers->target, range->start, bytes, size);
        LIST_ADD(sleepers->arena, &held->parts, (struct window){range->start, size, bytes});
    }
    if (tracer_finds_asleep(sleepers->tracer, thread))
        return true;
    held->parts.count = before;
    return false;
}

/* Returns the tries that it took, or 0 if none succeeded. */
static int copy_in_some_sleep(const struct sleepers *sleepers, struct os_thread *thread,
                              struct held_memory *held)
{
    for (int tries = 1; tries <= COPIES_IN_A_ROW; tries++) {
        if (copy_sleeper(sleepers, thread, held))
            return tries;
        if (!tracer_leave_again(sleepers->tracer, thread))
            break;
    }
    return 0;
}

static void give_up(const os_thread_pointers *restless)
{
    LIST_EACH (thread, restless) {
        (*thread)->registers.known = 0;
        (*thread)->no_registers_because = "it kept waking in calls that a stop would cut short";
        (*thread)->woke = true;
    }
}

bool hold_sleepers(const struct sleepers *sleepers, struct held_memory *held)
{
    SCRATCH_ARENA(scratch);
    struct map copied = {0};
    bool undisturbed = true;
    int64_t since = 0;
    for (int catches = 0;; catches++) {
        os_thread_pointers woken = {0};
        LIST_EACH (thread, &sleepers->target->facts.threads) {
            if (!thread->left_asleep || map_get(&copied, thread->tid))
                continue;
            int tries = copy_in_some_sleep(sleepers, thread, held);
            undisturbed &= tries == 1;
            if (tries)
                map_put(&scratch, &copied, thread->tid, &copied);
            else
                LIST_ADD(&scratch, &woken, thread);
        }
        since = catches ? since : now_ms();
        if (!woken.count || (catches >= FEWEST_CATCHES && now_ms() - since > PATIENCE_MS)) {
            give_up(&woken);
            held_memory_sort(held);
            return undisturbed;
        }
        tracer_catch(sleepers->tracer, &woken);
    }
}

void note_woken_sleepers(struct target *target, const struct tracer *tracer, bool disturbed)
{
    LIST_EACH (thread, &target->facts.threads) {
        thread->woke |= thread->left_asleep && !tracer_finds_asleep(tracer, thread);
        disturbed |= thread->woke;
    }
    warn_of_woken_threads(target);
    if (disturbed && tracer_misses_threads(tracer))
        warn(target->facts.warnings, "a thread that woke from I/O started others, which ran during "
                                     "the pause; objects may have changed while they were read");
}

void warn_of_woken_threads(const struct target *target)
{
    SCRATCH_ARENA(scratch);
    struct text tids = {.arena = &scratch};
    size_t count = 0;
    LIST_EACH (thread, &target->facts.threads)
        if (thread->woke && count++ < TIDS_IN_WARNING)
            text_format(&tids, "%s%d", count > 1 ? ", " : "", thread->tid);
    if (count)
        warn(
            target->facts.warnings,
            "%zu thread%s (tid %s%s) woke from I/O during the pause, and ran on since a stop could "
            "cut that short; stacks are from before, but objects may be from after",
            count, count > 1 ? "s" : "", text_string(&tids),
            count > TIDS_IN_WARNING ? ", ..." : "");
}

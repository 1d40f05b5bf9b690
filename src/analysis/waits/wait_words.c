/* Waits in words. */
#include "analysis/waits/io.h"
#include "analysis/waits/wait.h"

/* `before` comes before the object. Where there is none to name, `vaguely` stands for both. */
static const struct {
    const char *name, *before, *vaguely, *holder;
} kinds[WAIT_KINDS] = {
    [WAIT_MONITOR] = {"monitor", "the monitor of ", "a monitor", "held by"},
    [WAIT_CONCURRENT] = {"concurrent", "the lock ", "a lock", "held by"},
    [WAIT_JOIN] = {"join", "", "another thread to end", NULL},
    [WAIT_FUTURE] = {"future", "the result of ", "a future", "which depends on"},
    [WAIT_CLASS_INIT] = {"class-init", "class ", "a class to be initialized",
                         "being initialized by"},
    [WAIT_NATIVE_MUTEX] = {"native-mutex", "", "a native lock", "held by"},
    [WAIT_CARRIER] = {"carrier", "", "a carrier to run on", "taken by"},
    [WAIT_NOTIFY] = {"monitor", "a notify() on ", "a notify()", NULL},
    [WAIT_SAFEPOINT] = {"safepoint", "", "a safepoint to end", NULL},
    [WAIT_GC] = {"gc", "", "the collector", NULL},
    [WAIT_IO] = {"io", "", "I/O", NULL},
    [WAIT_PARK] = {"park", "", "an unpark()", NULL},
    [WAIT_SLEEP] = {"sleep", "", "a sleep to end", NULL},
};

const char *wait_kind_name(enum wait_kind kind)
{
    return kinds[kind].name;
}

static const char *object_words(struct arena *arena, const struct wait *wait)
{
    if (wait->class && wait->subject)
        return arena_format(arena, "class %s", wait->subject);
    if (!wait->class)
        return wait->subject;
    return wait->varies ? arena_format(arena, "a %s", wait->class->name)
                        : arena_format(arena, "%s@" ADDR_FORMAT, wait->class->name, wait->object);
}

const char *wait_description(struct vm *vm, const struct wait *wait)
{
    struct arena *arena = &vm->arena;
    if (wait->kind == WAIT_IO && wait->subject)
        return io_description(vm, wait);
    if (wait->kind == WAIT_JOIN)
        return wait->holder_name ? arena_format(arena, "\"%s\" to end", wait->holder_name)
                                 : kinds[WAIT_JOIN].vaguely;
    const char *object = object_words(arena, wait);
    return object ? arena_format(arena, "%s%s", kinds[wait->kind].before, object)
                  : kinds[wait->kind].vaguely;
}

const char *wait_text(struct vm *vm, const struct wait *wait)
{
    const char *description = wait_description(vm, wait), *role = kinds[wait->kind].holder;
    if (role && wait->holder_name)
        return arena_format(&vm->arena, "%s, %s \"%s\"%s", description, role, wait->holder_name,
                            wait->holder_ended ? ", which has ended" : "");
    return wait->holder_unknown
               ? arena_format(&vm->arena, "%s, whose holder is not known", description)
               : description;
}

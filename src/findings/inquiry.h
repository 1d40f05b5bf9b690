/* Runs the detectors, each of which diagnoses one kind of trouble. All is in the VM's arena. */
#pragma once

#include "analysis/crash/crash.h"
#include "analysis/waits/locks.h"
#include "log/log.h"

enum severity { NOTE, PROBLEM };

struct finding {
    const char *id;
    enum severity severity;
    bool certain;
    const char *summary;
    thread_pointer_list threads;
    string_list evidence;
    string_list next; /* command lines */
};

struct area {
    const char *name;
    const char *unchecked_because; /* or NULL */
};

/* What is carried from a first look at a live JVM to a second. It outlives both moments. */
struct watch {
    struct arena arena;
    bool is_second, wanted;
    struct map marks;
    struct map stood_still; /* by tid, for the threads that the first look asked about */
    struct vm_counters counters;
};

struct inquiry {
    /* Set by the caller. */
    struct vm *vm;
    struct lock_graph *graph;     /* for the area "crash" alone, it needs only its threads */
    const struct error_log *log;  /* or NULL */
    const char *only_area;        /* or NULL */
    struct watch *watch;          /* NULL when there can be no second look */
    const char *program, *target; /* for command lines, already quoted; `target` may be NULL */

    struct vm_counters counters;
    const char *no_counters_because;
    bool crashed;
    const char *lacking_memory; /* the message of the OutOfMemoryError that it died of, or NULL */
    bool thrashes_when_full;
    LIST(struct finding) findings; /* problems first, and causes before their consequences */
    LIST(struct area) areas;
};

void inquire(struct inquiry *inquiry);
/* Between the two looks, while the JVM runs. It takes about a second. */
void keep_watch(struct watch *watch);

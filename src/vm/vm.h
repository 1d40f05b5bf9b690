/*
 * The one interface to a JVM, whose parts are the tables in ops/.
 * Nothing above it asks which VM it has.
 *
 * All that an operation returns is in the VM's arena, and lasts until the next vm_begin. Classes
 * and methods are cached, so equal ones are the same pointer. Any address given to an operation
 * may be garbage: it validates what it reads, and answers NULL, false or an unreadable value.
 */
#pragma once

#include "base/map.h"
#include "native/native.h"
#include "vm/ops/code.h"
#include "vm/ops/heap.h"
#include "vm/ops/jni.h"
#include "vm/ops/memory.h"
#include "vm/ops/metadata.h"
#include "vm/ops/objects.h"
#include "vm/ops/progress.h"
#include "vm/ops/stacks.h"

struct vm_flag {
    const char *name, *value, *origin;
};

typedef LIST(struct vm_flag) flag_list;

/* What the VM recorded when it gave up. */
struct vm_fatal_error {
    int tid;              /* as the target sees it; 0 when not known */
    const char *message;  /* of an internal error, or NULL */
    const char *source;   /* "FILE:LINE" in the VM, where it raised that error; or NULL */
    int signal;           /* 0 unless the VM recorded one */
    bool signal_was_sent; /* by kill(2), not by a fault */
    addr_t fault_address;
    struct range reporter; /* code that the failing function called to report; or empty */
};

struct vm_event {
    const char *kind; /* the VM's title for its log of these */
    double seconds;   /* since the VM's start */
    addr_t thread;    /* its record, or 0 */
    const char *text;
};

typedef LIST(struct vm_event) vm_event_list;

struct vm_ops {
    const char *kind; /* "hotspot" or "openj9" */
    void (*close)(struct vm *vm);
    /* Forgets all that was cached, and reads the VM's state anew. The target is not running. */
    void (*begin)(struct vm *vm);
    /*
     * Whether the tests run on this release. Asked after `begin`, and reads next to nothing.
     * Any other release gets a self-check of the decoders, and then a warning or a refusal.
     */
    bool (*is_tested)(struct vm *vm);
    const char *(*collector)(struct vm *vm);
    const char *(*command_line)(struct vm *vm);
    void (*flags)(struct vm *vm, flag_list *flags);
    bool (*fatal_error)(struct vm *vm, struct vm_fatal_error *fatal);
    /* Adds the last few of each kind, in any order. Optional. */
    void (*events)(struct vm *vm, vm_event_list *events);
    /*
     * Whether the VM caused on purpose the fault that a thread is stopped at, and will handle it.
     * A debugger asks at every null check, so this reads little.
     */
    bool (*expects_fault)(struct vm *vm, const struct os_thread *thread);

    struct stack_ops stacks;
    struct metadata_ops metadata;
    struct object_ops objects;
    struct heap_ops heap;
    struct memory_ops memory;
    struct code_ops code;
    struct progress_ops progress;
    struct jni_ops jni;
};

enum self_check { SELF_CHECK_PENDING, SELF_CHECK_PASSED, SELF_CHECK_FAILED };

/* Each back end's state begins with this. */
struct vm {
    const struct vm_ops *ops;
    struct target *target;
    struct native *native;
    const struct cpu *cpu;
    struct warnings *warnings;
    struct vm *outer;    /* while this one reads a batch of threads: the one that outlasts it */
    const char *version; /* set by the back end, by the end of `begin`; NULL when not known */
    bool starting;       /* the VM has not finished starting up */
    bool lost; /* a truncated core no longer holds its records: there are no Java frames */
    /* The VM dumped itself by forking. The core's one thread has a copy's tid and signal. */
    bool forked_dump;
    bool withholds_data;          /* see unless_withheld */
    enum self_check self_check;   /* of an untested release; see analysis/self_check.h */
    char self_check_note[256];    /* what failed, or why it is still pending */
    const char *untested_warning; /* in the arena; NULL on a tested release */
    struct arena arena;

    /* In the arena. vm_begin empties them. */
    struct vm_caches {
        struct map fields, lines, code, of_others;
        class_list classes;
        bool lacks_classes;
    } caches;
};

/* For back ends: fills in the shared part. */
void vm_init(struct vm *vm, const struct vm_ops *ops, struct target *target, struct native *native);

/* Starts a new moment: all earlier results are freed. The target is not running. */
void vm_begin(struct vm *vm);
void vm_close(struct vm *vm);

struct muting {
    struct vm *vm;
    struct warnings *heard, unheard;
};

void vm_unmute(struct muting *muting);

/* Drops the VM's warnings until the end of the enclosing block, for a look that nobody asked for.
 */
#define MUTE_WARNINGS(muted)                                                                       \
    struct muting muting_                                                                          \
        __attribute__((cleanup(vm_unmute))) = {(muted), .heard = (muted)->warnings};               \
    ON_OUT_OF_MEMORY(vm_unmute, &muting_);                                                         \
    (muted)->warnings = &muting_.unheard

/* All of the program's own text passes through this on its way into a diagnosis. NULL stays. */
const char *unless_withheld(const struct vm *vm, const char *text);

/* Names a cache by its address. The file that uses the cache defines one, as a static constant. */
struct cache_key {
    char unused;
};

/* A map for another layer's results, whose values are in the arena. vm_begin empties it. */
struct map *vm_cache(struct vm *vm, const struct cache_key *key);

/* Cached forms of the operations. NULL, or line 0, when there is no answer. */
const class_list *vm_classes(struct vm *vm);
const field_list *vm_fields(struct vm *vm, const struct java_class *class);
const struct java_code *vm_code(struct vm *vm, const struct java_method *method);
int vm_line(struct vm *vm, const struct java_method *method, int32_t bci);
/* The operation, with a warning where the target has only some of the code. */
code_blob_list vm_compiled_versions(struct vm *vm, const struct java_method *method);

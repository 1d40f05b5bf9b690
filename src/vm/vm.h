/*
 * The one interface to a JVM. Nothing above it asks which VM it has.
 *
 * All that an operation returns is in the VM's arena, and lasts until the next vm_begin. Classes
 * and methods are cached, so equal ones are the same pointer. Any address given to an operation
 * may be garbage: it validates what it reads, and answers NULL, false or an unreadable value.
 */
#pragma once

#include "base/map.h"
#include "native/native.h"
#include "vm/compiler.h"
#include "vm/frame.h"
#include "vm/heap.h"

struct vm;
struct heap_cursor;

struct vm_flag {
    const char *name, *value, *origin;
};

typedef LIST(struct vm_flag) flag_list;

struct vm_thread {
    addr_t address;        /* of the VM's own record; 0 for an unmounted virtual thread */
    addr_t object;         /* the java.lang.Thread; 0 early in start-up */
    addr_t mounted;        /* the virtual thread that it carries, or 0 */
    int tid;               /* as the target sees it; 0 for an unmounted virtual thread */
    addr_t thread_pointer; /* its pthread_t, or 0 */
    const char *name;      /* NULL when it has none yet */
    const char *state;     /* a name of Thread.State; NULL when it has none yet */
    struct range stack;    /* where its Java frames are */
    /* While a virtual thread is mounted, these are the virtual thread's. */
    addr_t entering;         /* the object whose monitor it is blocked on, or 0 */
    addr_t waiting_on;       /* the object that it called wait() on, or 0 */
    bool monitor_unreadable; /* it is blocked or waiting, on an object that cannot be resolved */
};

typedef LIST(struct vm_thread) vm_thread_list;

enum vm_step {
    VM_STEP_NOT_MINE, /* the native unwinder takes this frame */
    VM_STEP_MOVED,    /* frames were added, and the registers are those of the next one */
    VM_STEP_END,      /* the stack ends here */
    VM_STEP_STUCK,    /* the caller cannot be found; walk_incomplete has the reason */
};

struct frame_lock {
    struct java_value object;
    bool eliminated; /* the compiler proved that no other thread can see it */
};

typedef LIST(struct frame_lock) frame_lock_list;

/* A stack slot that the VM knows the use of. */
struct slot_meaning {
    addr_t address;
    const char *meaning;
};

typedef LIST(struct slot_meaning) slot_meaning_list;

struct code_label {
    addr_t address; /* an instruction boundary */
    const char *name;
};

/* A piece of generated code: a compiled method, a stub or a part of the interpreter. */
struct code_blob {
    const char *name;                 /* of a stub */
    const struct java_method *method; /* of a compiled method */
    const char *tier;
    int level;         /* of a compiled method: the VM's number for its tier, or NOT_RECORDED */
    int64_t id;        /* of its compilation, or NOT_RECORDED */
    const char *state; /* "not entrant" and the like; NULL while in use */
    int32_t osr_bci;   /* NO_BCI unless it is entered at a loop */
    bool in_interpreter;
    /* The instructions. Each range starts at a boundary; the second is for code split in two. */
    struct range ranges[2];
    addr_t entry; /* where compiled callers enter, with parameters as parameter_location says */
    LIST(struct code_label) labels;
    address_list objects;  /* that the code refers to */
    address_list metadata; /* classes and methods that the code refers to */
};

typedef LIST(const struct code_blob *) code_blob_list;

struct inline_level {
    const struct java_method *method;
    int32_t bci;
};

/* The bytecode that the instruction ending at `address` belongs to, innermost method first. */
struct code_position {
    addr_t address;
    LIST(struct inline_level) levels;
};

typedef LIST(struct code_position) code_position_list;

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
    /*
     * Whether the VM caused on purpose the fault that a thread is stopped at, and will handle it.
     * A debugger asks at every null check, so this reads little.
     */
    bool (*expects_fault)(struct vm *vm, const struct os_thread *thread);

    /* Threads. A list that cannot be read whole gives what it can, and a partial warning. */
    void (*threads)(struct vm *vm, vm_thread_list *threads);
    /*
     * Adds the memory outside its C stack that a thread changes as it runs, and that its walk
     * reads. The thread may have run since the last read, so this reads by target_copy only.
     */
    void (*thread_memory)(struct vm *vm, addr_t record, struct arena *arena, range_list *ranges);
    /* The name of one of the VM's own threads that `threads` leaves out, or NULL. Optional. */
    const char *(*name_os_thread)(struct vm *vm, const struct os_thread *thread,
                                  const frame_list *frames);
    /* Sets what an unmounted virtual thread is entering or waiting on. NULL where none can be. */
    void (*unmounted_monitor)(struct vm *vm, struct vm_thread *thread);

    /*
     * Stacks. The unwinder offers each frame to walk_step first. When it cannot go on, has reached
     * the outermost frame or has no registers to start from, it calls walk_resume, which moves to
     * the next Java frames that the VM has a record of and has not yet given, if there are any.
     * An unmounted virtual thread has no registers, so its walk starts with walk_resume.
     */
    void (*walk_begin)(struct vm *vm, struct walk *walk);
    enum vm_step (*walk_step)(struct vm *vm, struct walk *walk);
    bool (*walk_resume)(struct vm *vm, struct walk *walk);

    /*
     * Reads a local variable slot of a Java frame as the given type. `dead` says that the bytecode
     * will not read it again, which bears on whether the VM still vouches for it.
     */
    struct java_value (*local)(struct vm *vm, const struct frame *frame, uint32_t slot,
                               enum java_type type, bool dead);
    /* The monitors that the frame has entered or is entering, oldest first. False if unknown. */
    bool (*frame_locks)(struct vm *vm, const struct frame *frame, frame_lock_list *locks);
    /* The frame's slots other than its locals. */
    void (*frame_slots)(struct vm *vm, const struct frame *frame, slot_meaning_list *slots);
    /* Sets the java.lang.Thread that owns an object's monitor, 0 for none. False if unknown. */
    bool (*monitor_owner)(struct vm *vm, addr_t object, addr_t *owner);

    /* Classes and methods. */
    bool (*classes)(struct vm *vm, class_list *classes); /* false if some are missing */
    const struct java_class *(*class_at)(struct vm *vm, addr_t address);
    const struct java_method *(*method_at)(struct vm *vm, addr_t address);
    /* The class's own fields, static ones too, in the order of declaration. Use vm_fields. */
    bool (*fields)(struct vm *vm, const struct java_class *class, field_list *fields);
    bool (*methods)(struct vm *vm, const struct java_class *class, method_list *methods);
    /* Use vm_line and vm_code, which cache these. */
    bool (*lines)(struct vm *vm, const struct java_method *method, line_list *lines);
    bool (*code)(struct vm *vm, const struct java_method *method, struct java_code *code);
    /* What the operand of the instruction at `bci` refers to. */
    bool (*constant)(struct vm *vm, const struct java_method *method, uint32_t bci,
                     struct java_constant *constant);

    /* Objects. A reference that comes back live is null, or an object that class_of accepts. */
    const struct java_class *(*class_of)(struct vm *vm, addr_t object);
    /* The class that a java.lang.Class object stands for; NULL for a primitive type. */
    const struct java_class *(*mirrored_class)(struct vm *vm, addr_t object);
    /* `object` is ignored for a static field. */
    struct java_value (*field_value)(struct vm *vm, addr_t object, const struct java_field *field);
    bool (*array_length)(struct vm *vm, addr_t array, uint32_t *length);
    /* The caller has checked the indices against the length. */
    struct java_value (*array_element)(struct vm *vm, addr_t array, uint32_t index);
    bool (*array_bytes)(struct vm *vm, addr_t array, uint64_t offset, void *buffer, size_t size);
    bool (*in_heap)(struct vm *vm, addr_t address);
    /* The object that an address points to or into, or 0. */
    addr_t (*object_around)(struct vm *vm, addr_t address);
    /* The object that a word would mean as a compressed or coloured reference, or 0. */
    addr_t (*decode_reference)(struct vm *vm, uint64_t word);
    /*
     * The object that a word of a running frame may stand for, as an address or `encoded`, or 0.
     * It is never a copy that is known to have been left behind by a collector.
     */
    addr_t (*guess_object)(struct vm *vm, uint64_t word, bool encoded);
    /* The address that a word would mean as a compressed class pointer, or 0. Optional. */
    addr_t (*decode_class)(struct vm *vm, uint64_t word);

    /* The heap as a whole. Use heap_walk.h. */
    void (*map_heap)(struct vm *vm, struct heap_map *map);
    /* The shape comes with its class, which this clears if the class is a filler's. */
    bool (*shape)(struct vm *vm, const struct java_class *class, struct object_shape *shape);
    /*
     * Fills in an object that has only its address, from its first bytes. Several threads call
     * this at once, so it reads nothing else.
     */
    bool (*measure)(struct heap_cursor *cursor, const uint8_t *header, struct heap_object *object);
    /* What the bits of a field or an element refer to. */
    struct java_value (*resolve)(struct vm *vm, uint64_t bits);
    /* Those that are in no frame and no class. False when some could not be read. */
    bool (*roots)(struct vm *vm, vm_root_list *roots);
    /*
     * What a frame refers to besides its locals and monitors. It may add values that are not live.
     * `operands` is how many slots of its operand stack are in use, without a call's arguments.
     */
    void (*frame_references)(struct vm *vm, const struct frame *frame, uint32_t operands,
                             value_list *values);
    bool (*class_objects)(struct vm *vm, const struct java_class *class,
                          struct class_objects *objects);

    /* Generated code. */
    /* False unless the thread is compiling a method. */
    bool (*compiling)(struct vm *vm, const struct vm_thread *thread,
                      struct vm_compilation *compilation);
    void (*compiler_state)(struct vm *vm, struct compiler_state *state);
    /* `state` starts as method_state_unknown(). False when the method's records are unreadable. */
    bool (*method_state)(struct vm *vm, const struct java_method *method,
                         struct method_state *state);
    const struct code_blob *(*code_at)(struct vm *vm, addr_t address);
    void (*compiled_versions)(struct vm *vm, const struct java_method *method,
                              code_blob_list *versions);
    /* Sorted by address. */
    void (*code_positions)(struct vm *vm, const struct code_blob *blob,
                           code_position_list *positions);
    /*
     * Where the parameters, `this` first, are at a compiled method's entry. A memory location's
     * address is its offset from sp at that point.
     */
    void (*parameter_locations)(struct vm *vm, const enum java_type *types, size_t count,
                                struct value_location *locations);
};

enum self_check { SELF_CHECK_PENDING, SELF_CHECK_PASSED, SELF_CHECK_FAILED };

/* Each back end's state begins with this. */
struct vm {
    const struct vm_ops *ops;
    struct target *target;
    struct native *native;
    const struct arch *arch;
    struct warnings *warnings;
    const char *version; /* set by the back end, by the end of `begin`; NULL when not known */
    bool starting;       /* the VM has not finished starting up */
    bool lost; /* a truncated core no longer holds its records: there are no Java frames */
    /* The VM dumped itself by forking. The core's one thread has a copy's tid and signal. */
    bool forked_dump;
    enum self_check self_check; /* of an untested release; see analysis/self_check.h */
    char self_check_note[256];  /* what failed, or why it is still pending */
    struct arena arena;

    /* Caches in the arena, for this layer and those above it. vm_begin empties them. */
    struct vm_caches {
        struct map fields, lines, code, flows, entry_values, summaries, virtual_states;
        class_list classes;
        bool lacks_classes;
        const char *untested_warning;
    } caches;
};

/* For back ends: fills in the shared part. */
void vm_init(struct vm *vm, const struct vm_ops *ops, struct target *target, struct native *native);

/* Starts a new moment: all earlier results are freed. The target is not running. */
void vm_begin(struct vm *vm);
void vm_close(struct vm *vm);

/* Cached forms of the operations. NULL, or line 0, when there is no answer. */
const class_list *vm_classes(struct vm *vm);
const field_list *vm_fields(struct vm *vm, const struct java_class *class);
const struct java_code *vm_code(struct vm *vm, const struct java_method *method);
int vm_line(struct vm *vm, const struct java_method *method, int32_t bci);
/* The operation, with a warning where the target has only some of the code. */
code_blob_list vm_compiled_versions(struct vm *vm, const struct java_method *method);

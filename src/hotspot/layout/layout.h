/* Where HotSpot keeps things: what its tables say, and the little that they leave out. */
#pragma once

#include "hotspot/cpu/port.h"
#include "hotspot/layout/structs.h"

/* An interpreted frame's fixed slots, in words from its frame pointer. */
struct interpreter_slots {
    int sender_sp, last_sp, method, mirror, method_data, pool_cache, locals, bcp, monitor_top;
};

/* The bit that marks a method as hidden from stack traces. */
struct hidden_bit {
    bool in_const_method;
    struct vm_item field;
    uint64_t mask;
};

/* What the tables leave out about the compilers. Whoever reads these validates the result. */
struct compiler_layout {
    struct vm_item thread_task, thread_queue;
    struct vm_item queue_name, queue_first, queue_size;
    struct vm_item heap_top_segment, heap_free_list, heap_free_segments, free_block_next;
    /* A profile's two counters, and what they were when it was last started. */
    struct vm_item invocations, backedges, invocations_start, backedges_start;
    unsigned counter_shift; /* the bit below the count says that it has stopped counting */
    struct vm_item method_status;
    uint32_t queued, not_c1, not_c2, not_c2_osr; /* its bits */
    bool always_tiered;                          /* one policy serves C2 alone too */
};

/* Where a code heap keeps its statistics, in bytes from its name. */
enum { HEAP_PEAK = -8, HEAP_BLOBS = 12, HEAP_METHODS = 16, HEAP_TIMES_FULL = 24 };

/* Feature releases, as in `java -version`. */
enum { OLDEST_RELEASE = 8, LATEST = 999 };

struct layout {
#define NEED(member, ...) struct vm_item member;
#define MAY(member, ...) struct vm_item member;
#define NEED_IN(first, last, member, ...) struct vm_item member;
#define NEED_UNLESS(other, member, ...) struct vm_item member;
#include "hotspot/layout/layout.def"
#undef NEED
#undef MAY
#undef NEED_IN
#undef NEED_UNLESS

    /* Decides each format that the tables do not describe: vendors backport rows without them. */
    int release;
    const struct port *port;
    struct interpreter_slots slots;
    struct hidden_bit hidden;
    struct compiler_layout compiler;
    uint8_t stream_bias;        /* added to each byte of a compressed integer */
    bool fields_as_declared;    /* the order of a scalar-replaced object's fields; else by offset */
    bool fills_with_any_object; /* a gap in the heap need not be large enough for an array */
    bool g1_has_two_bitmaps;    /* one of the last marking, and one for the next */
    bool monitors_are_weak;     /* a monitor has a handle to its object; else the reference */
    bool globals_in_storage;    /* JNI's global references; else in blocks, like the local ones */
    struct vm_item handle_block_outer, call_wrapper_handles;
    struct vm_item thread_poll_word, thread_critical_depth;
    uint64_t poll_bit;       /* is set in that word while the thread is asked to stop */
    bool may_lack_init_lock; /* a thread may await a class on a mutex of the VM's own */
};

/* Says why the VM cannot be read by these tables, or gives NULL. */
const char *layout_resolve(struct layout *layout, const struct vm_structs *structs,
                           struct target *target, struct arena *arena);

bool all_present(const struct vm_item *items, size_t count);
#define ALL_PRESENT(...)                                                                           \
    all_present((const struct vm_item[]){__VA_ARGS__},                                             \
                sizeof((const struct vm_item[]){__VA_ARGS__}) / sizeof(struct vm_item))

/* Reads a field of the structure at `base`. One that this VM lacks fails like any other read. */
static inline uint64_t read_field(struct reader *reader, addr_t base, struct vm_item field)
{
    if (field.present)
        return read_uint(reader, base + field.value, field.size);
    reader_fail(reader, base);
    return 0;
}

/* A constant, a size or an offset, which fails in the same way. */
static inline uint64_t read_constant(struct reader *reader, struct vm_item item)
{
    if (!item.present)
        reader_fail(reader, 0);
    return item.value;
}

static inline uint64_t read_static(struct reader *reader, struct vm_item field)
{
    return read_field(reader, 0, field);
}

static inline int64_t read_signed_field(struct reader *reader, addr_t base, struct vm_item field)
{
    unsigned spare_bits = field.size ? 64 - 8 * field.size : 0;
    return (int64_t)(read_field(reader, base, field) << spare_bits) >> spare_bits;
}

/* A place that some releases record as an address, and others as an offset from `origin`. */
static inline addr_t read_place(struct reader *reader, addr_t base, struct vm_item field,
                                addr_t origin)
{
    if (field.size == WORD_SIZE)
        return read_field(reader, base, field);
    return origin + (addr_t)read_signed_field(reader, base, field);
}

/* Whether a field holds the address of a reference, and not the reference itself. */
bool field_is_handle(struct vm_item field);

static inline addr_t word_at(addr_t base, int64_t index)
{
    return base + (addr_t)index * WORD_SIZE;
}

/* Every frame ends with these two words, counted from its caller's sp. */
enum { RETURN_ADDRESS_SLOT = -1, SAVED_FP_SLOT = -2 };

/* An OopStorage is not exported. These are its words, its array's, and those of each block. */
enum { STORAGE_NAME, STORAGE_ARRAY };
enum { ARRAY_CAPACITY, ARRAY_COUNT, ARRAY_BLOCKS = 3 };
enum { BLOCK_SLOTS = 64, BLOCK_IN_USE = BLOCK_SLOTS, BLOCK_OWNER, BLOCK_ALIGNMENT = 64 };

/* A JNI reference has a tag in its low bits. A thread's JNIEnv is this far past its anchor. */
enum { HANDLE_TAG_MASK = 3, ANCHOR_TO_ENVIRONMENT = 32 };
/* An instance field's id is its offset above these bits, and under -Xcheck:jni a hash above that.
 */
enum { FIELD_ID_CHECKED = 1, FIELD_ID_INSTANCE = 2, FIELD_ID_SHIFT = 2, CHECKED_OFFSET_MASK = 127 };

/* The low bits of an object's first word. */
enum {
    MARK_LOCK_MASK = 3,
    MARK_LOCKED = 0,
    MARK_UNLOCKED = 1,
    MARK_MONITOR = 2,
    MARK_FORWARDED = 3,
    MARK_TAG_MASK = 7,
};

/* JavaThread::_thread_state. The odd number after each is the way out of it. */
enum { THREAD_IN_NATIVE = 4, THREAD_IN_VM = 6, THREAD_IN_JAVA = 8, THREAD_BLOCKED = 10 };

/* ConstMethod::_flags, which says which tables follow the bytecode. */
enum {
    HAS_LINES = 1 << 0,
    HAS_CHECKED_EXCEPTIONS = 1 << 1,
    HAS_VARIABLES = 1 << 2,
    HAS_HANDLERS = 1 << 3,
    HAS_GENERIC_SIGNATURE = 1 << 4,
    HAS_PARAMETERS = 1 << 5,
    HAS_ANNOTATIONS = 0xf << 7, /* four kinds, a pointer each */
};

/* Klass::_layout_helper is an instance's size, or negative with these bytes for an array. */
enum { HELPER_SLOW_PATH_BIT = 1, HELPER_HEADER_SHIFT = 16, HELPER_LOG2_SIZE_MASK = 63 };

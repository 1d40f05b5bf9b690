/* The back end's state, and the small encodings that all of its files meet. */
#pragma once

#include "base/cursor.h"
#include "openj9/layout/layout.h"
#include "target/reader.h"
#include "vm/vm.h"

enum { SRP_SIZE = 4 };

/* How objects are laid out under the collector and the reference width in use. */
struct j9_heap {
    struct range range;
    unsigned reference_size; /* also that of an object's header and of a lock word */
    unsigned shift;
    uint64_t array_header, split_array_header, leaf_size;
    uint64_t alignment, largest_spine;
    uint64_t hole_size;  /* where a hole keeps its size */
    uint64_t array_data; /* where an array keeps the address of its elements, or ABSENT */
};

/* The Java stack of a thread, or of a continuation. */
struct j9_java_stack {
    struct range range;
    addr_t entering; /* the object whose monitor its top frame is blocked on, or 0 */
    bool decompiled; /* some of its interpreted frames may have been made from compiled ones */
    /* The monitors that its interpreted frames have entered, and their records by frame. */
    addr_t monitor_records;
    struct map records_by_frame;
    bool records_read, records_whole;
};

/* One moment's state. It is in the VM's arena, and `begin` starts it anew. */
struct j9_moment {
    struct j9_heap heap;
    addr_t call_in_pc, placeholder_pc; /* bytecode that belongs to no method */
    address_list interpreter_returns;  /* where compiled code returns to the interpreter */
    struct map classes, methods, bodies, blobs, parameters;
    struct map stack_objects;  /* that the compiler allocated in a frame, and a value refers to */
    struct map table_monitors; /* by object, for objects that have no lock word */
    bool table_monitors_read, table_monitors_whole;
    address_list threads;
    bool compaction_checked, compacting;
    LIST(struct j9_java_stack) stacks; /* that frames refer to by index */
};

struct j9 {
    struct vm vm;
    struct j9_layout layout;
    addr_t ras, java_vm; /* 0, with no layout, while a live VM has yet to describe itself */
    struct j9_moment now;
};

static inline struct j9 *j9_of(struct vm *vm)
{
    return (struct j9 *)vm;
}

static inline struct reader j9_reader(const struct j9 *j9)
{
    return reader_of(j9->vm.target);
}

/* A word of a record, 0 when it is unreadable or the release has no such field. */
addr_t j9_word(const struct j9 *j9, addr_t record, uint64_t offset);

/* Whether any bit of a mask is set. A mask that the release does not have matches nothing. */
static inline bool has_flag(uint64_t flags, uint64_t mask)
{
    return mask != ABSENT && (flags & mask);
}

/* Follows a 32-bit self-relative pointer. */
addr_t read_srp(struct reader *reader, addr_t address);
/* The bytes of a J9UTF8: a 16-bit length, then modified UTF-8. */
const uint8_t *read_utf8_bytes(struct j9 *j9, struct reader *reader, addr_t address, size_t *size);
/* The J9UTF8 that a self-relative pointer leads to, as UTF-8; "" on failure. */
const char *read_name(struct j9 *j9, struct reader *reader, addr_t srp);
/* What follows a 32-bit length and that many bytes, padded to a multiple of four. */
addr_t skip_section(struct reader *reader, addr_t section);
/* For a table whose size is known only once it is decoded: at most `size` bytes. */
struct cursor j9_view_up_to(struct j9 *j9, struct arena *arena, addr_t address, size_t size);
/* That is a preview. This confirms as much of it as was used. */
bool j9_confirm(struct j9 *j9, addr_t address, const struct cursor *view);

/* What the HotSpot back end knows of its target. */
#pragma once

#include "hotspot/layout/layout.h"
#include "vm/vm.h"

enum collector {
    COLLECTOR_OTHER,
    COLLECTOR_SERIAL,
    COLLECTOR_PARALLEL,
    COLLECTOR_G1,
    COLLECTOR_EPSILON,
    COLLECTOR_SHENANDOAH,
    COLLECTOR_Z,             /* pointers carry their colour in high bits */
    COLLECTOR_GENERATIONAL_Z /* in low bits */
};

struct heap {
    enum collector collector;
    const char *collector_name;
    struct range reserved;
    bool compressed_oops, compressed_klasses, compact_headers;
    addr_t oop_base, klass_base;
    unsigned oop_shift, klass_shift;
    uint64_t alignment;
    uint32_t array_length_offset;
    bool in_pause;   /* a collection has stopped the world */
    bool compacting; /* and may be sliding objects, so that no reference can be trusted */
    struct zgc *zgc;
};

struct code_heap {
    addr_t address;
    struct range range;
    addr_t segment_map;
    unsigned segment_shift;
};

/* One of the pieces that the interpreter is made of. */
struct codelet {
    struct range range;
    const char *name;
    int bytecode; /* that it runs; negative for any other piece */
};

typedef LIST(struct codelet) codelet_list;

struct hotspot {
    struct vm vm;

    struct module *libjvm;
    struct arena lasting; /* for what follows, up to `now` */
    struct vm_structs structs;
    struct layout layout;
    const char *layout_problem; /* why the layout is not whole, or NULL */
    struct map flags;           /* from a name's hash to the flag's record */

    /* In the VM's arena, and read again at each moment. */
    struct hotspot_moment {
        struct heap heap;
        LIST(struct code_heap) code_heaps;
        struct range interpreter;
        addr_t call_stub_return, signature_bits;
        bool compiles; /* a JIT compiler is in use */
        struct map symbols, classes, methods, blobs, sites, scope_data, described_blobs;
        codelet_list codelets, stubs;
        bool stubs_read;
        const uint8_t *standard_opcodes; /* for each of the VM's own, or 0 */
        const int8_t *register_numbers;  /* ours, for each of the VM's; negative if none */
        vm_thread_list threads;
        struct map constant_names;    /* of the VM's own threads, by their virtual table */
        struct map owners;            /* threads, by what a monitor calls its owner */
        struct map lock_stack_owners; /* threads, by each object in their lock stacks */
        struct map monitors;          /* by object, where its header does not point to it */
        bool monitors_read;
        class_list unfinished; /* whose initializers are running */
        bool unfinished_read, requests_read, all_asked_to_stop;
    } now;
};

static inline struct hotspot *hotspot_of(struct vm *vm)
{
    return (struct hotspot *)vm;
}

static inline const struct port *port_of(const struct hotspot *hs)
{
    return hs->layout.port;
}

static inline addr_t read_return_address(const struct hotspot *hs, struct reader *reader,
                                         addr_t slot)
{
    return read_pointer(reader, slot) & ~hs->now.signature_bits;
}

static inline struct reader hotspot_reader(const struct hotspot *hs)
{
    return reader_of(hs->vm.target);
}

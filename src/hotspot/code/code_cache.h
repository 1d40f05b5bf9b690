/* The code cache: which blob of generated code holds an address, and what kind it is. */
#pragma once

#include "hotspot/state.h"

enum blob_kind {
    BLOB_STUB,
    BLOB_INTERPRETER,
    BLOB_METHOD,         /* a compiled Java method */
    BLOB_NATIVE_WRAPPER, /* what compiled code calls in place of a native method */
    BLOB_ADAPTER,        /* moves arguments between the interpreter's places and compiled code's */
    BLOB_DISPATCH,       /* picks a callee and jumps to it, with no frame of its own */
    BLOB_DEOPTIMIZER,
    BLOB_CONTINUATION, /* thaws a virtual thread's frames */
    BLOB_UPCALL,       /* calls Java from a foreign function */
};

struct blob {
    addr_t address;
    enum blob_kind kind;
    const char *name;
    struct range code;
    uint64_t frame_size; /* in bytes, the return address included; 0 when it has no fixed frame */
    addr_t oop_maps;

    /* Of methods and native wrappers: */
    const struct java_method *method;
    const char *tier;
    int32_t osr_bci;
    addr_t entry;    /* past the check of the receiver's class */
    addr_t stubs;    /* where the body ends, and call stubs follow */
    addr_t handlers; /* where those end */
    addr_t exception_handler, deopt_handlers[2];
    int64_t original_pc_offset; /* where a deoptimized frame keeps its pc, from sp */
    struct range pc_records, scopes, oops, metadata;
};

void code_cache_begin(struct hotspot *hs);
bool in_code_cache(const struct hotspot *hs, addr_t address);
const struct blob *blob_at(struct hotspot *hs, addr_t address);
/* Whether blob_at finds none because records are absent or damaged, not because none is there. */
bool blob_is_unreadable(struct hotspot *hs, addr_t address);

typedef LIST(const struct blob *) blob_list;
/* The compiled methods and native wrappers of one method, or with NULL of all. */
blob_list method_blobs(struct hotspot *hs, const struct java_method *method);

const codelet_list *interpreter_codelets(struct hotspot *hs);
const struct codelet *codelet_at(struct hotspot *hs, addr_t address);

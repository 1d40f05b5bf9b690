/* The variables of native frames, and their parts. All of it is in the VM's arena. */
#pragma once

#include "analysis/stack/threads.h"
#include "native/sites.h"

struct native_frame;

struct native_value {
    const struct native_frame *frame; /* that it was reached from */
    const char *name;                 /* NULL for an element */
    const struct native_type *type;
    enum value_status status;
    const char *reason; /* for any other status than live; or NULL */
    struct value_location location;
    /* Unless it is in memory. `known` has a flag for each byte. */
    const uint8_t *bytes, *known;
    uint8_t first_bit, bits; /* of a bit field; `bits` is 0 for any other */
    bool parameter;
};

typedef LIST(struct native_value) native_value_list;

struct native_frame {
    struct vm *vm;
    const struct thread *thread;
    const struct code_site *site;
    native_value_list *variables; /* for each of the site's functions */
};

/* Has the frame's stack slots copied, so that they can be read as they were after a pause. */
void keep_native_frame(struct vm *vm, const struct frame *frame);
/* This loads debug information. What it has to read after a pause has ended is stale. */
const struct native_frame *read_native_frame(struct vm *vm, const struct thread *thread,
                                             size_t index);

/* Reads the first `size` bytes, or changes the value's status to say why it cannot. */
bool native_bytes(struct native_value *value, void *buffer, size_t size);
/* The same for an integer or a pointer, which is extended as its type says. */
bool native_integer(struct native_value *value, uint64_t *integer);
/* Makes a value that has one stale. */
void mark_as_late(enum value_status *status, const char **reason);

/* Of an array, or of what a pointer points to. */
struct native_value native_element(struct native_value whole, int64_t index);
/* A struct's members, with those of its bases and of anonymous ones. False if they are not known.
 */
bool native_members(const struct native_value *whole, native_value_list *members);

/*
 * The C variables at a place in a module's code, and their types. They come from DWARF, or from
 * what a capture kept of it, and last as long as `native`. None of this reads the target's memory.
 */
#pragma once

#include "native/native.h"
#include "native/unwind/expression.h"

/* Captures store these numbers. */
enum type_kind {
    TYPE_OPAQUE, /* void, and what we cannot show */
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_BOOLEAN,
    TYPE_FLOAT,    /* IEEE 754, of 4, 8 or 16 bytes */
    TYPE_EXTENDED, /* the 80-bit float */
    TYPE_POINTER,  /* or a C++ reference, which has REFERENCE_TAG */
    TYPE_FUNCTION,
    TYPE_STRUCT, /* or a class or a union */
    TYPE_ARRAY,
    TYPE_KIND_COUNT
};

#define UNKNOWN_COUNT UINT64_MAX
#define REFERENCE_TAG "&"

struct native_member {
    const char *name;               /* NULL for a base class, and for an anonymous member */
    const struct native_type *type; /* NULL for an enumerator */
    uint64_t value;                 /* an enumerator's; otherwise the offset in bits */
    uint64_t bits;                  /* of a bit field; otherwise 0 */
};

typedef LIST(struct native_member) native_member_list;

struct native_type {
    enum type_kind kind;
    const char *name; /* as it is declared */
    const char *tag;  /* of what is beneath the typedefs: "char", or a struct's; may be "" */
    uint64_t size;
    uint64_t count;                   /* of an array's elements */
    const struct native_type *target; /* of a pointer, or an array's element */
    /* Use type_members. A struct's are read on first use, since they lead to most other types. */
    const native_member_list *members;
    struct module *module; /* with `die`, while they are still to be read */
    Dwarf_Die die;
};

/* A struct's members, or an enum's values. NULL if it has none, or they are not to be had. */
const native_member_list *type_members(struct native *native, const struct native_type *type);

/* Why a location may not hold the variable. Captures store these numbers. */
enum doubt {
    NO_DOUBT,
    DOUBT_UNSET,     /* it has one slot for all of its scope, and this line is its first */
    DOUBT_UNTRACKED, /* optimized code has one place for it, which it need not keep up */
    DOUBT_COMPUTED,
    DOUBT_COUNT
};

struct native_variable {
    const char *name;
    const struct native_type *type;
    struct expression location; /* empty when it is optimized out */
    bool parameter;
    enum doubt doubt;
};

struct native_function {
    struct inlined_function place;
    LIST(struct native_variable) variables; /* parameters first; a later one hides an earlier */
};

struct call_argument {
    uint64_t key; /* as OP_ARGUMENT names it */
    struct expression value;
};

#define NO_DEBUG_INFORMATION "no debug information"
#define VARIABLES_LEFT_OUT "its variables were left out of this capture"

struct code_site {
    const char *lack;                       /* why the variables are not known, or NULL */
    LIST(struct native_function) functions; /* the inlined ones, innermost first, then its own */
    struct expression frame_base;
    addr_t entry;        /* of the function. Addresses here are as the module's file has them. */
    bool in_prologue;    /* parameters may not be in their slots yet */
    bool may_jump_again; /* tail calls may lead back to it, so a caller need not be its own */
    /* Of the call that ends at the next address. One of the first three says what it calls. */
    addr_t callee;
    const char *callee_name;
    struct expression callee_pointer;
    LIST(struct call_argument) arguments;
};

/* Never NULL. The first use for a module can take long. */
const struct code_site *native_site_at(struct native *native, addr_t address);

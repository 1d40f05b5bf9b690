/*
 * Classes, methods and values as the Java virtual machine specification has them, whichever VM
 * they came from. Names are UTF-8.
 */
#pragma once

#include "base/list.h"

/* The first character of a descriptor. An array is a reference like any other. */
enum java_type {
    JAVA_VOID = 'V',
    JAVA_BOOLEAN = 'Z',
    JAVA_BYTE = 'B',
    JAVA_CHAR = 'C',
    JAVA_SHORT = 'S',
    JAVA_INT = 'I',
    JAVA_LONG = 'J',
    JAVA_FLOAT = 'F',
    JAVA_DOUBLE = 'D',
    JAVA_REFERENCE = 'L',
};

enum java_access {
    ACCESS_STATIC = 0x0008,
    ACCESS_FINAL = 0x0010,
    ACCESS_SYNCHRONIZED = 0x0020,
    ACCESS_NATIVE = 0x0100,
    ACCESS_INTERFACE = 0x0200,
    ACCESS_ABSTRACT = 0x0400,
};

struct java_class {
    addr_t address;                          /* of the VM's own record */
    const char *name;                        /* as Class.getName() spells it */
    const char *source_file;                 /* or NULL */
    struct debug_extension *debug_extension; /* or NULL; see vm/mapped_lines.h */
    const struct java_class *super;          /* NULL for Object */
    unsigned access;
    enum java_type element_type; /* 0 unless this is an array class */
};

struct java_field {
    const struct java_class *holder;
    const char *name, *descriptor;
    unsigned access;
    uint32_t offset; /* in an instance; for a static field, wherever the VM keeps those */
    bool injected;   /* added by the VM, and unknown to Java code */
};

struct java_method {
    addr_t address; /* of the VM's own record */
    const struct java_class *holder;
    const char *name, *descriptor;
    unsigned access;
    bool hidden;   /* Java's own stack traces leave it out */
    bool replaced; /* by a redefinition of its holder, which describes the new version */
    uint32_t code_size, max_locals, max_stack;
};

typedef LIST(const struct java_class *) class_list;
typedef LIST(struct java_field) field_list;
typedef LIST(const struct java_method *) method_list;

struct java_line {
    uint32_t bci, line;
};

struct java_variable {
    const char *name, *descriptor;
    uint32_t slot, start_bci, length;
};

struct java_handler {
    uint32_t start_bci, end_bci, handler_bci;
    bool catches_all; /* its catch type is 0, as for `finally` */
};

typedef LIST(struct java_line) line_list;

struct java_code {
    /*
     * Standard bytecode, with the VM's rewriting and breakpoints undone. A constant pool operand
     * keeps its place and is big-endian, but only the VM can say what it refers to.
     */
    const uint8_t *bytes;
    uint32_t size;
    LIST(struct java_handler) handlers;
    LIST(struct java_variable) variables; /* empty without a local variable table */
};

/* What an instruction's constant pool operand refers to. */
struct java_constant {
    enum {
        CONSTANT_NUMBER,    /* type, bits */
        CONSTANT_STRING,    /* literal, literal_size */
        CONSTANT_CLASS,     /* class_name */
        CONSTANT_FIELD,     /* class_name, name, descriptor */
        CONSTANT_METHOD,    /* class_name, name, descriptor */
        CONSTANT_CALL_SITE, /* name, descriptor */
        CONSTANT_OTHER,     /* type: a method handle, a method type or a dynamic constant */
    } kind;
    enum java_type type;
    uint64_t bits;
    const uint8_t *literal; /* modified UTF-8 */
    size_t literal_size;
    const char *class_name; /* dotted */
    const char *name, *descriptor;
};

enum value_status {
    VALUE_LIVE,          /* read from the frame or the object */
    VALUE_ENTRY,         /* worked out from the caller: what the parameter was on entry */
    VALUE_STALE,         /* a dead slot, which may be out of date; never followed if a reference */
    VALUE_OPTIMIZED_OUT, /* no value */
    VALUE_UNREADABLE,    /* no value */
};

struct value_location {
    enum { LOCATION_NONE, LOCATION_MEMORY, LOCATION_REGISTER, LOCATION_CONSTANT } kind;
    unsigned register_number;
    addr_t address;
};

struct java_value {
    enum java_type type;
    enum value_status status;
    /* A primitive's bits, of which only the type's own width counts; an object's address. */
    uint64_t bits;
    struct value_location location;
    /* For a reference to an object that has no address: what is known of it instead. */
    const struct virtual_object *virtual_object;
    const char *reason; /* why there is no value, when there is more to say; or NULL */
};

struct virtual_member {
    const struct java_field *field; /* NULL for an array's element */
    struct java_value value;
};

struct virtual_object {
    enum {
        VIRTUAL_SCALAR_REPLACED, /* class, members; the value's status is optimized-out */
        VIRTUAL_STRING_LITERAL,  /* literal, literal_size */
        VIRTUAL_BOX,             /* boxed */
    } kind;
    const struct java_class *class;
    LIST(struct virtual_member) members; /* may refer back to this object */
    const uint8_t *literal;              /* modified UTF-8 */
    size_t literal_size;
    struct java_value boxed;
};

static inline bool value_is_known(const struct java_value *value)
{
    return value->status == VALUE_LIVE || value->status == VALUE_ENTRY;
}

static inline enum java_type java_type_of(const char *descriptor)
{
    return descriptor[0] == '[' ? JAVA_REFERENCE : (enum java_type)descriptor[0];
}

/* Local variable and operand stack slots that a value takes. */
static inline unsigned java_type_slots(enum java_type type)
{
    return type == JAVA_VOID ? 0 : type == JAVA_LONG || type == JAVA_DOUBLE ? 2 : 1;
}

/* Bytes that a primitive takes in an array; 0 for any other type. */
static inline unsigned java_primitive_size(enum java_type type)
{
    switch (type) {
    case JAVA_BOOLEAN:
    case JAVA_BYTE:
        return 1;
    case JAVA_CHAR:
    case JAVA_SHORT:
        return 2;
    case JAVA_INT:
    case JAVA_FLOAT:
        return 4;
    case JAVA_LONG:
    case JAVA_DOUBLE:
        return 8;
    default:
        return 0;
    }
}

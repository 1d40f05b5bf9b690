/* What the bytecode alone says of a Java frame. All frames at one bci of a method share it. */
#pragma once

#include "java/flow/flow.h"
#include "java/variable_table.h"
#include "vm/vm.h"

struct variable {
    const char *name, *descriptor;
    uint32_t slot;
    uint32_t since; /* the bci at which it came into scope */
    bool parameter;
    bool displaced; /* a parameter whose slot has gone to something else */
};

/* The method that an invoke instruction names. */
struct call {
    struct java_constant method;
    uint32_t first_operand; /* the place on the operand stack of `this` or the first parameter */
};

struct scope {
    LIST(struct variable) variables; /* by slot */
    const struct flow_point *point;  /* NULL in a native method, or when the analysis failed */
    const struct call *call;         /* NULL unless the point is a call of a named method */
};

/* Never NULL. */
const struct scope *frame_scope(struct vm *vm, const struct frame *frame);

/* Reads a slot as the given type, if the data flow says that it holds one. */
struct java_value frame_slot_value(struct vm *vm, const struct frame *frame,
                                   const struct scope *scope, uint32_t slot, enum java_type type);

/* The method's parameters, `this` first, under the names that they have on entry. */
const struct scope *entry_scope(struct vm *vm, const struct java_method *method);

/* What can be trusted of the method's local variable table. */
const variable_table *checked_variables(struct vm *vm, const struct java_method *method);

/* What a back end says of its classes and methods. */
#pragma once

#include "java/model.h"

struct vm;

struct metadata_ops {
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
};

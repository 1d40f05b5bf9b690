/* Methods: a J9Method in RAM, and the J9ROMMethod that its bytecode follows. */
#pragma once

#include "openj9/metadata/classes.h"

struct j9_method {
    struct java_method java;
    addr_t bytecodes; /* that the interpreter runs: a copy, when a debugger has set breakpoints */
    uint32_t argument_slots;
    uint32_t frame_slots; /* above an interpreted frame's base: the locals, and any locked object */
};

static inline const struct j9_method *j9_method_of_java(const struct java_method *method)
{
    return (const struct j9_method *)method;
}

const struct j9_method *j9_method_at(struct j9 *j9, addr_t address);
bool j9_methods(struct vm *vm, const struct java_class *class, method_list *methods);
bool j9_lines(struct vm *vm, const struct java_method *method, line_list *lines);
bool j9_code(struct vm *vm, const struct java_method *method, struct java_code *code);

/* The method's bytecode as it was loaded, without breakpoints; 0 if it cannot be found. */
addr_t j9_original_bytecodes(struct j9 *j9, const struct j9_method *method);
/* The index of the standard instruction that the VM means by an offset in a frame or a map. */
int32_t j9_standard_bci(struct j9 *j9, const struct j9_method *method, uint32_t offset);

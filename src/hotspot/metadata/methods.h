/* HotSpot's Method records, their tables and their bytecode. */
#pragma once

#include "hotspot/state.h"

struct method {
    struct java_method method;
    addr_t pool;
    struct range body; /* the ConstMethod: a header, the bytecode, then the tables */
    addr_t code;
    uint32_t flags;
    uint16_t name_index, signature_index, parameter_slots;
};

static inline const struct method *method_of(const struct java_method *method)
{
    return (const struct method *)method;
}

/* Fills in the handlers and the variables. */
bool read_method_tables(struct hotspot *hs, const struct method *method, struct java_code *code);

const struct java_method *hotspot_method_at(struct vm *vm, addr_t address);
bool hotspot_methods(struct vm *vm, const struct java_class *class, method_list *methods);
bool hotspot_lines(struct vm *vm, const struct java_method *method, line_list *lines);
bool hotspot_code(struct vm *vm, const struct java_method *method, struct java_code *code);
bool hotspot_constant(struct vm *vm, const struct java_method *method, uint32_t bci,
                      struct java_constant *constant);

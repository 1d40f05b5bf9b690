/* Names and annotations for generated code. */
#pragma once

#include "hotspot/code/code_cache.h"

/* The name of the stub or the part of the interpreter at an address, or else the blob's. */
const char *stub_name(struct hotspot *hs, const struct blob *blob, addr_t address);

const struct code_blob *hotspot_code_at(struct vm *vm, addr_t address);
void hotspot_compiled_versions(struct vm *vm, const struct java_method *method,
                               code_blob_list *versions);
void hotspot_code_positions(struct vm *vm, const struct code_blob *code,
                            code_position_list *positions);
void hotspot_parameter_locations(struct vm *vm, const enum java_type *types, size_t count,
                                 struct value_location *locations);

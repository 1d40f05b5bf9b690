/* Compiled methods as code to be listed. */
#pragma once

#include "vm/vm.h"

const struct code_blob *j9_code_at(struct vm *vm, addr_t address);
void j9_compiled_versions(struct vm *vm, const struct java_method *method,
                          code_blob_list *versions);
void j9_code_positions(struct vm *vm, const struct code_blob *blob, code_position_list *positions);

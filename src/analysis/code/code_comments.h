/* Says what the addresses and immediates in machine code stand for. */
#pragma once

#include "analysis/code/machine_code.h"

/* Where a callee is out of a call's reach, the call goes to a trampoline in its own code. */
addr_t past_trampoline(struct vm *vm, addr_t address);

/* "pkg.Class.method(int, String)" */
const char *method_title(struct arena *arena, const struct java_method *method);
/* A stub's name, or a compiled method's title and tier. */
const char *blob_title(struct arena *arena, const struct code_blob *blob);

/* A register, or "[SP+0x8]" for a parameter that is passed on the stack; NULL when not known. */
const char *parameter_place_text(struct vm *vm, const struct parameter_place *place);

/* Sets the line's notes. `range` is its function, and `blob` is NULL for native code. */
void note_operands(struct vm *vm, const struct code_blob *blob, struct range range,
                   const struct instruction *instruction, struct code_line *line);

/* Gives machine code its comments, symbols and source lines, once. It reads only files. */
void annotate_listing(struct vm *vm, struct listing *listing);

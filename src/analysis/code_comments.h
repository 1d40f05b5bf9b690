/* Says what the addresses and immediates in machine code stand for. */
#pragma once

#include "analysis/machine_code.h"

/* "pkg.Class.method(int, String)" */
const char *method_title(struct arena *arena, const struct java_method *method);
/* A stub's name, or a compiled method's title and tier. */
const char *blob_title(struct arena *arena, const struct code_blob *blob);

/* "rsi", or "[rsp+0x8]" for a parameter that is passed on the stack; NULL when not known. */
const char *parameter_place_text(struct vm *vm, const struct parameter_place *place);

/* For a line of the listing that has its positions. `range` is its function. NULL for nothing. */
const char *comment_on(struct vm *vm, const struct listing *listing, struct range range,
                       const struct code_line *line, const struct instruction *instruction);

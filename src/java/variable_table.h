/*
 * No JVM checks a local variable table against its method, and not every compiler or bytecode tool
 * gets it right. This keeps of a table what the descriptor and the bytecode bear out.
 */
#pragma once

#include "java/model.h"

typedef LIST(struct java_variable) variable_table;

/*
 * `parameters` are as the descriptor has them, `this` first. The result is sorted by slot and
 * start, the rows of one slot do not overlap, and one that names a parameter starts at 0. It is
 * empty if the table cannot be trusted at all.
 */
variable_table check_variable_table(struct arena *arena, const variable_table *parameters,
                                    const struct java_code *code);

static inline bool variable_covers(const struct java_variable *variable, uint32_t bci)
{
    return bci >= variable->start_bci && bci - variable->start_bci < variable->length;
}

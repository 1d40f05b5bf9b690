/* Which of a method's parameters keep, in compiled code, the value that they were passed. */
#pragma once

#include "openj9/metadata/methods.h"

struct parameter {
    enum java_type type; /* 0 for one that may change, and for the second slot of a wide one */
    bool in_register;    /* when compiled code passes it */
};

/* NULL unless the slot is a parameter of that type, which nothing writes to. */
const struct parameter *unchanging_parameter(struct j9 *j9, const struct j9_method *method,
                                             uint32_t slot, enum java_type type);

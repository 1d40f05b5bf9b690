/* Checks a guess at a thread's top frame against the calls that must have led to it. */
#pragma once

#include "openj9/stack/java_stack.h"

/* The VM's routine that the call before a return address goes to; 0 when that is not known. */
addr_t called_helper(struct j9 *j9, addr_t return_address);

/* False if one of the next frames is at a call of another method than the one above it. */
bool calls_agree(struct j9 *j9, const struct java_cursor *cursor, int steps);

#pragma once

#include "openj9/j9.h"

bool j9_monitor_owner(struct vm *vm, addr_t object, addr_t *owner);
/* From Java 24, a virtual thread unmounts to enter a monitor or to wait on one. */
void j9_unmounted_monitor(struct vm *vm, struct vm_thread *thread);
/*
 * Where the VM keeps the objects that one interpreted frame has locked, newest first. The frame is
 * known by the address of its first local. False if some may be missing.
 */
bool j9_entered_monitors(struct j9 *j9, struct j9_java_stack *stack, addr_t arguments,
                         address_list *slots);
/*
 * Whether a compiled frame is inside more synchronized blocks than it has records of. A frame that
 * moves to compiled code in mid-loop drops those of the interpreter.
 */
bool j9_forgot_monitors(struct j9 *j9, const struct frame *frame, size_t recorded);

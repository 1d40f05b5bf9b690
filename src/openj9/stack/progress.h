/* What OpenJ9 itself keeps its threads waiting for, and what it counts. */
#pragma once

#include "openj9/j9.h"

struct thread_progress j9_thread_progress(struct vm *vm, addr_t record, const frame_list *frames);
bool j9_awaited_class(struct vm *vm, const struct vm_thread *thread, struct awaited_class *awaited);
const char *j9_counters(struct vm *vm, struct vm_counters *counters);
bool j9_may_have_virtual_threads(struct vm *vm);
uint64_t j9_code_epoch(struct vm *vm);
bool j9_is_collecting(struct vm *vm, const char *thread_name, bool is_java,
                      const frame_list *frames);

/* What HotSpot itself keeps its threads waiting for. */
#pragma once

#include "hotspot/state.h"

struct thread_progress hotspot_thread_progress(struct vm *vm, addr_t record,
                                               const frame_list *frames);
bool hotspot_awaited_class(struct vm *vm, const struct vm_thread *thread,
                           struct awaited_class *awaited);
bool hotspot_may_have_virtual_threads(struct vm *vm);
uint64_t hotspot_code_epoch(struct vm *vm);
bool hotspot_is_collecting(struct vm *vm, const char *thread_name, bool is_java,
                           const frame_list *frames);

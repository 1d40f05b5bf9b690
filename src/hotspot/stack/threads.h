/* HotSpot's threads, and the monitors that they hold and wait for. */
#pragma once

#include "hotspot/state.h"

/* Cached for the moment. */
const vm_thread_list *java_threads(struct hotspot *hs);

/* The object of an inflated monitor; 0 when it cannot be resolved. */
addr_t monitor_object(struct hotspot *hs, addr_t monitor);

void hotspot_threads(struct vm *vm, vm_thread_list *threads);
bool hotspot_thread_at(struct vm *vm, addr_t address, struct vm_thread *result);
void hotspot_thread_memory(struct vm *vm, addr_t record, struct arena *arena, range_list *ranges);
const char *hotspot_name_os_thread(struct vm *vm, const struct os_thread *thread,
                                   const frame_list *frames);
void hotspot_unmounted_monitor(struct vm *vm, struct vm_thread *thread);
bool hotspot_monitor_owner(struct vm *vm, addr_t object, addr_t *owner);
